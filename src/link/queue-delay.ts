/** The shortest round trip is forgotten after one to two of these, in case the route has changed. */
const BASE_PERIOD_MS = 5000;
const JITTER_SAMPLES = 32;
/** Jitter alone keeps a typical sample about this many mean steps above the shortest. */
const JITTER_ALLOWANCE = 2.5;

/** Tells from round trips how long datagrams wait in a queue, as opposed to travelling or jittering. */
export class QueueDelay {
  private shortestMs: number;
  private earlierShortestMs = Number.POSITIVE_INFINITY;
  private periodEndsAt: number;
  private lastMs: number;
  private recentMs: number;
  private jitterMs = 0;
  private sampleCount = 0;

  constructor(firstSampleMs: number, now: number) {
    this.shortestMs = this.lastMs = this.recentMs = firstSampleMs;
    this.periodEndsAt = now + BASE_PERIOD_MS;
  }

  /** The round trip with empty queues. */
  get baseMs(): number {
    return Math.max(1, Math.min(this.shortestMs, this.earlierShortestMs) + JITTER_ALLOWANCE * this.jitterMs);
  }

  get queueMs(): number {
    return Math.max(0, this.recentMs - this.baseMs);
  }

  add(sampleMs: number, now: number): void {
    if (now >= this.periodEndsAt) {
      this.earlierShortestMs = this.shortestMs;
      this.shortestMs = sampleMs;
      this.periodEndsAt = now + BASE_PERIOD_MS;
    }
    this.shortestMs = Math.min(this.shortestMs, sampleMs);
    // A filling queue only steps up, while jitter steps down as often as up. The cap keeps a stall from counting.
    const stepDownMs = Math.min(Math.max(0, this.lastMs - sampleMs), sampleMs);
    this.jitterMs += (2 * stepDownMs - this.jitterMs) / Math.min(++this.sampleCount + 2, JITTER_SAMPLES);
    this.recentMs = Math.min(this.lastMs, sampleMs);
    this.lastMs = sampleMs;
  }
}
