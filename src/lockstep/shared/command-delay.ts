/** The least weight of a new sample. One that comes after a gap of a second or more has most of it. */
const SMOOTHING = 1 / 8;
const MEMORY_MS = 500;

/** How long this peer's commands take now, also for a player who gives few. */
export class CommandDelay {
  private averageMs = 0;
  private sampledAt = Number.NEGATIVE_INFINITY;
  /** The longest since the last sample, since the link's own average lags behind. */
  private peakRoundTripMs = 0;

  add(delayMs: number, roundTripMs: number, now: number): void {
    const weight = Math.max(SMOOTHING, 1 - Math.exp((this.sampledAt - now) / MEMORY_MS));
    this.averageMs += (delayMs - this.averageMs) * weight;
    this.peakRoundTripMs = roundTripMs;
    this.sampledAt = now;
  }

  /** The link may have changed since the last command, and one that still waits has taken `waitedMs` already. */
  estimate(roundTripMs: number, waitedMs: number): number {
    this.peakRoundTripMs = Math.max(this.peakRoundTripMs, roundTripMs);
    const expectedMs = this.averageMs && Math.max(roundTripMs, this.averageMs - (this.peakRoundTripMs - roundTripMs));
    return Math.max(expectedMs, waitedMs);
  }
}
