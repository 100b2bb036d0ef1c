// Compiled readers take half the time of loops, unless each object has a layout of its own. Then they take ten times as
// long. Older versions of V8 do that to `{ ...base, x }`, and only a clock can see it. No checksum depends on the choice.

/** A smaller walk is too short to time, and to matter. */
const LEAST_TIMED_OBJECTS = 1024;
const LEAST_SLOW_WALKS = 8;
const MOST_SLOW_WALKS = 256;
const CLEAR_GAIN = 2;
/** For each object. Below this there is nothing to gain, and a try would only make its tick late. */
const SUSPECT_MS = 0.0004;

/** Tries loops after a row of slow walks, and keeps to them if they clearly beat the best of those. */
export class ReaderChoice {
  private slowWalks = 0;
  private patience = LEAST_SLOW_WALKS;
  private bestMs = Number.POSITIVE_INFINITY;

  get usesLoops(): boolean {
    return this.slowWalks >= this.patience;
  }

  note(tookMs: number, objectCount: number): void {
    if (objectCount < LEAST_TIMED_OBJECTS || this.slowWalks > this.patience) return;
    const ms = tookMs / objectCount;
    const { usesLoops } = this;
    // A coarse clock may say 0.
    if (usesLoops ? ms > 0 && CLEAR_GAIN * ms < this.bestMs : ms > SUSPECT_MS) {
      this.slowWalks++;
      this.bestMs = Math.min(this.bestMs, ms);
      return;
    }
    if (usesLoops) this.patience = Math.min(2 * this.patience, MOST_SLOW_WALKS);
    this.slowWalks = 0;
    this.bestMs = Number.POSITIVE_INFINITY;
  }
}
