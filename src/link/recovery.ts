import { type Ack, MAX_ACK_DELAY_MS } from "../wire/frames.ts";
import { SIZE_WAIT_MS } from "./acks.ts";
import { type Charge, Congestion } from "./congestion.ts";
import { PathSize, SMALL_DATAGRAM_BYTES } from "./path-size.ts";
import { RoundTrip } from "./round-trip.ts";
import type { Piece } from "./send-stream.ts";
import { Stream } from "./streams.ts";

const MAX_TIMEOUT_MS = 500;
const MIN_TIMEOUT_MARGIN_MS = 5;
const MIN_REORDER_WAIT_MS = 2;
/** More than a full window of small datagrams. A peer that never answers cannot make it more. */
const MAX_IN_FLIGHT = 4096;
const SEND_TIMES = 256;
/** Clocks drift, so an acknowledgement held longer than this would falsify the shortest round trip. */
const PRECISE_ACK_DELAY_MS = 100;
const FULL_MARGIN_BYTES = 64;
const OUTAGE_TIMEOUTS = 2;
const REST_MS = 2000;

/** A datagram whose fate matters: it holds a fragment or a ping, or it is large. */
interface InFlight {
  readonly counter: number;
  readonly sentAt: number;
  readonly bytes: number;
  readonly piece: Piece | undefined;
  readonly charge: Charge | undefined;
  /** It is answered promptly, not just for its size. */
  readonly isUrgent: boolean;
}

/** Learns from acknowledgements what arrived and what was lost, and tells everything that depends on it. */
export class Recovery {
  readonly roundTrip: RoundTrip;
  readonly congestion: Congestion;
  readonly pathSize = new PathSize();
  /** The share of this side's datagrams that the peer says it misses. */
  reportedLoss = 0;
  /** Bytes under way on the streams other than `transfers`. */
  urgentBytes = 0;
  timeoutsInARow = 0;
  packetHeardAt = Number.NEGATIVE_INFINITY;
  private readonly inFlight: InFlight[] = [];
  private readonly sendTimes = new Float64Array(SEND_TIMES);
  private lastCounter = -1;
  private highestAcked = -1;
  /** How long the newest acknowledged datagram took to be acknowledged. */
  private latestAckMs = 0;
  private timedOutAt = Number.NEGATIVE_INFINITY;
  private fragmentSentAt: number;

  constructor(rttMs: number, now: number) {
    this.roundTrip = new RoundTrip(rttMs);
    this.congestion = new Congestion(rttMs, now);
    this.fragmentSentAt = now;
  }

  sent(counter: number, bytes: number, piece: Piece | undefined, isPing: boolean, now: number): void {
    this.lastCounter = counter;
    this.sendTimes[counter % SEND_TIMES] = now;
    if (!piece && !isPing && bytes <= SMALL_DATAGRAM_BYTES) return;
    if (piece) {
      if (now - this.fragmentSentAt > REST_MS) this.congestion.restart(now);
      this.fragmentSentAt = now;
      if (piece.stream.id !== Stream.transfers) this.urgentBytes += bytes;
    }
    const charge = piece && this.congestion.sent(bytes, now);
    this.inFlight.push({ counter, sentAt: now, bytes, piece, charge, isUrgent: isPing || piece !== undefined });
    if (this.inFlight.length > MAX_IN_FLIGHT) this.settle(this.inFlight.shift()!, false, now);
  }

  /** False for an acknowledgement of what was never sent. */
  isPossible(ack: Ack): boolean {
    return this.highestOf(ack) >= 0;
  }

  acknowledge(ack: Ack, now: number): void {
    const highest = this.highestOf(ack);
    if (highest > this.highestAcked) {
      this.highestAcked = highest;
      this.reportedLoss = ack.loss / 255;
      this.measure(highest, ack.delayMs, now);
      if (this.timeoutsInARow >= OUTAGE_TIMEOUTS) this.congestion.restart(now);
      this.timeoutsInARow = 0;
    }
    const { inFlight } = this;
    let kept = 0;
    let index = 0;
    for (; index < inFlight.length && inFlight[index]!.counter <= highest; index++) {
      const datagram = inFlight[index]!;
      const bit = highest - 1 - datagram.counter;
      if (bit < 0 || ((ack.bitmap[bit >> 3] ?? 0) >> (bit & 7)) & 1) this.settle(datagram, true, now);
      else inFlight[kept++] = datagram;
    }
    if (kept < index) inFlight.splice(kept, index - kept);
  }

