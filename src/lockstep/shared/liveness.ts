import type { Link } from "../../link/link.ts";

/** After this long without a datagram, a peer counts as silent. */
export const SILENCE_MS = 2000;
/** The same for a master whose connection to the coordinator has closed too. */
export const CLOSED_SILENCE_MS = 200;
/** A gap this long in this peer's own work is its own fault, not the others' silence. */
const SUSPENDED_MS = 1500;

/** Tells the others' silence from time in which this process did not run. */
export class Liveness {
  private resumedAt = Number.NEGATIVE_INFINITY;

  constructor(private awakeAt: number) {}

  /** Call whenever the process runs. Returns how long it was suspended, if it was. */
  wake(now: number): number | undefined {
    const gapMs = now - this.awakeAt;
    this.awakeAt = now;
    if (gapMs < SUSPENDED_MS) return undefined;
    this.resumedAt = now;
    return gapMs;
  }

  silenceOf(link: Link, now: number): number {
    return now - Math.max(link.lastHeardAt, this.resumedAt);
  }
}
