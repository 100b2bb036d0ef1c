import { TokenBucket } from "../base/token-bucket.ts";
import { ipv6Groups } from "../wire/stun.ts";

export type Rate = readonly [perSecond: number, burst: number];

/** For one IPv4 address or IPv6 /64. A LAN party of a hundred behind one router fits. */
export const PER_ADDRESS = {
  requests: [50, 500],
  connections: [20, 500],
  wrongCodes: [5, 100],
  newCodes: [5, 300],
  tickets: [10, 500],
  stun: [200, 2000],
  relayControl: [1000, 4000],
} as const satisfies Record<string, Rate>;

/** For one machine's connection. */
export const PER_CONNECTION = {
  messages: [300, 3000],
  bytes: [512 * 1024, 4 * 1024 * 1024],
  claims: [5, 60],
  signals: [100, 1500],
  signalBytes: [128 * 1024, 2 * 1024 * 1024],
  lookUps: [10, 60],
  checks: [10, 40],
  tickets: [2, 128],
  probes: [0.2, 5],
} as const satisfies Record<string, Rate>;

export const MAX_CONNECTIONS = 50_000;
export const MAX_CONNECTIONS_PER_ADDRESS = 1024;
const MAX_TRACKED_ADDRESSES = 50_000;

/** One household gets a whole /64, so its addresses count as one. */
export function networkOf(host: string): string {
  return host.includes(":") ? ipv6Groups(host).slice(0, 4).join(":") : host;
}

/** A token bucket for each network. */
export class AddressLimit {
  private recent = new Map<string, TokenBucket>();
  private older = new Map<string, TokenBucket>();

  constructor(
    private readonly rate: Rate,
    private readonly scale: number,
  ) {}

  take(host: string): boolean {
    return this.bucketOf(host).take(performance.now());
  }

  giveBack(host: string): void {
    this.bucketOf(host).take(performance.now(), -1);
  }

  /** Two generations bound the memory, while a network that keeps asking is never forgotten. */
  private bucketOf(host: string): TokenBucket {
    const network = networkOf(host);
    let bucket = this.recent.get(network);
    if (bucket) return bucket;
    bucket = this.older.get(network) ?? new TokenBucket(this.rate[0] * this.scale, this.rate[1] * this.scale);
    if (this.recent.size >= MAX_TRACKED_ADDRESSES) [this.older, this.recent] = [this.recent, new Map()];
    this.recent.set(network, bucket);
    return bucket;
  }
}

/** Counts what each network holds at once. */
export class AddressCount {
  private readonly counts = new Map<string, number>();

  constructor(private readonly max: number) {}

  /** Returns the function that gives the place back, or nothing at the limit. */
  enter(host: string): (() => void) | undefined {
    const network = networkOf(host);
    const count = this.counts.get(network) ?? 0;
    if (count >= this.max) return undefined;
    this.counts.set(network, count + 1);
    return () => {
      const left = this.counts.get(network)! - 1;
      if (left > 0) this.counts.set(network, left);
      else this.counts.delete(network);
    };
  }
}
