import { LockstrideError } from "../../base/errors.ts";
import type { Refusal } from "../../base/rules.ts";
import type { CommandGuard, SimulationObserver } from "../../game/simulation.ts";
import type { Note } from "./replica.ts";
import { type TraceEntry, traceEntry } from "./traces.ts";

/** The commands to leave out of a turn, by their number in it, each with what it threw. */
export type Undone = Map<number, LockstrideError>;

/** Called with `2n` before command `n` of a turn, and with `2n + 1` after it. */
export type Probe = (point: number) => void;

/**
 * One try at running a turn. It numbers the turn's commands, leaves out those that threw on an earlier try, and notes
 * all that the turn does. The next try starts afresh.
 */
export class Attempt implements SimulationObserver, CommandGuard {
  commandCount = 0;
  notes: Note[] = [];
  /** Of the game that is in play when the turn ends. */
  traces: TraceEntry[] = [];
  private undone: Undone | undefined;
  private probe: Probe | undefined;
  private thrown: { error: unknown; command: number } | undefined;
  private names: string[] = [];

  begin(undone?: Undone, probe?: Probe): void {
    this.commandCount = 0;
    this.notes = [];
    this.traces = [];
    this.undone = undone;
    this.probe = probe;
    this.thrown = undefined;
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

  note(note: Note): void {
    this.notes.push(note);
    if (note.kind === "loaded") this.traces = [];
  }

  event(event: unknown): void {
    this.note({ kind: "event", event });
  }

  rejected(_seat: number, _name: string, _args: unknown, { rule }: Refusal): void {
    this.note({ kind: "runRefused", rule });
  }

  trace(tick: number, values: readonly unknown[]): void {
    this.traces.push(traceEntry(tick, values));
  }
}
