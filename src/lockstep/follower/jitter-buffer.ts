/** Arrivals that the quickest path is judged over. Short, so that it follows a drifting clock. */
const BASELINE_SAMPLES = 20;
/** Arrivals that the buffer is judged over. Long, so that the delay holds steady. */
const LATENESS_SAMPLES = 256;
/** About 2% of turns may run later than a player would notice, and 10% later than timers are anyway. */
const RARE_RANK = 5;
const COMMON_RANK = 26;
const UNNOTICED_LATENESS_MS = 18;
const TIMER_NOISE_MS = 4;
/** Beyond the common lateness, this much is hidden, or the time between two packets. Hiding more would slow every command. */
const MOST_RARE_LATENESS_MS = 50;
/** A turn later than this was held up by an outage, which no buffer could hide. */
const OUTAGE_MS = 250;
/** The most that the playing time moves in one turn, so that it never jerks. */
const MAX_RISE_MS = 10;
const MAX_FALL_MS = 2;

interface Pace {
  readonly intervalMs: number;
  readonly period: number;
}

/**
 * Says when to run each turn, so that turns run as evenly as the master sealed them, however unevenly they arrive.
 * Every time is a parameter. The master's clock is only ever compared with itself, so the two need not agree.
 */
export class JitterBuffer {
  bufferMs = 0;
  private newest = -1;
  private newestSealedAt = 0;
  /** The least of own time minus master's time over recent arrivals. */
  private baseline = 0;
  /** Own time minus master's time at which turns run. */
  private offset: number | undefined;
  private readonly transits: number[] = [];
  private readonly lateness = new Float32Array(LATENESS_SAMPLES);
  private latenessCount = 0;

  /** A packet says that `newest` was sealed at `clock`, the low 16 bits of the master's time. */
  heard(newest: number, clock: number, now: number): void {
    if (newest <= this.newest) return;
    const expected = Math.round(now - this.baseline);
    this.newest = newest;
    this.newestSealedAt = expected + (((clock - (expected % 0x10000)) << 16) >> 16);
    if (this.transits.push(now - this.newestSealedAt) > BASELINE_SAMPLES) this.transits.shift();
    this.baseline = Math.min(...this.transits);

    const target = this.baseline + this.bufferMs;
    const gap = target - (this.offset ?? target);
    const step =
      Math.abs(gap) > OUTAGE_MS ? gap : Math.max(Math.min(-MAX_FALL_MS, gap / 8), Math.min(MAX_RISE_MS, gap));
    this.offset = (this.offset ?? target) + step;
  }

  /** `turn` and all before it are now here. */
  arrived(turn: number, pace: Pace, now: number): void {
    const lateMs = now - this.baseline - this.sentBy(turn, pace);
    if (lateMs > OUTAGE_MS + (pace.period - 1) * pace.intervalMs) return;
    this.lateness[this.latenessCount++ % LATENESS_SAMPLES] = Math.max(0, lateMs);
    if (this.latenessCount % 4 !== 0) return;
    const sorted = this.lateness.slice().sort();
    const common = sorted[LATENESS_SAMPLES - COMMON_RANK]!;
    const mostRareMs = common + Math.max(MOST_RARE_LATENESS_MS, pace.period * pace.intervalMs);
    const rare = Math.min(sorted[LATENESS_SAMPLES - RARE_RANK]!, mostRareMs);
    this.bufferMs = Math.max(0, rare - UNNOTICED_LATENESS_MS, common - TIMER_NOISE_MS);
  }

  dueAt(turn: number, pace: Pace): number {
    return this.offset === undefined ? Number.NEGATIVE_INFINITY : this.sentBy(turn, pace) + this.offset;
  }

  /** On the master's clock. Every turn is held back as long as the first of a batch has to wait for the last. */
  private sentBy(turn: number, { intervalMs, period }: Pace): number {
    return this.newestSealedAt + (turn - this.newest + period - 1) * intervalMs;
  }
}
