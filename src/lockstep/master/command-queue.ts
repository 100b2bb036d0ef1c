import { MAX_COMMAND_BYTES, WINDOW_BYTES, WINDOW_COMMANDS } from "../../wire/limits.ts";

/** A seat's share of each turn. Unused bytes add up until they fit the longest command. */
export const COMMANDS_PER_TURN = 32;
export const BYTES_PER_TURN = 4096;

export interface DueCommand {
  readonly bytes: Uint8Array;
  /** The first turn that it may go into. */
  readonly due: number;
}

/** One seat's commands on the master, from their arrival, in any order and any number of times, to their turn. */
export class CommandQueue {
  private readonly waiting = new Map<number, DueCommand>();
  private waitingBytes = 0;
  private credit = MAX_COMMAND_BYTES;
  private creditedTurn = 0;

  constructor(public nextSequence: number) {}

  get size(): number {
    return this.waiting.size;
  }

  /** At most this much of a turn is needed for all that waits, with each entry's author and length. */
  get entryBytes(): number {
    return this.waitingBytes + 4 * this.waiting.size;
  }

  lacks(sequence: number): boolean {
    return sequence >= this.nextSequence && !this.waiting.has(sequence);
  }

  /** False, with nothing queued, if the sender has ignored its window. */
  accept(firstSequence: number, commands: readonly DueCommand[]): boolean {
    const addedBytes = commands.reduce(
      (sum, { bytes }, i) => sum + (this.lacks(firstSequence + i) ? bytes.length : 0),
      0,
    );
    const isTooMany = firstSequence + commands.length > this.nextSequence + WINDOW_COMMANDS;
    if (isTooMany || this.waitingBytes + addedBytes > WINDOW_BYTES) return false;
    commands.forEach(({ bytes, due }, i) => {
      // A copy, or one small command could keep a large packet alive.
      if (this.lacks(firstSequence + i)) this.waiting.set(firstSequence + i, { bytes: bytes.slice(), due });
    });
    this.waitingBytes += addedBytes;
    return true;
  }

  /** The commands for a turn. Call at most once for each turn. */
  take(turn: number): Uint8Array[] {
    const taken: Uint8Array[] = [];
    this.credit = Math.min(MAX_COMMAND_BYTES, this.credit + BYTES_PER_TURN * Math.max(1, turn - this.creditedTurn));
    this.creditedTurn = turn;
    for (let next = this.peek(); next && taken.length < COMMANDS_PER_TURN; next = this.peek()) {
      if (next.due > turn || next.bytes.length > this.credit) break;
      this.credit -= next.bytes.length;
      taken.push(this.shift());
    }
    return taken;
  }

  /** Everything that is here in order, for a seat that is leaving. */
  drain(): Uint8Array[] {
    const taken: Uint8Array[] = [];
    while (this.peek()) taken.push(this.shift());
    return taken;
  }

  /** Their sender is to send them again. */
  clear(): void {
    this.waiting.clear();
    this.waitingBytes = 0;
  }

  private peek(): DueCommand | undefined {
    return this.waiting.get(this.nextSequence);
  }

  private shift(): Uint8Array {
    const { bytes } = this.peek()!;
    this.waiting.delete(this.nextSequence++);
    this.waitingBytes -= bytes.length;
    return bytes;
  }
}
