import { MAX_DATAGRAM_BYTES } from "../wire/datagrams.ts";

/** Fits in 576 bytes together with the headers of IPv6 and UDP. */
export const SMALL_DATAGRAM_BYTES = 512;
const LOSSES_BEFORE_FALLBACK = 3;
const FIRST_PROBE_WAIT_MS = 250;
const MAX_PROBE_WAIT_MS = 30_000;

/** Notices a route that drops large datagrams in silence, and notices when it stops. */
export class PathSize {
  datagramBytes = MAX_DATAGRAM_BYTES;
  private lastArrivedCounter = -1;
  private lostInARow = 0;
  private probeAt = 0;
  private probeWaitMs = FIRST_PROBE_WAIT_MS;

  largeArrived(counter: number): void {
    this.lastArrivedCounter = Math.max(this.lastArrivedCounter, counter);
    this.lostInARow = 0;
    this.datagramBytes = MAX_DATAGRAM_BYTES;
  }

  /** Something sent later has arrived. Returns whether this loss lowered the size. */
  largeLost(counter: number, now: number): boolean {
    if (counter < this.lastArrivedCounter || ++this.lostInARow !== LOSSES_BEFORE_FALLBACK) return false;
    this.datagramBytes = SMALL_DATAGRAM_BYTES;
    this.probeAt = now;
    this.probeWaitMs = FIRST_PROBE_WAIT_MS;
    return true;
  }

  /** Whether to follow a datagram with a large probe. Only traffic that could use the room pays for one. */
  takeProbe(sentBytes: number, now: number): boolean {
    if (this.datagramBytes === MAX_DATAGRAM_BYTES || sentBytes < SMALL_DATAGRAM_BYTES / 2 || now < this.probeAt) {
      return false;
    }
    this.probeAt = now + this.probeWaitMs;
    this.probeWaitMs = Math.min(MAX_PROBE_WAIT_MS, 2 * this.probeWaitMs);
    return true;
  }
}
