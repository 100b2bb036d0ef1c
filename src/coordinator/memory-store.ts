import type { SharedLimit } from "./accounts/contract.ts";
import { KeyedLimit, type Rate } from "./limits.ts";
import { ListingIndex } from "./listing-index.ts";
import {
  type CodeRecord,
  type ListEntry,
  type ListQuery,
  MAX_STORED_BYTES,
  MAX_VACANT_RECORDS,
  type Presence,
  type Store,
  VACANT_LIFETIME_MS,
  type Vacant,
} from "./store.ts";

/** The store of a coordinator that runs as one process. */
export class MemoryStore implements Store {
  readonly completeSince: number;
  hasForgotten = false;
  onReturn = (): void => {};
  private readonly records = new Map<string, CodeRecord>();
  /** Oldest first. */
  private readonly vacant = new Map<string, CodeRecord>();
  private readonly index = new ListingIndex();
  /** By account, then by session. */
  private readonly presence = new Map<string, Map<string, Presence>>();
  private readonly limits = new Map<string, KeyedLimit>();
  private lastOrder = 0;
  private storedBytes = 0;

  constructor(private readonly now: () => number) {
    this.completeSince = now();
  }

  isReady(): boolean {
    return true;
  }

  async read(code: string): Promise<CodeRecord | undefined> {
    this.evict(0);
    return this.records.get(code);
  }

  async replace(expected: CodeRecord | undefined, next: CodeRecord): Promise<"written" | "changed" | "full"> {
    const { code, tenure } = next;
    if (this.records.get(code) !== expected) return "changed";
    const growth = sizeOf(next) - sizeOf(expected);
    const wasVacant = this.vacant.delete(code);
    this.evict(growth);
    if (growth > 0 && this.storedBytes + growth > MAX_STORED_BYTES) {
      if (wasVacant) this.vacant.set(code, expected!);
      return "full";
    }
    this.storedBytes += growth;
    this.records.set(code, next);
    if (tenure.state !== "held") this.vacant.set(code, next);
    if (tenure.state !== "held" || !tenure.listing.isPublic) this.index.hide(code);
    else this.index.show(code, tenure, this.index.orderOf(code) ?? ++this.lastOrder);
    return "written";
  }

  async list(query: ListQuery): Promise<ListEntry[]> {
    return this.index.list(query);
  }

  async addPresence(sessionId: string, presence: Presence): Promise<void> {
    const sessions = this.presence.get(presence.accountId) ?? new Map<string, Presence>();
    this.presence.set(presence.accountId, sessions.set(sessionId, presence));
  }

  async removePresence(sessionId: string, accountId: string): Promise<void> {
    const sessions = this.presence.get(accountId);
    sessions?.delete(sessionId);
    if (sessions?.size === 0) this.presence.delete(accountId);
  }

  async presenceOf(accountIds: readonly string[]): Promise<Presence[]> {
    return accountIds.flatMap((id) => [...(this.presence.get(id)?.values() ?? [])]);
  }

  limit(name: string, rate: Rate): SharedLimit {
    const limit = this.limits.get(name) ?? new KeyedLimit(rate);
    this.limits.set(name, limit);
    return { take: async (key) => limit.take(key), giveBack: async (key) => limit.giveBack(key) };
  }

  async close(): Promise<void> {}

  /** Oldest first. */
  vacantRecords(): CodeRecord[] {
    return [...this.vacant.values()];
  }

  private evict(neededBytes: number): void {
    for (const record of this.vacant.values()) {
      const isOld = this.now() - (record.tenure as Vacant).since > VACANT_LIFETIME_MS;
      const isCrowded = this.vacant.size > MAX_VACANT_RECORDS || this.storedBytes + neededBytes > MAX_STORED_BYTES;
      if (!isOld && !isCrowded) return;
      this.vacant.delete(record.code);
      this.records.delete(record.code);
      this.storedBytes -= sizeOf(record);
    }
  }
}

/** An estimate from above: two bytes a character, and a listing's text again for the search. */
function sizeOf(record: CodeRecord | undefined): number {
  if (!record) return 0;
  const listingLength = record.tenure.state === "held" ? JSON.stringify(record.tenure.listing).length : 0;
  return 512 + 64 * record.seats.length + 4 * listingLength;
}
