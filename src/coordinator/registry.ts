import type { Listing } from "../wire/coordinator.ts";
import type { CodeRecord, Store, Vacant } from "./store.ts";

/** For this long after its own start, the coordinator believes an heir of whose code it has no record. */
export const HEIR_GRACE_MS = 5 * 60 * 1000;
/** For this long after a host has gone, joiners are told to wait for it or its successor. */
export const BETWEEN_HOSTS_MS = 15_000;
const MAX_WRITE_ATTEMPTS = 4;

/** How a machine answers a ping about a code: it wants the code, it gave it up and is still there, or neither. */
export type Attendance = "claiming" | "released" | "absent";

/** The registry's view of the connected machines. */
export interface Holders {
  attendance(fingerprint: string, code: string): Promise<Attendance>;
  displace(fingerprint: string, code: string, reason: string): void;
}

/** A claim whose secret has been turned into its code. */
export interface Bid {
  readonly code: string;
  readonly isOwner: boolean;
  readonly fingerprint: string;
  readonly sessionId: string;
  readonly matchId: string;
  readonly seats: readonly string[];
  readonly listing: Listing;
  /** A bid may wait for a ping, and must not then overwrite that of its machine's next connection. */
  isWithdrawn(): boolean;
}

export type Whereabouts =
  | { readonly state: "open"; readonly fingerprint: string; readonly game: string }
  | { readonly state: "between-hosts" | "unknown" };

/** Decides who holds each invite code. */
export class Registry {
  private readonly startedAt: number;

  constructor(
    private readonly store: Store,
    private readonly holders: Holders,
    private readonly now: () => number,
  ) {
    this.startedAt = now();
  }

  /** Resolves to the reason for a refusal, or to nothing once the bidder holds the code. */
  async claim(bid: Bid): Promise<string | undefined> {
    const { code, fingerprint, sessionId, matchId, seats, listing } = bid;
    for (let attempt = 0; attempt < MAX_WRITE_ATTEMPTS; attempt++) {
      const record = await this.store.read(code);
      const refusal = await this.refusalOf(bid, record);
      if (refusal) return refusal;
      if (bid.isWithdrawn()) return "the connection has ended";
      const tenure = { state: "held", sessionId, listing, updatedAt: this.now() } as const;
      const outcome = await this.store.replace(record, { code, matchId, holder: fingerprint, seats, tenure });
      if (outcome === "full") return "the coordinator has no room for more games";
      if (outcome === "changed") continue;
      if (record?.tenure.state === "held" && record.holder !== fingerprint) {
        this.holders.displace(record.holder, code, "another machine has taken the invite code over");
      }
      return undefined;
    }
    return "other machines are claiming the invite code";
  }

  async vacate(code: string, sessionId: string, state: Vacant["state"]): Promise<void> {
    for (;;) {
      const record = await this.store.read(code);
      if (record?.tenure.state !== "held" || record.tenure.sessionId !== sessionId) return;
      if ((await this.store.replace(record, { ...record, tenure: { state, since: this.now() } })) !== "changed") return;
    }
  }

  async lookUp(code: string): Promise<Whereabouts> {
    const record = await this.store.read(code);
    if (!record) return { state: "unknown" };
    const { tenure, holder, seats } = record;
    if (tenure.state === "held") return { state: "open", fingerprint: holder, game: tenure.listing.game };
    const isOver = tenure.state === "released" && seats.every((seat) => seat === holder);
    return { state: !isOver && this.now() - tenure.since < BETWEEN_HOSTS_MS ? "between-hosts" : "unknown" };
  }

  async checkMaster(code: string, master: string, asker: string): Promise<"answers" | "gone" | "unknown"> {
    const record = await this.store.read(code);
    if (record?.holder !== master || !record.seats.includes(asker)) return "unknown";
    if ((await this.holders.attendance(master, code)) !== "absent") return "answers";
    // Another seat may have taken over during the ping, and a second successor must not be encouraged.
    const latest = await this.store.read(code);
    return latest?.holder === master && !this.isReturning(latest) ? "gone" : "unknown";
  }

  private async refusalOf(bid: Bid, record: CodeRecord | undefined): Promise<string | undefined> {
    if (!record) {
      const isBelieved = bid.isOwner || this.now() - this.startedAt < HEIR_GRACE_MS;
      return isBelieved
        ? undefined
        : "the coordinator has no record of this match, so only its first host can register it";
    }
    if (record.holder === bid.fingerprint) return undefined;
    if (record.matchId !== bid.matchId) return bid.isOwner ? undefined : "the invite code now leads to another match";
    if (!bid.isOwner && !record.seats.includes(bid.fingerprint))
      return "this machine has no seat in the registered match";
    const isHeld = (await this.holders.attendance(record.holder, record.code)) === "claiming";
    return isHeld ? "the host that holds the invite code still answers" : undefined;
  }

  /** The holder's absence is the coordinator's own doing, and it has not had the time to come back. */
  private isReturning({ tenure }: CodeRecord): boolean {
    return tenure.state === "restored" && this.now() - tenure.since < BETWEEN_HOSTS_MS;
  }
}
