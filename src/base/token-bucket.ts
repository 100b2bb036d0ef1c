/** Allows `burst` at once and `perSecond` on average. */
export class TokenBucket {
  private tokens: number;
  private filledAt: number | undefined;

  constructor(
    private readonly perSecond: number,
    private readonly burst: number,
  ) {
    this.tokens = burst;
  }

  take(now: number, amount = 1): boolean {
    const elapsedMs = now - (this.filledAt ?? now);
    this.tokens = Math.min(this.burst, this.tokens + (elapsedMs * this.perSecond) / 1000);
    this.filledAt = now;
    if (this.tokens < amount) return false;
    this.tokens -= amount;
    return true;
  }
}

export type Rate = readonly [perSecond: number, burst: number];

/** A bucket for each of the keys that were used last. */
export class KeyedBuckets {
  private readonly buckets = new Map<string, TokenBucket>();

  constructor(
    private readonly rate: Rate,
    private readonly maxKeys: number,
  ) {}

  take(key: string, now: number, amount?: number): boolean {
    const { buckets } = this;
    const bucket = buckets.get(key) ?? new TokenBucket(...this.rate);
    // Inserting anew keeps the map in order of use, so that the one forgotten is never a busy one.
    buckets.delete(key);
    buckets.set(key, bucket);
    if (buckets.size > this.maxKeys) buckets.delete(buckets.keys().next().value!);
    return bucket.take(now, amount);
  }
}
