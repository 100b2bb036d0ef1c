import { MAX_DATAGRAM_BYTES } from "../wire/datagrams.ts";
import { Pacer } from "./pacer.ts";
import { QueueDelay } from "./queue-delay.ts";

/** Paced, so no burst. It is about the most that a 1 Mbit uplink takes without a long queue. */
const INITIAL_WINDOW_BYTES = 16 * MAX_DATAGRAM_BYTES;
const MIN_WINDOW_BYTES = 2 * MAX_DATAGRAM_BYTES;
const MAX_WINDOW_BYTES = 1 << 20;
/** Growth per round trip with no queue in sight. It is also the share of a round trip by which it can overshoot. */
const FAST_GROWTH = 0.42;
/** Careful growth adds this much to a queue per round trip. */
const CAREFUL_STEP_MS = 3;
const CALM_ROUNDS_BEFORE_HURRY = 4;
/** Growth speeds up again only this far above the last limit, when the route must have changed. */
const LIMIT_MARGIN = 1.2;
const CALM_QUEUE_MS = 4;
const FULL_QUEUE_MS = 7;
/** A little under what the route holds, so that the queue empties and the base round trip shows again. */
const DRAIN = 0.95;
const PACING_HEADROOM = 1.1;
const LOSS_CAUTION = 3;
const MIN_LOSS_SAMPLE = 24;
const ASSUMED_RANDOM_LOSS = 0.05;

/** What congestion control remembers about a fragment. */
export interface Charge {
  readonly sentAt: number;
  readonly bytes: number;
  readonly windowBytes: number;
  /** Whether the window was what held the sender back. Only then has it earned growth. */
  readonly wasBusy: boolean;
}

interface Suspicion {
  readonly at: number;
  /** Of the fragment that was late. */
  readonly lateWindowBytes: number;
  readonly before: { windowBytes: number; growth: number; limitBytes: number; alarmingMs: number; calmRounds: number };
}

/**
 * A paced window that backs off when a queue builds, since a queue delays the match's own packets. Loss counts only
 * where it is clearly above what the link loses anyway.
 */
export class Congestion {
  readonly delay: QueueDelay;
  inFlightBytes = 0;
  private windowBytes = INITIAL_WINDOW_BYTES;
  private growth = FAST_GROWTH;
  private readonly pacer = new Pacer();
  private pacedAt = Number.NEGATIVE_INFINITY;
  private roundStartedAt: number;
  private calmRounds = 0;
  private isQueueFull = false;
  /** The window that the route last seemed to hold. */
  private limitBytes = 0;
  /** The longest round trip that was taken for a queue. */
  private alarmingMs = 0;
  /** The fate of fragments sent before this says nothing about the present window. */
  private judgedFrom: number;
  private arrivedCount = 0;
  private lostCount = 0;
  private randomLoss = ASSUMED_RANDOM_LOSS;
  private wasCutForLoss = false;
  /** What the first sign of a queue is about to cost, until it is clear whether there was one. */
  private suspicion: Suspicion | undefined;

  constructor(rttMs: number, now: number) {
    this.delay = new QueueDelay(rttMs);
    this.roundStartedAt = this.judgedFrom = now;
  }

  /** When the next fragment may leave; never, while the window is full. */
  get readyAt(): number {
    return this.inFlightBytes < this.windowBytes ? this.pacedAt : Number.POSITIVE_INFINITY;
  }

  sent(bytes: number, now: number): Charge {
    const { windowBytes } = this;
    this.inFlightBytes += bytes;
    this.pacer.bytesPerMs = (PACING_HEADROOM * windowBytes) / this.delay.typicalMs;
    this.pacedAt = this.pacer.charge(bytes, now);
    const wasBusy = this.inFlightBytes >= windowBytes / 2 || windowBytes <= INITIAL_WINDOW_BYTES;
    return { sentAt: now, bytes, windowBytes, wasBusy };
  }

