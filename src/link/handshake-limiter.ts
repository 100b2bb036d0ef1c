import { type Address, hostOf, subscriberOf } from "../base/address.ts";
import { KeyedBuckets, type Rate, TokenBucket } from "../base/token-bucket.ts";

// Each is well below the next, so that one port cannot starve its host, nor one host the rest.
const PER_PORT: Rate = [4, 8];
const PER_HOST: Rate = [100, 32];
const IN_ALL: Rate = [150, 48];
const MAX_BUCKETS = 2048;

/** Limits how many handshakes proved addresses may begin. */
export class HandshakeLimiter {
  private readonly ports = new KeyedBuckets(PER_PORT, MAX_BUCKETS);
  private readonly hosts = new KeyedBuckets(PER_HOST, MAX_BUCKETS);
  private readonly all = new TokenBucket(...IN_ALL);

  admits(address: Address, now: number): boolean {
    return this.ports.take(address, now) && this.hosts.take(subscriberOf(hostOf(address)), now) && this.all.take(now);
  }
}
