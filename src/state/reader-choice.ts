// Compiled readers take half the time of loops, unless each object has a layout of its own. Then they take ten times as
// long. Older versions of V8 do that to `{ ...base, x }`, and only a clock can see it. No checksum depends on the choice.

/** A smaller walk is too short to time, and to matter. */
const LEAST_TIMED_OBJECTS = 1024;
const FIRST_COMPARISON = 8;
const MOST_WALKS_BETWEEN_COMPARISONS = 128;
const CLEAR_GAIN = 2;

/** Not the clock that rules are given. */
export const now = performance.now.bind(performance);

/** Tries loops now and then, and keeps to them once they have beaten every compiled walk since the last try. */
export class ReaderChoice {
  private walks = 0;
  private comparesAt = FIRST_COMPARISON;
  private bestMs = Number.POSITIVE_INFINITY;

  get usesLoops(): boolean {
    return this.walks >= this.comparesAt;
  }

  note(tookMs: number, objectCount: number): void {
    if (objectCount < LEAST_TIMED_OBJECTS || this.walks > this.comparesAt) return;
    const ms = tookMs / objectCount;
    if (!this.usesLoops) this.bestMs = Math.min(this.bestMs, ms);
    // A coarse clock may say 0.
    else if (ms === 0 || CLEAR_GAIN * ms > this.bestMs) {
      this.comparesAt += Math.min(this.walks, MOST_WALKS_BETWEEN_COMPARISONS);
      this.bestMs = Number.POSITIVE_INFINITY;
    }
    this.walks++;
  }
}