  arrived(charge: Charge, now: number): void {
    this.inFlightBytes -= charge.bytes;
    if (charge.sentAt < this.judgedFrom) return;
    this.arrivedCount++;
    const { baseMs, queueMs } = this.delay;
    this.weighSuspicion(charge, queueMs > CALM_QUEUE_MS, now);
    if (queueMs > CALM_QUEUE_MS) {
      this.beCareful(Math.max(this.alarmingMs, baseMs + queueMs));
    } else if (this.alarmingMs < baseMs + CALM_QUEUE_MS) {
      // What looked like a queue has turned out to be jitter.
      this.growth = FAST_GROWTH;
    }
    if (queueMs > FULL_QUEUE_MS) {
      const fittingBytes = charge.windowBytes * Math.max(0.5, (DRAIN * baseMs) / (baseMs + queueMs));
      // Later fragments meet the same queue with a smaller window, and would understate the limit.
      this.limitBytes = this.isQueueFull ? Math.max(this.limitBytes, fittingBytes) : fittingBytes;
      this.resize(Math.min(this.windowBytes, fittingBytes));
    } else if (charge.wasBusy) {
      this.resize(this.windowBytes + charge.bytes * this.growth);
    }
    this.isQueueFull = queueMs > FULL_QUEUE_MS;
    if (charge.sentAt >= this.roundStartedAt) this.endRound(now);
  }

  lost(charge: Charge): void {
    this.inFlightBytes -= charge.bytes;
    if (charge.sentAt >= this.judgedFrom) this.lostCount++;
  }

  /** After an outage, a long rest or a change of route, what was learned no longer holds. */
  restart(now: number): void {
    this.windowBytes = INITIAL_WINDOW_BYTES;
    this.growth = FAST_GROWTH;
    this.roundStartedAt = this.judgedFrom = now;
    this.arrivedCount = this.lostCount = this.alarmingMs = this.limitBytes = 0;
    this.suspicion = undefined;
  }

  /**
   * A busy processor at either end delays a run of fragments just as a queue does. But a queue would also hold up those
   * that left after them, at the same pace and before this sender could react. If they are in time, there was none.
   */
  private weighSuspicion(charge: Charge, isLate: boolean, now: number): void {
    const { suspicion, windowBytes, growth, limitBytes, alarmingMs, calmRounds } = this;
    if (isLate) {
      const before = { windowBytes, growth, limitBytes, alarmingMs, calmRounds };
      this.suspicion ??= { at: now, lateWindowBytes: charge.windowBytes, before };
      return;
    }
    const isRefuted = suspicion && charge.sentAt <= suspicion.at && charge.windowBytes >= suspicion.lateWindowBytes;
    if (isRefuted && charge.wasBusy) {
      const { before } = suspicion;
      this.windowBytes = before.windowBytes;
      this.growth = before.growth;
      this.limitBytes = before.limitBytes;
      this.alarmingMs = before.alarmingMs;
      this.calmRounds = before.calmRounds;
    }
    this.suspicion = undefined;
  }

  private endRound(now: number): void {
    this.roundStartedAt = now;
    if (++this.calmRounds > CALM_ROUNDS_BEFORE_HURRY && this.windowBytes > LIMIT_MARGIN * this.limitBytes) {
      this.growth = Math.min(FAST_GROWTH, this.growth * 1.5);
    }
    this.judgeLoss(now);
  }

  private judgeLoss(now: number): void {
    const count = this.arrivedCount + this.lostCount;
    if (count < MIN_LOSS_SAMPLE) return;
    const loss = this.lostCount / count;
    const expected = count * this.randomLoss;
    const isExcessive = this.lostCount > expected + 2.5 * Math.sqrt(expected) + 1;
    // Loss that goes on after a cut was not caused by this sender.
    if (this.wasCutForLoss) this.randomLoss += (loss - this.randomLoss) / 2;
    else if (!isExcessive) this.randomLoss += (loss - this.randomLoss) / (loss < this.randomLoss ? 8 : 32);
    if (this.wasCutForLoss && loss > 0) {
      this.limitBytes = 0;
      this.growth = Math.min(FAST_GROWTH, LOSS_CAUTION * this.growth);
    }
    this.wasCutForLoss = isExcessive;
    this.arrivedCount = this.lostCount = 0;
    if (!isExcessive) return;
    this.resize(this.windowBytes * Math.max(0.5, (1 - loss) / (1 + this.growth)) * DRAIN);
    this.limitBytes = this.windowBytes;
    this.judgedFrom = now;
    this.suspicion = undefined;
    this.beCareful(Number.POSITIVE_INFINITY);
    // No queue will warn of this limit, so every approach to it costs datagrams.
    this.growth /= LOSS_CAUTION;
  }

  private beCareful(alarmingMs: number): void {
    this.alarmingMs = alarmingMs;
    this.calmRounds = 0;
    this.growth = Math.min(FAST_GROWTH / 4, CAREFUL_STEP_MS / this.delay.baseMs);
  }

  private resize(bytes: number): void {
    this.windowBytes = Math.min(MAX_WINDOW_BYTES, Math.max(MIN_WINDOW_BYTES, bytes));
  }
}
