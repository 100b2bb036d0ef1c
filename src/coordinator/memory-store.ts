import { matcherFor, type SearchText, searchTextOf } from "../wire/search.ts";
import type { CodeRecord, Held, ListEntry, ListQuery, Store, Vacant } from "./store.ts";

/** How long, and how many, records outlive their hosts. The oldest go first. */
export const VACANT_LIFETIME_MS = 24 * 60 * 60 * 1000;
export const MAX_VACANT_RECORDS = 100_000;
const MAX_STORED_BYTES = 256 * 1024 * 1024;
/** Added to the position of an incompatible game. */
const INCOMPATIBLE_OFFSET = 2 ** 48;

interface Shown {
  readonly order: number;
  readonly tenure: Held;
  readonly text: SearchText;
}

/** The store of a coordinator that runs as one process. */
export class MemoryStore implements Store {
  private readonly records = new Map<string, CodeRecord>();
  /** Oldest first. */
  private readonly vacant = new Map<string, CodeRecord>();
  /** By game, then by code in rising `order`. */
  private readonly shown = new Map<string, Map<string, Shown>>();
  private lastOrder = 0;
  private storedBytes = 0;

  constructor(private readonly now: () => number) {}

  async read(code: string): Promise<CodeRecord | undefined> {
    this.evict(0);
    return this.records.get(code);
  }

  async replace(expected: CodeRecord | undefined, next: CodeRecord): Promise<"written" | "changed" | "full"> {
    const { code } = next;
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
    if (next.tenure.state !== "held") this.vacant.set(code, next);
    this.show(code, publicTenureOf(expected), publicTenureOf(next));
    return "written";
  }

  async list({ game, version, scenario, search, tags, limit, after }: ListQuery): Promise<ListEntry[]> {
    const matches = matcherFor(search, tags);
    const first: ListEntry[] = [];
    const rest: ListEntry[] = [];
    for (const [code, { order, tenure, text }] of this.shown.get(game) ?? []) {
      const { listing } = tenure;
      const compatible =
        (version ?? listing.version) === listing.version && (scenario ?? listing.scenario) === listing.scenario;
      const position = compatible ? order : order + INCOMPATIBLE_OFFSET;
      const group = compatible ? first : rest;
      if (position > after && group.length < limit && matches(text)) group.push({ code, tenure, compatible, position });
      if (first.length === limit) break;
    }
    return [...first, ...rest].slice(0, limit);
  }

  /** Oldest first. */
  vacantRecords(): CodeRecord[] {
    return [...this.vacant.values()];
  }

  private show(code: string, before: Held | undefined, tenure: Held | undefined): void {
    if (before && before.listing.game !== tenure?.listing.game) {
      const games = this.shown.get(before.listing.game)!;
      games.delete(code);
      if (games.size === 0) this.shown.delete(before.listing.game);
    }
    if (!tenure) return;
    const games = this.shown.get(tenure.listing.game) ?? new Map<string, Shown>();
    this.shown.set(tenure.listing.game, games);
    games.set(code, { order: games.get(code)?.order ?? ++this.lastOrder, tenure, text: searchTextOf(tenure.listing) });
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

function publicTenureOf(record: CodeRecord | undefined): Held | undefined {
  return record?.tenure.state === "held" && record.tenure.listing.isPublic ? record.tenure : undefined;
}

/** An estimate from above: two bytes a character, and a listing's text again for the search. */
function sizeOf(record: CodeRecord | undefined): number {
  if (!record) return 0;
  const listingLength = record.tenure.state === "held" ? JSON.stringify(record.tenure.listing).length : 0;
  return 512 + 64 * record.seats.length + 4 * listingLength;
}
