import { NO_BYTES } from "../../base/bytes.ts";
import type { RuleId } from "../../base/rules.ts";
import { MALFORMED_COMMAND } from "../../base/violations.ts";
import { MAX_SNAPSHOT_BYTES } from "../../state/snapshot.ts";
import type { CommandCodec } from "../../wire/commands.ts";
import type { TurnsPacket } from "../../wire/packets.ts";
import type { Timeline } from "../shared/timeline.ts";

/** Turns that can wait for a snapshot or for a gap to close: an hour's worth at the least, and one whole game. */
const MAX_WAITING_TURNS = 220_000;
const MAX_WAITING_BYTES = MAX_SNAPSHOT_BYTES + 64 * 1024 * 1024;

export type Turns = Pick<TurnsPacket, "first" | "turns" | "newest">;

/** Puts the turns that arrive, in any order and any number of times, into the log. */
export class TurnInbox {
  /** The last turn that the master is known to have sealed. */
  newest = 0;
  private readonly waiting = new Map<number, Uint8Array>();
  private waitingBytes = 0;

  constructor(private readonly codec: CommandCodec) {}

  get isOverflowing(): boolean {
    return this.waiting.size > MAX_WAITING_TURNS || this.waitingBytes > MAX_WAITING_BYTES;
  }

  /** Takes the packet's turns after `held`; none of them if one is bad. */
  accept({ first, turns, newest }: Turns, held: number): RuleId | undefined {
    const isNew = (index: number) => first + index > held && !this.waiting.has(first + index);
    const isBad = (turn: Uint8Array, index: number) => turn.length > 0 && isNew(index) && !this.codec.isTurn(turn);
    if (turns.some(isBad)) return MALFORMED_COMMAND;
    turns.forEach((turn, index) => {
      if (!isNew(index)) return;
      // A view would keep its whole datagram alive.
      this.waiting.set(first + index, turn.length > 0 ? turn : NO_BYTES);
      this.waitingBytes += turn.length;
    });
    this.newest = Math.max(this.newest, newest);
    return undefined;
  }

  /** Appends every turn that follows the log without a gap. */
  drainInto(timeline: Pick<Timeline, "append" | "log">): void {
    const { log } = timeline;
    for (let turn = this.take(log.last + 1); turn; turn = this.take(log.last + 1)) timeline.append(turn);
  }

  dropThrough(last: number): void {
    for (const number of this.waiting.keys()) if (number <= last) this.take(number);
  }

  private take(number: number): Uint8Array | undefined {
    const turn = this.waiting.get(number);
    if (!turn) return undefined;
    this.waiting.delete(number);
    this.waitingBytes -= turn.length;
    return turn;
  }
}
