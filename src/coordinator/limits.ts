import { type Rate, TokenBucket } from "../base/token-bucket.ts";
import { ipv6Groups } from "../wire/stun.ts";

export type { Rate };

/** For one IPv4 address or IPv6 /64. A LAN party of a hundred behind one router fits. */
export const PER_ADDRESS = {
  requests: [50, 500],
  /** What all of Discord's players ask of one address before they have a pass. */
  crowdRequests: [2000, 20_000],
  connections: [20, 500],
  wrongCodes: [5, 100],
  newCodes: [5, 300],
  searches: [10, 300],
  keyedMatches: [0.5, 50],
  tickets: [10, 500],
  stun: [200, 2000],
  relayControl: [1000, 4000],
} as const satisfies Record<string, Rate>;

/** For one machine's connection. */
export const PER_CONNECTION = {
  messages: [300, 3000],
  bytes: [1024 * 1024, 4 * 1024 * 1024],
  claims: [5, 60],
  presence: [5, 60],
  signals: [100, 1500],
  signalBytes: [128 * 1024, 2 * 1024 * 1024],
  lookUps: [10, 60],
  checks: [10, 40],
  tickets: [2, 128],
  probes: [0.2, 5],
} as const satisfies Record<string, Rate>;

export const MAX_CONNECTIONS = 50_000;
export const MAX_CONNECTIONS_PER_ADDRESS = 1024;
const MAX_TRACKED_KEYS = 50_000;

/** One household gets a whole /64, so its addresses count as one. */
export function networkOf(host: string): string {
  return host.includes(":") ? ipv6Groups(host).slice(0, 4).join(":") : host;
}

/** A token bucket for each key, in this process. */
export class KeyedLimit {
  private recent = new Map<string, TokenBucket>();
  private older = new Map<string, TokenBucket>();

  constructor(private readonly rate: Rate) {}

  take(key: string, amount = 1): boolean {
    return this.bucketOf(key).take(performance.now(), amount);
  }

  giveBack(key: string): void {
    this.bucketOf(key).take(performance.now(), -1);
  }

  /** Two generations bound the memory, while a key that keeps asking is never forgotten. */
  private bucketOf(key: string): TokenBucket {
    let bucket = this.recent.get(key);
    if (bucket) return bucket;
    bucket = this.older.get(key) ?? new TokenBucket(...this.rate);
    if (this.recent.size >= MAX_TRACKED_KEYS) [this.older, this.recent] = [this.recent, new Map()];
    this.recent.set(key, bucket);
    return bucket;
  }
}

/** A token bucket for each network. */
export class AddressLimit extends KeyedLimit {
  constructor(rate: Rate, scale: number) {
    super(scaled(rate, scale));
  }

  override take(host: string): boolean {
    return super.take(networkOf(host));
  }

  override giveBack(host: string): void {
    super.giveBack(networkOf(host));
  }
}

export function scaled([perSecond, burst]: Rate, scale: number): Rate {
  return [perSecond * scale, burst * scale];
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