  /** When `expire` has something to do. `ackWaitMs` is how long the peer may hold an acknowledgement. */
  dueAt(ackWaitMs: number): number {
    const oldest = this.inFlight[0];
    if (!oldest) return Number.POSITIVE_INFINITY;
    if (oldest.counter < this.highestAcked) return this.lostAt(oldest);
    const { smoothedMs, varianceMs } = this.roundTrip;
    const expectedMs = smoothedMs + Math.max(3 * varianceMs, MIN_TIMEOUT_MARGIN_MS) + ackWaitMs;
    // The first retries are not backed off: on a lossy link they are the likeliest to be needed.
    const backedOffMs = expectedMs * 1.5 ** Math.max(0, this.timeoutsInARow - 1);
    const timeoutMs = Math.min(backedOffMs, this.timeoutsInARow > 0 ? MAX_TIMEOUT_MS : 4 * MAX_TIMEOUT_MS);
    const overdueAt = ({ sentAt }: InFlight): number => Math.max(sentAt, this.timedOutAt) + timeoutMs;
    if (oldest.isUrgent || this.packetHeardAt >= overdueAt(oldest)) return overdueAt(oldest);
    // Word of a large packet comes with the peer's next one.
    const sizeDueAt = Math.max(overdueAt(oldest), this.packetHeardAt + SIZE_WAIT_MS + ackWaitMs);
    const urgent = this.inFlight.find(({ isUrgent }) => isUrgent);
    return urgent ? Math.min(sizeDueAt, overdueAt(urgent)) : sizeDueAt;
  }

  /** Gives up on overtaken datagrams. Returns true if the peer is overdue and must be asked again. */
  expire(ackWaitMs: number, now: number): boolean {
    while (now >= this.dueAt(ackWaitMs)) {
      const oldest = this.inFlight[0]!;
      if (oldest.counter >= this.highestAcked) {
        this.timeoutsInARow++;
        this.timedOutAt = now;
        return true;
      }
      this.settle(this.inFlight.shift()!, false, now);
      const isLarge = oldest.bytes > SMALL_DATAGRAM_BYTES;
      if (isLarge && this.pathSize.largeLost(oldest.counter, now)) this.congestion.restart(now);
    }
    return false;
  }

  private highestOf(ack: Ack): number {
    return this.lastCounter - ((this.lastCounter - ack.highestLow) & 0xffff);
  }

  private lostAt(overtaken: InFlight): number {
    const { smoothedMs, varianceMs } = this.roundTrip;
    const reorderWaitMs = Math.max(MIN_REORDER_WAIT_MS, smoothedMs / 8, 4 * varianceMs);
    return overtaken.sentAt + Math.min(this.latestAckMs + reorderWaitMs, smoothedMs + MAX_TIMEOUT_MS);
  }

  private measure(counter: number, delayMs: number, now: number): void {
    const inFlight = this.inFlight.find((datagram) => datagram.counter >= counter);
    const sentAt = this.lastCounter - counter < SEND_TIMES ? this.sendTimes[counter % SEND_TIMES] : inFlight?.sentAt;
    if (sentAt === undefined || delayMs >= MAX_ACK_DELAY_MS) return;
    const sampleMs = Math.max(0, now - sentAt - delayMs);
    this.latestAckMs = now - sentAt;
    this.roundTrip.add(sampleMs, sentAt, now);
    // On a slow link a datagram's size is much of its round trip, so only like is compared with like.
    const isFull = inFlight?.counter === counter && inFlight.bytes >= this.pathSize.datagramBytes - FULL_MARGIN_BYTES;
    if (isFull && delayMs <= PRECISE_ACK_DELAY_MS) this.congestion.delay.add(sampleMs, now);
  }

  private settle({ counter, bytes, piece, charge }: InFlight, hasArrived: boolean, now: number): void {
    if (hasArrived && bytes > SMALL_DATAGRAM_BYTES) this.pathSize.largeArrived(counter);
    if (!piece || !charge) return;
    if (piece.stream.id !== Stream.transfers) this.urgentBytes -= bytes;
    if (hasArrived) {
      piece.stream.markArrived(piece);
      this.congestion.arrived(charge, now);
    } else {
      piece.stream.markLost(piece);
      this.congestion.lost(charge);
    }
  }
}
