import type { FleetAddress, Listing } from "../wire/coordinator.ts";
import type { CodeRecord, Store, Vacant } from "./store.ts";

/** For this long after its store began or lost records, the coordinator believes a successor of whose code it has none. */
export const SUCCESSOR_GRACE_MS = 5 * 60 * 1000;
/** For this long after a host has gone, joiners are told to wait for it or its successor. */
export const BETWEEN_HOSTS_MS = 15_000;
/** A match whose fleet has crashed keeps its code, and so its key, for about as long as its players wait for a restart. */
const FLEET_RESTART_MS = 60_000;
/** For this long, a code leads to the machine that the matchmaker has chosen, though that has not claimed it. */
const RESERVED_MS = 10_000;
const MAX_WRITE_ATTEMPTS = 4;

/**
 * How a machine answers a ping about a code: it wants the code, it gave it up and is still there, or neither. In a cluster
 * it may also be that no coordinator has the machine, or that the one which has it is silent.
 */
export type HolderStatus = "claiming" | "released" | "absent" | "unconnected" | "unknown";

/** Asks a machine about whichever code it has. */
export const ANY_CODE = "*";

/** The registry's view of the connected machines. */
export interface Holders {
  holderStatus(fingerprint: string, code: string): Promise<HolderStatus>;
  displace(fingerprint: string, code: string, reason: string): void;
}

/** A claim whose secret has been turned into its code. */
export interface Claim {
  readonly code: string;
  readonly isOwner: boolean;
  /** It shows a permit, and so has held the code before. */
  readonly hasHeld?: boolean;
  readonly fingerprint: string;
  readonly sessionId: string;
  readonly matchId: string;
  readonly seats: readonly string[];
  readonly listing: Listing;
  readonly activity?: string | undefined;
  /** When the listing's clock was read. */
  readonly madeAt: number;
  /** A claim may wait for a ping, and must not then overwrite that of its machine's next connection. */
  isWithdrawn(): boolean;
}

export type LookUpResult =
  | {
      readonly state: "open";
      readonly fingerprint: string;
      readonly game: string;
      readonly address?: FleetAddress | undefined;
    }
  | { readonly state: "between-hosts" | "unknown" };

/** Decides who holds each invite code. */
export class InviteRegistry {
  constructor(
    private readonly store: Store,
    private readonly holders: Holders,
    private readonly now: () => number,
  ) {}

  /** Resolves to the reason for a refusal, or to nothing once the claimant holds the code. */
  async claim(claim: Claim): Promise<string | undefined> {
    const { code, fingerprint, sessionId, matchId, seats, listing, activity } = claim;
    for (let attempt = 0; attempt < MAX_WRITE_ATTEMPTS; attempt++) {
      const record = await this.store.read(code);
      const refusal = await this.refusalOf(claim, record);
      if (refusal) return refusal;
      if (claim.isWithdrawn()) return "the connection has ended";
      const tenure = { state: "held", sessionId, listing, updatedAt: claim.madeAt } as const;
      const isPresumed = record ? this.isPresumed(record) && !this.overrules(claim, record) : !isProven(claim);
      const marks = { isPublished: listing.isPublic, ...(isPresumed && { isPresumed }), ...(activity && { activity }) };
      const address = record?.holder === fingerprint ? record.address : undefined;
      const next = { code, matchId, holder: fingerprint, seats, ...marks, ...(address && { address }), tenure };
      const outcome = await this.store.replace(record, next);
      if (outcome === "full") return "the coordinator has no room for more games";
      if (outcome === "changed") continue;
      if (record?.tenure.state === "held" && record.holder !== fingerprint) {
        this.holders.displace(record.holder, code, "another machine has taken the invite code over");
      }
      return undefined;
    }
    return "other machines are claiming the invite code";
  }

  /** Whether a match was in the list already. A permit stands in for a record that may have been lost. */
  async wasPublished(code: string, matchId: string, hasPermit: boolean): Promise<boolean> {
    if (hasPermit && this.isInGrace()) return true;
    const record = await this.store.read(code);
    return record?.matchId === matchId && record.isPublished === true;
  }

  /** Whether the holder of a code may yet turn out to have no right to it. */
  async isInDoubt(code: string): Promise<boolean> {
    return this.isInGrace() && this.isPresumed(await this.store.read(code));
  }

  async vacate(code: string, sessionId: string, state: Vacant["state"]): Promise<void> {
    for (;;) {
      const record = await this.store.read(code);
      if (record?.tenure.state !== "held" || record.tenure.sessionId !== sessionId) return;
      if ((await this.store.replace(record, { ...record, tenure: { state, since: this.now() } })) !== "changed") return;
    }
  }

