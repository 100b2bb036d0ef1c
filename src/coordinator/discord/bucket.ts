const MAX_WAIT_MS = 3_600_000;
const ANSWER_POLL_MS = 50;

/** One of Discord's rate limits, as its answers give it. Each credential is used on one path, so this covers the global limit too. */
export class Bucket {
  /** Why it is closed, if not for its rate. */
  problem: string | undefined;
  /** Unknown until an answer has had the headers. */
  private size = Number.POSITIVE_INFINITY;
  private periodMs = 0;
  private remaining = 0;
  private resetsAt = 0;
  private underWay = 0;

  /** `credential` names what Discord has refused, if it answers 401. */
  constructor(readonly credential: string) {}

  /** Counts a call and returns 0, or returns how long it has to wait. A call that `yields` leaves half to the others. */
  take(yields: boolean): number {
    const now = performance.now();
    if (now >= this.resetsAt) {
      // Discord's period began when the first of them arrived, which only an answer can tell.
      if (this.underWay >= this.size) return ANSWER_POLL_MS;
      this.problem = undefined;
      this.remaining = this.size - this.underWay;
      this.resetsAt = now + this.periodMs;
    } else if (this.remaining <= (yields ? Math.floor(this.size / 2) : 0)) {
      return this.resetsAt - now;
    }
    this.remaining--;
    this.underWay++;
    return 0;
  }

  /** After each call that was counted. */
  settle(): void {
    this.underWay--;
  }

  note(size: number, remaining: number, resetMs: number): void {
    this.size = size;
    this.periodMs = Math.max(this.periodMs, Math.min(resetMs, MAX_WAIT_MS));
    // Calls that are under way are not in Discord's count yet.
    this.remaining = Math.min(this.remaining, remaining);
    this.lastFor(resetMs);
  }

  close(ms: number, problem?: string): void {
    this.remaining = 0;
    this.problem = problem;
    this.lastFor(ms);
  }

  private lastFor(ms: number): void {
    this.resetsAt = Math.max(this.resetsAt, performance.now() + Math.min(ms, MAX_WAIT_MS));
  }
}
