/** Timers fire late; this much lost time may be made up in one burst. */
const SLACK_MS = 2;

/** Spreads bytes over time. Senders who share one take turns. */
export class Pacer {
  bytesPerMs = Number.POSITIVE_INFINITY;
  private freeAt = Number.NEGATIVE_INFINITY;

  /** Accounts for bytes just sent, and returns when their sender may go on. */
  charge(bytes: number, now: number): number {
    this.freeAt = Math.max(this.freeAt, now - SLACK_MS) + bytes / this.bytesPerMs;
    return this.freeAt;
  }
}
