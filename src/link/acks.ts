import { NO_BYTES } from "../base/bytes.ts";
import { type Ack, MAX_ACK_BITMAP_BYTES, MAX_ACK_DELAY_MS } from "../wire/frames.ts";
import { ReplayWindow } from "./replay-window.ts";

/** How long an acknowledgement waits for a packet to ride on: one tick at the usual rate, and a little. */
export const PIGGYBACK_WAIT_MS = 55;
/** How long it waits otherwise, so that one can cover two fragments. */
export const PAIR_WAIT_MS = 2;
/** A large packet is acknowledged only to show that the route carries it, which waits for the next packet
 * that goes the other way, up to this long after the last one. That is longer than an idle player's reports are apart. */
export const SIZE_WAIT_MS = 400;
/** How often one rides on a packet unasked, to report round trip and loss. */
const REPORT_PERIOD_MS = 245;
/** A report travels alone after this many packets, when none go the other way. */
const MAX_UNREPORTED_PACKETS = 6;
/** An awaited datagram is listed in this many acknowledgements, since they too get lost. */
const REPEATS = 3;
/** One that has a datagram to itself can afford to list more. */
const LONE_SPAN = 128;
const NEVER = Number.POSITIVE_INFINITY;

/** What to tell the peer about the datagrams that arrived, and when. */
export class Acks {
  readonly window = new ReplayWindow();
  private urgentAt = NEVER;
  private sizeDueAt = NEVER;
  private highestAt = 0;
  private sentAt = Number.NEGATIVE_INFINITY;
  private hasNews = false;
  private unreportedPackets = 0;
  /** The lowest awaited counter that is new to the next acknowledgement, then to each of those before it. */
  private readonly lowestAwaited = Array<number>(REPEATS).fill(NEVER);

  /** When an acknowledgement must leave, alone if need be. */
  get dueAt(): number {
    return Math.min(this.urgentAt, this.sizeDueAt);
  }

  arrived(counter: number, now: number): void {
    if (counter > this.window.highest) this.highestAt = now;
    this.window.add(counter);
    this.hasNews = true;
  }

  /** The peer awaits word of this datagram. A second one ends the wait. */
  owe(counter: number, waitMs: number, now: number): void {
    this.urgentAt = this.urgentAt === NEVER ? now + waitMs : now;
    this.lowestAwaited[0] = Math.min(this.lowestAwaited[0]!, counter);
  }

  oweForSize(counter: number, dueAt: number): void {
    this.sizeDueAt = Math.min(this.sizeDueAt, dueAt);
    this.lowestAwaited[0] = Math.min(this.lowestAwaited[0]!, counter);
  }

  /** Counts a packet that no packet in the other direction is likely to answer. */
  countUnanswered(now: number): void {
    if (++this.unreportedPackets >= MAX_UNREPORTED_PACKETS && this.wantsPiggyback(now)) this.urgentAt = now;
  }

  wantsPiggyback(now: number): boolean {
    return this.dueAt !== NEVER || (this.hasNews && now - this.sentAt >= REPORT_PERIOD_MS);
  }

  take(now: number, isAlone: boolean): Ack {
    const { window, lowestAwaited } = this;
    const wanted = Math.max(window.highest - Math.min(...lowestAwaited), isAlone ? LONE_SPAN : 0);
    const span = Math.min(wanted, window.highest, MAX_ACK_BITMAP_BYTES * 8);
    lowestAwaited.copyWithin(1, 0)[0] = NEVER;
    this.urgentAt = this.sizeDueAt = NEVER;
    this.sentAt = now;
    this.hasNews = false;
    this.unreportedPackets = 0;
    return {
      highestLow: window.highest & 0xffff,
      delayMs: Math.min(MAX_ACK_DELAY_MS, Math.floor(now - this.highestAt)),
      loss: Math.round(window.loss * 255),
      bitmap: span > 0 ? window.bitmap(span) : NO_BYTES,
    };
  }
}
