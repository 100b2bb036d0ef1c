import { hashBytes, mixHash } from "../../state/hash.ts";

/** Two minutes at 20 turns a second. A peer that is further behind takes a snapshot. */
export const MAX_LOGGED_TURNS = 2400;
/** Past this size the log shrinks to its least length. */
const MAX_LOGGED_BYTES = 32 * 1024 * 1024;
const LEAST_LOGGED_TURNS = 200;

interface Entry {
  readonly bytes: Uint8Array;
  /** A hash of this turn and all before it. Where two logs have the same, they are one timeline up to there. */
  readonly history: number;
  /** The world's checksum after the turn, once it has run. */
  checksum: number | undefined;
  tick: number;
}

/** A log as everything but its writer sees it. */
export type TurnLogView = Readonly<Omit<TurnLog, "append" | "dropAfter" | "dropOldest" | "markRun" | "pin">>;

/** The latest sealed turns, without a gap. Of the turn `base` it knows the hashes alone. */
export class TurnLog {
  private readonly entries: Entry[];
  bytes = 0;
  private keepsAfter = Number.POSITIVE_INFINITY;

  constructor(
    public base = 0,
    history = 0,
  ) {
    this.entries = [{ bytes: new Uint8Array(0), history, checksum: undefined, tick: 0 }];
  }

  get last(): number {
    return this.base + this.entries.length - 1;
  }

  append(bytes: Uint8Array): void {
    const history = mixHash(this.entries[this.entries.length - 1]!.history, hashBytes(bytes));
    this.entries.push({ bytes, history, checksum: undefined, tick: 0 });
    this.bytes += bytes.length;
  }

  /** For `base < turn <= last`. */
  at(turn: number): Uint8Array {
    return this.entries[turn - this.base]!.bytes;
  }

  /** The turns after `after`, through `through`. */
  slice(after: number, through = this.last): Uint8Array[] {
    return this.entries.slice(after + 1 - this.base, through + 1 - this.base).map((entry) => entry.bytes);
  }

  historyAt(turn: number): number | undefined {
    return this.entries[turn - this.base]?.history;
  }

  checksumAt(turn: number): number | undefined {
    return this.entries[turn - this.base]?.checksum;
  }

  tickAt(turn: number): number | undefined {
    return this.entries[turn - this.base]?.tick;
  }

  /** Notes what a turn led to, and lets go of old turns that have run. */
  markRun(turn: number, tick: number, checksum: number): void {
    const entry = this.entries[turn - this.base]!;
    entry.checksum = checksum;
    entry.tick = tick;
    while (
      this.base < this.keepsAfter &&
      turn - this.base > (this.bytes > MAX_LOGGED_BYTES ? LEAST_LOGGED_TURNS : MAX_LOGGED_TURNS)
    ) {
      this.dropOldest();
    }
  }

  dropOldest(): void {
    this.entries.shift();
    this.base++;
    this.bytes -= this.entries[0]!.bytes.length;
  }

  pin(turn = Number.POSITIVE_INFINITY): void {
    this.keepsAfter = turn;
  }

  dropAfter(turn: number): void {
    for (const entry of this.entries.splice(turn + 1 - this.base)) this.bytes -= entry.bytes.length;
  }
}
