import { ByteReader } from "../base/bytes.ts";
import type { Platform } from "../base/platform.ts";

/** Past this many, datagrams are lost, as in a router's full buffer. */
const MAX_DELAYED = 20_000;

/** Times are in milliseconds, one way, up to 10,000. What is left out is 0. */
export interface Impairment {
  readonly latency?: number | undefined;
  /** Up to this much more for each datagram. */
  readonly jitter?: number | undefined;
  /** 0 to 1, where 1 cuts the connection. */
  readonly loss?: number | undefined;
}

/** Delays and loses a machine's real datagrams, for a developer who wants to see what that does. */
export class LinkConditioner {
  conditions: Impairment = {};
  private readonly cancels = new Set<() => void>();

  constructor(private readonly platform: Platform) {}

  pass(arrive: () => void): void {
    const { latency = 0, jitter = 0, loss = 0 } = this.conditions;
    if (this.chance() < loss || this.cancels.size >= MAX_DELAYED) return;
    if (latency + jitter === 0) {
      arrive();
      return;
    }
    const cancel = this.platform.setTimer(latency + jitter * this.chance(), () => {
      this.cancels.delete(cancel);
      arrive();
    });
    this.cancels.add(cancel);
  }

  stop(): void {
    for (const cancel of this.cancels) cancel();
    this.cancels.clear();
  }

  private chance(): number {
    return new ByteReader(this.platform.randomBytes(4)).u32() / 2 ** 32;
  }
}
