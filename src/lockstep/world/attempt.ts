import { LockstrideError } from "../../base/errors.ts";
import type { Refusal } from "../../base/rules.ts";
import type { CommandGuard } from "../../game/simulation.ts";
import { isObject } from "../../state/contents.ts";
import type { Sender, WorldObserver } from "./world.ts";

/** The commands to leave out of a turn, by their number in it, each with what it threw. */
export type Undone = Map<number, LockstrideError>;

/** Called with `2n` before command `n` of a turn, and with `2n + 1` after it. */
export type Probe = (point: number) => void;

/**
 * One try at running a turn. It numbers the turn's commands and leaves out those that threw on an earlier try, and it
 * holds back all that the world reports until the try is known to count. Between turns, reports pass at once.
 */
export class Attempt implements WorldObserver, CommandGuard {
  commandCount = 0;
  private held: (() => void)[] | undefined;
  private undone: Undone | undefined;
  private probe: Probe | undefined;
  private thrown: { error: unknown; command: number } | undefined;
  private names: string[] = [];

  constructor(readonly observer: WorldObserver) {}

  begin(undone: Undone, probe?: Probe): void {
    this.commandCount = 0;
    this.held = [];
    this.undone = undone;
    this.probe = probe;
    this.thrown = undefined;
  }

  /** Makes the reports of the latest try, or drops them. */
  end(counts: boolean): void {
    const { held = [] } = this;
    this.held = this.undone = this.probe = undefined;
    if (counts) for (const report of held) report();
  }

  /** The command out of which this error came, if it did. */
  commandThatThrew(error: unknown): number | undefined {
    return this.thrown?.error === error ? this.thrown?.command : undefined;
  }

  /** An `invalid-state` that is known to be this command's doing. */
  blame(command: number, tick: number, cause: LockstrideError): LockstrideError {
    const message = `At tick ${tick}, ${this.names[command]} left a state that cannot be saved: ${cause.message}`;
    return new LockstrideError(cause.code, message, { cause });
  }

  guard(name: string, run: () => Refusal | undefined): Refusal | LockstrideError | undefined {
    const command = this.commandCount++;
    const error = this.undone?.get(command);
    if (error) return error;
    if (this.probe) this.names[command] = name;
    this.probe?.(2 * command);
    try {
      const refusal = run();
      this.probe?.(2 * command + 1);
      return refusal;
    } catch (error) {
      this.thrown = { error, command };
      throw error;
    }
  }

  sealed(sender: Sender): void {
    this.report(() => this.observer.sealed(sender));
  }

  skipped(sender: Sender | undefined, bytes: Uint8Array, refusal: Refusal): void {
    this.report(() => this.observer.skipped(sender, bytes, refusal));
  }

  changed(): void {
    this.report(() => this.observer.changed());
  }

  replaced(): void {
    this.report(() => this.observer.replaced());
  }

  event(event: unknown): void {
    this.report(() => this.observer.event(event));
  }

  rejected(seat: number, name: string, args: unknown, refusal: Refusal): void {
    this.report(() => this.observer.rejected(seat, name, args, refusal));
  }

  trace(tick: number, values: readonly unknown[]): void {
    const asTraced = values.some(isObject) ? values.map(shallowCopy) : values;
    this.report(() => this.observer.trace(tick, asTraced));
  }

  private report(report: () => void): void {
    if (this.held) this.held.push(report);
    else report();
  }
}

/** A traced object is still the game's, and may change before the turn ends. */
function shallowCopy(value: unknown): unknown {
  if (Array.isArray(value)) return [...value];
  return Object.prototype.toString.call(value) === "[object Object]" ? { ...(value as object) } : value;
}
