import { invalidOption } from "../base/errors.ts";
import type { Platform } from "../base/platform.ts";
import { describe, suggest } from "./wording.ts";

type Listener = (...args: never[]) => void;

/** A game's subscriptions to the events of a match or a replay. */
export class Listeners<Events extends Record<keyof Events, Listener>> {
  protected readonly byName = new Map<keyof Events, Set<Listener>>();

  constructor(
    names: readonly (keyof Events & string)[],
    private readonly unknownEvent = "There is no event",
  ) {
    for (const name of names) this.byName.set(name, new Set());
  }

  has(name: keyof Events): boolean {
    return this.byName.get(name)!.size > 0;
  }

  on<Name extends keyof Events>(name: Name, listener: Events[Name]): () => void {
    const listeners = this.byName.get(name);
    if (!listeners) {
      const fix = suggest(String(name), [...this.byName.keys()] as string[]);
      throw invalidOption(`${this.unknownEvent} ${describe(name)}. ${fix}`);
    }
    if (typeof listener !== "function")
      throw invalidOption(`A listener must be a function, not ${describe(listener)}.`);
    // A wrapper of its own lets one function be subscribed twice, and unsubscribed once.
    const subscription: Listener = (...args) => listener(...args);
    listeners.add(subscription);
    return () => void listeners.delete(subscription);
  }

  /** Calls the listeners at once. What one throws reaches the caller. */
  emit<Name extends keyof Events>(name: Name, ...args: Parameters<Events[Name]>): void {
    for (const listener of [...this.byName.get(name)!]) listener(...(args as never[]));
  }
}

/** Events are queued as they happen and delivered in order later, when a listener may safely do anything. */
export class QueuedListeners<Events extends Record<keyof Events, Listener>> extends Listeners<Events> {
  private isDelivering = false;

  constructor(
    private readonly platform: Pick<Platform, "warn">,
    names: readonly (keyof Events & string)[],
    /** Another's, for events that keep their order with that one's, and that it delivers. */
    readonly queue: (() => void)[] = [],
  ) {
    super(names);
  }

  add<Name extends keyof Events>(name: Name, ...args: Parameters<Events[Name]>): void {
    const listeners = this.byName.get(name)!;
    for (const listener of listeners) {
      this.queue.push(() => {
        if (listeners.has(listener))
          callSafely(this.platform, `A "${String(name)}" listener`, () => listener(...(args as never[])));
      });
    }
  }

  /** Runs a task in its turn among the listeners. It must not throw. */
  enqueue(task: () => void): void {
    this.queue.push(task);
  }

  deliver(): void {
    if (this.isDelivering || this.queue.length === 0) return;
    this.isDelivering = true;
    for (const call of this.queue) call();
    this.queue.length = 0;
    this.isDelivering = false;
  }
}

/** The game's own callback must not disturb the match, whether it throws or returns a promise that rejects. */
export function callSafely(platform: Pick<Platform, "warn">, what: string, callback: () => unknown): void {
  const warn = (error: unknown) => platform.warn(`${what} threw. The match goes on.`, error);
  try {
    const returned = callback();
    if (returned instanceof Promise) returned.catch(warn);
  } catch (error) {
    warn(error);
  }
}
