import { isRecord } from "./field-spec.ts";

/** Undoing a command is work for every machine. A seat may cause it this often at once, and once more each period. */
const MAX_THROWS = 5;
const PERIOD_SECONDS = 5;

/** One seat's recent throws. */
export interface ThrowRecord {
  readonly seat: number;
  /** Each throw puts this off by a period. */
  readonly forgottenAtTick: number;
  readonly commands: readonly string[];
}

/**
 * Holds back a player's commands that keep throwing. It counts in ticks and is part of a snapshot, so it is the same on
 * every machine.
 */
export class ThrowLimit {
  private readonly bySeat: Map<number, ThrowRecord>;
  private readonly periodTicks: number;

  static isData(value: unknown): value is ThrowRecord[] {
    const isThrowRecord = (record: unknown): boolean =>
      isRecord(record) &&
      Number.isSafeInteger(record.seat) &&
      Number.isSafeInteger(record.forgottenAtTick) &&
      Array.isArray(record.commands) &&
      [...record.commands].every((name) => typeof name === "string");
    return Array.isArray(value) && [...value].every(isThrowRecord);
  }

  constructor(tickRate: number, records: readonly ThrowRecord[] = []) {
    this.periodTicks = PERIOD_SECONDS * tickRate;
    this.bySeat = new Map(records.map((record) => [record.seat, record]));
  }

  get records(): ThrowRecord[] {
    return [...this.bySeat.values()];
  }

  /** Only commands that have thrown are held back, so that one bug does not cost a player the rest of the game. */
  holdsBack(seat: number, command: string, tick: number): boolean {
    const record = this.bySeat.get(seat);
    if (!record?.commands.includes(command)) return false;
    return record.forgottenAtTick - tick > (MAX_THROWS - 1) * this.periodTicks;
  }

  add(seat: number, command: string, tick: number): void {
    const { forgottenAtTick = tick, commands = [] } = this.bySeat.get(seat) ?? {};
    this.bySeat.set(seat, {
      seat,
      forgottenAtTick: forgottenAtTick + this.periodTicks,
      commands: commands.includes(command) ? commands : [...commands, command],
    });
  }

  /** A newcomer starts where the worst of those who left stands, or a new identity would be a new allowance. */
  inherit(seat: number, hasLeft: (seat: number) => boolean): void {
    for (const record of this.records) {
      const isWorse = record.forgottenAtTick > (this.bySeat.get(seat)?.forgottenAtTick ?? 0);
      if (isWorse && hasLeft(record.seat)) this.bySeat.set(seat, { ...record, seat });
    }
  }

  expire(tick: number): void {
    for (const { seat, forgottenAtTick } of this.bySeat.values()) if (forgottenAtTick <= tick) this.bySeat.delete(seat);
  }
}
