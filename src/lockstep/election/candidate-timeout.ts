/** A seat that a majority could have elected for this long is not going to lead. */
const TIMEOUT_MS = 8000;
/** While a long promise is on its way, time counts this many times less. */
const LONG_PROMISE_FACTOR = 4;
/** A longer gap between two looks was this peer's own. */
const LONGEST_STEP_MS = 200;

/** Keeps a seat that claims to be the best successor, and then never takes over, from ending the match. */
export class CandidateTimeout {
  /** Summed, so that dropping the claim for a moment does not renew it. */
  private readonly backedMs = new Map<string, number>();
  private lookedAt = Number.POSITIVE_INFINITY;

  /** `backed` is absent while nobody could be elected. */
  note(backed: string | undefined, isPromiseMoving: boolean, now: number): void {
    const stepMs = Math.max(0, Math.min(LONGEST_STEP_MS, now - this.lookedAt));
    this.lookedAt = now;
    if (backed === undefined) return;
    this.backedMs.set(backed, (this.backedMs.get(backed) ?? 0) + stepMs / (isPromiseMoving ? LONG_PROMISE_FACTOR : 1));
  }

  isSpent(fingerprint: string | undefined): boolean {
    return (this.backedMs.get(fingerprint ?? "") ?? 0) >= TIMEOUT_MS;
  }

  /** Those who still have time. When nobody has, the fault was not theirs, and all start again. */
  among<T extends { fingerprint: string }>(seats: T[]): T[] {
    if (seats.every(({ fingerprint }) => this.isSpent(fingerprint))) this.backedMs.clear();
    return seats.filter(({ fingerprint }) => !this.isSpent(fingerprint));
  }
}
