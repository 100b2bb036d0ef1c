/** Extremes are forgotten after one to two of these, in case the route has changed. */
const PERIOD_MS = 5000;
const JITTER_SAMPLES = 16;
/** Jitter alone can put a sample about this many mean zigzags above the shortest. */
const JITTER_ALLOWANCE = 10;
const MAX_ALLOWANCE_MS = 120;
/** Rounding, and packets between the fragments, cause zigzags up to this. */
const NOISE_MS = 1;

/**
 * Tells from the round trips of full fragments how long they wait in a queue, as opposed to travelling or jittering.
 * A queue moves the round trip steadily up or down; jitter makes it zigzag.
 */
export class QueueDelay {
  /** The round trip with empty queues, at the worst that jitter makes of it. */
  baseMs: number;
  private recentMs: number;
  private current = { shortestMs: Number.POSITIVE_INFINITY, jitterMs: 0 };
  private earlier = this.current;
  private periodEndsAt = Number.NEGATIVE_INFINITY;
  private lastMs: number | undefined;
  private lastStepMs = 0;
  private zigzagMs = 0;
  private sampleCount = 0;

  constructor(rttMs: number) {
    this.baseMs = this.recentMs = Math.max(1, rttMs);
  }

  /** The round trip to pace by. The base can be far above it after a hiccup, and the window would then never fill. */
  get typicalMs(): number {
    return Math.max(1, Math.min(this.baseMs, this.recentMs));
  }

  get queueMs(): number {
    return Math.max(0, this.recentMs - this.baseMs);
  }

  add(sampleMs: number, now: number): void {
    const lastMs = this.lastMs ?? sampleMs;
    const stepMs = sampleMs - lastMs;
    const swingMs = Math.min(Math.abs(stepMs), Math.abs(this.lastStepMs));
    const turnMs = stepMs * this.lastStepMs < 0 && swingMs > NOISE_MS ? swingMs : 0;
    this.zigzagMs += (turnMs - this.zigzagMs) / Math.min(++this.sampleCount, JITTER_SAMPLES);
    this.recentMs = Math.min(lastMs, sampleMs);
    this.lastMs = sampleMs;
    this.lastStepMs = stepMs;

    if (now >= this.periodEndsAt) {
      this.earlier = this.current;
      this.current = { shortestMs: sampleMs, jitterMs: 0 };
      this.periodEndsAt = now + PERIOD_MS;
    }
    const { current, earlier } = this;
    current.shortestMs = Math.min(current.shortestMs, sampleMs);
    // The peak counts, because close fragments share their delay and so hide the zigzag.
    current.jitterMs = Math.max(current.jitterMs, this.zigzagMs);
    const allowanceMs = Math.min(MAX_ALLOWANCE_MS, JITTER_ALLOWANCE * Math.max(current.jitterMs, earlier.jitterMs));
    this.baseMs = Math.max(1, Math.min(current.shortestMs, earlier.shortestMs) + allowanceMs);
  }
}