  /** Keeps a code for the machine that is to host under it, unless its record is no longer the `expected` one. */
  async reserve(
    expected: CodeRecord | undefined,
    code: string,
    holder: string,
    address?: FleetAddress,
  ): Promise<boolean> {
    const tenure = { state: "reserved", since: this.now() } as const;
    return (
      (await this.store.replace(expected, { code, matchId: "", holder, seats: [], address, tenure })) === "written"
    );
  }

  async cancelReservation(code: string, holder: string): Promise<void> {
    const record = await this.store.read(code);
    if (record?.tenure.state !== "reserved" || record.holder !== holder) return;
    await this.store.replace(record, { ...record, holder: "", tenure: { state: "released", since: this.now() } });
  }

  async inspect(code: string): Promise<{ state: LookUpResult["state"]; record: CodeRecord | undefined }> {
    const record = await this.store.read(code);
    return { state: this.stateOf(record), record };
  }

  async lookUp(code: string, activity?: string): Promise<LookUpResult> {
    const { state, record } = await this.inspect(code);
    if (record?.activity && record.activity !== activity) return { state: "unknown" };
    if (state !== "open") return { state };
    const { holder, tenure, address } = record!;
    const game = tenure.state === "held" ? tenure.listing.game : "";
    return { state, fingerprint: holder, game, ...(address && { address }) };
  }

  async checkMaster(code: string, master: string, asker: string): Promise<"answers" | "gone" | "unknown"> {
    const record = await this.store.read(code);
    if (record?.holder !== master || !record.seats.includes(asker)) return "unknown";
    const holderStatus = await this.holderStatusOf(record);
    if (holderStatus !== "absent") return holderStatus === "unknown" ? holderStatus : "answers";
    // Another seat may have taken over during the ping, and a second successor must not be encouraged.
    const latest = await this.store.read(code);
    return latest?.holder === master && !this.isReturning(latest) ? "gone" : "unknown";
  }

  private stateOf(record: CodeRecord | undefined): LookUpResult["state"] {
    if (!record) return this.isRefilling() ? "between-hosts" : "unknown";
    const { tenure, holder, seats, address } = record;
    if (tenure.state === "held") return "open";
    const ageMs = this.now() - tenure.since;
    if (tenure.state === "reserved") return ageMs < RESERVED_MS ? "open" : "unknown";
    // A fleet's match has no successor.
    const isOver = tenure.state === "released" && (address || seats.every((seat) => seat === holder));
    const patienceMs = address && tenure.state === "dropped" ? FLEET_RESTART_MS : BETWEEN_HOSTS_MS;
    return !isOver && ageMs < patienceMs ? "between-hosts" : "unknown";
  }

  private async refusalOf(claim: Claim, record: CodeRecord | undefined): Promise<string | undefined> {
    if (!record) {
      return claim.isOwner || this.isInGrace()
        ? undefined
        : "the coordinator has no record of this match, so only its first host can register it";
    }
    if (record.holder === claim.fingerprint || this.overrules(claim, record)) return undefined;
    if (record.matchId !== claim.matchId)
      return claim.isOwner ? undefined : "the invite code now leads to another match";
    if (!claim.isOwner && !record.seats.includes(claim.fingerprint))
      return "this machine has no seat in the registered match";
    const holderStatus = await this.holderStatusOf(record);
    if (holderStatus === "unknown") return "the host that holds the invite code cannot be asked just now";
    return holderStatus === "claiming" ? "the host that holds the invite code still answers" : undefined;
  }

  /** A coordinator that loses a machine vacates its code. So if none has the holder of a held code, it is a coordinator that is lost. */
  private async holderStatusOf({ holder, code }: CodeRecord): Promise<HolderStatus> {
    const holderStatus = await this.holders.holderStatus(holder, code);
    if (holderStatus !== "unconnected") return holderStatus;
    return (await this.store.read(code))?.tenure.state === "held" ? "unknown" : "absent";
  }

  private isPresumed(record: CodeRecord | undefined): boolean {
    return record?.isPresumed === true && this.isInGrace();
  }

  private overrules(claim: Claim, record: CodeRecord): boolean {
    return this.isPresumed(record) && isProven(claim);
  }

  private isInGrace(): boolean {
    return this.now() - this.store.completeSince < SUCCESSOR_GRACE_MS;
  }

  private isRefilling(): boolean {
    return this.store.hasForgotten && this.now() - this.store.completeSince < BETWEEN_HOSTS_MS;
  }

  /** The holder's absence may be the coordinator's own doing. */
  private isReturning({ tenure }: CodeRecord): boolean {
    if (tenure.state === "orphaned" || this.isRefilling()) return true;
    return tenure.state === "restored" && this.now() - tenure.since < BETWEEN_HOSTS_MS;
  }
}

function isProven({ isOwner, hasHeld = false }: Claim): boolean {
  return isOwner || hasHeld;
}
