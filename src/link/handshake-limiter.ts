import { type Address, hostOf, subscriberOf } from "../base/address.ts";
import { TokenBucket } from "../base/token-bucket.ts";

type Rate = readonly [perSecond: number, burst: number];

// Each is well below the next, so that one port cannot starve its host, nor one host the rest.
const PER_PORT: Rate = [4, 8];
const PER_HOST: Rate = [100, 32];
const IN_ALL: Rate = [150, 48];
const MAX_BUCKETS = 2048;

/** Limits how many handshakes proved addresses may begin. */
export class HandshakeLimiter {
  private readonly ports = new Map<string, TokenBucket>();
  private readonly hosts = new Map<string, TokenBucket>();
  private readonly all = new TokenBucket(...IN_ALL);

  admits(address: Address, now: number): boolean {
    return (
      bucketOf(this.ports, address, PER_PORT).take(now) &&
      bucketOf(this.hosts, subscriberOf(hostOf(address)), PER_HOST).take(now) &&
      this.all.take(now)
    );
  }
}

function bucketOf(buckets: Map<string, TokenBucket>, key: string, rate: Rate): TokenBucket {
  const bucket = buckets.get(key) ?? new TokenBucket(...rate);
  // Inserting anew keeps the map in order of use, so that the one forgotten is never a busy one.
  buckets.delete(key);
  buckets.set(key, bucket);
  if (buckets.size > MAX_BUCKETS) buckets.delete(buckets.keys().next().value!);
  return bucket;
}
