const SPIKE_MARGIN_MS = 40;
/** A round trip this far above the least has waited in a queue. */
const QUEUED_MS = 50;

/** The smoothed round trip and its mean deviation, as in TCP, behind a filter for stalls. */
export class RoundTrip {
  varianceMs: number;
  private leastMs = Number.POSITIVE_INFINITY;
  private isMeasured = false;
  private spike: { readonly seenAt: number; readonly sampleMs: number } | undefined;

  constructor(public smoothedMs: number) {
    this.varianceMs = smoothedMs / 8;
  }

  get isQueued(): boolean {
    return this.smoothedMs > this.leastMs + QUEUED_MS;
  }

  add(sampleMs: number, sentAt: number, now: number): void {
    // The handshake's sample may include the wait for a busy host.
    if (!this.isMeasured && sampleMs < this.smoothedMs) {
      this.smoothedMs = sampleMs;
      this.varianceMs = sampleMs / 8;
    }
    this.isMeasured = true;

    let believedMs = sampleMs;
    if (sampleMs <= this.smoothedMs + 4 * this.varianceMs + SPIKE_MARGIN_MS) {
      this.spike = undefined;
    } else {
      // A stall delays only what was sent before it ended. A longer route delays what is sent afterwards as well.
      this.spike ??= { seenAt: now, sampleMs };
      if (sentAt < this.spike.seenAt) return;
      believedMs = Math.min(sampleMs, this.spike.sampleMs);
      this.spike = undefined;
    }
    this.varianceMs += (Math.abs(believedMs - this.smoothedMs) - this.varianceMs) / 4;
    this.smoothedMs += (believedMs - this.smoothedMs) / 8;
    // It creeps up, so that a longer route does not pass for a queue for good.
    this.leastMs = Math.min(this.leastMs + 0.25, this.smoothedMs);
  }
}
