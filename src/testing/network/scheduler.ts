import { LockstrideError } from "../../base/errors.ts";

/** Times are multiples of 1/1024 ms, so that their sums are exact and any delay above zero moves time on. */
const STEPS_PER_MS = 1024;
const MAX_EVENTS_PER_INSTANT = 1_000_000;
/** Lets the real event loop turn now and then, for the test runner's own timers and messages. */
const EVENTS_PER_YIELD = 50_000;

export interface ScheduledEvent {
  readonly time: number;
  readonly order: number;
  /** Clear it to cancel the event. */
  action: (() => void) | undefined;
}

export function roundTime(ms: number): number {
  return Math.ceil(ms * STEPS_PER_MS) / STEPS_PER_MS;
}

function nextRealTurn(): Promise<void> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

// Queued from a promise continuation, Node's nextTick runs once no continuation is left, however long their chains are.
const nextTick = globalThis.process?.versions?.node ? globalThis.process.nextTick : undefined;
const continuationsDone = nextTick ? () => new Promise<void>((resolve) => nextTick(resolve)) : nextRealTurn;

const precedes = (a: ScheduledEvent, b: ScheduledEvent): boolean =>
  a.time < b.time || (a.time === b.time && a.order < b.order);

/** Virtual time: a binary heap of events, run by time and then in the order they were made. */
export class Scheduler {
  now = 0;
  private readonly heap: ScheduledEvent[] = [];
  private made = 0;
  private driving = false;

  at(time: number, action: () => void): ScheduledEvent {
    const event = { time: Math.max(this.now, roundTime(time)), order: this.made++, action };
    const heap = this.heap;
    let index = heap.length;
    while (index > 0) {
      const parent = (index - 1) >> 1;
      if (!precedes(event, heap[parent]!)) break;
      heap[index] = heap[parent]!;
      index = parent;
    }
    heap[index] = event;
    return event;
  }

  /** Runs events, each with all the continuations it sets off, until `isDone` or else until `deadline`. */
  async drive(deadline: number, isDone: () => boolean): Promise<void> {
    if (this.driving) {
      throw new LockstrideError(
        "not-allowed",
        "The network is already running. Await each run() or advance() before the next; for several promises at " +
          "once, use run(Promise.all([...])).",
      );
    }
    this.driving = true;
    try {
      await Promise.resolve();
      await continuationsDone();
      let atThisInstant = 0;
      for (let count = 1; !isDone(); count++) {
        const event = this.takeBy(deadline);
        if (!event) {
          this.now = deadline;
          return;
        }
        atThisInstant = event.time > this.now ? 0 : atThisInstant + 1;
        if (atThisInstant > MAX_EVENTS_PER_INSTANT) {
          throw new LockstrideError(
            "timed-out",
            `Virtual time is stuck at ${this.now} ms: look for a timer of 0 ms or a reply that repeats for ever.`,
          );
        }
        this.now = event.time;
        event.action?.();
        await continuationsDone();
        if (count % EVENTS_PER_YIELD === 0) await nextRealTurn();
      }
    } finally {
      this.driving = false;
    }
  }

  private takeBy(deadline: number): ScheduledEvent | undefined {
    while (this.heap.length > 0 && this.heap[0]!.time <= deadline) {
      const event = this.takeFirst();
      if (event.action) return event;
    }
    return undefined;
  }

  private takeFirst(): ScheduledEvent {
    const heap = this.heap;
    const first = heap[0]!;
    const last = heap.pop()!;
    if (heap.length === 0) return first;
    let index = 0;
    for (let child = 1; child < heap.length; child = index * 2 + 1) {
      if (child + 1 < heap.length && precedes(heap[child + 1]!, heap[child]!)) child++;
      if (!precedes(heap[child]!, last)) break;
      heap[index] = heap[child]!;
      index = child;
    }
    heap[index] = last;
    return first;
  }
}
