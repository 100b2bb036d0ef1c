import type { SearchNews } from "../../wire/search-socket.ts";
import type { Client, Outcome, Search, Waiting } from "./contract.ts";

export const MAX_SEARCHERS = 200_000;
/** For this long, a search that comes back over another connection gets the outcome that it may have missed. */
const OUTCOME_KEPT_MS = 15_000;
/** A new count alone is told no more often than this. */
const COUNT_EVERY_MS = 2000;
const REPLACED = "This player has begun another search, in another tab or on another device.";

/** Somebody who waits for a match. */
export interface Searcher {
  readonly search: Search;
  readonly pool: Pool;
  /** Absent once the connection is lost, while a match is being set up. */
  client: Client | undefined;
  /** A match is being set up for it. */
  isTaken: boolean;
  /** When a fleet last could have served it. */
  servedAt: number;
  /** When its party last was complete, or else when it came. */
  completeAt: number;
  told: (Waiting & { readonly at: number }) | undefined;
}

/** Those who could share a match: they wait in one queue, or give one key. */
export interface Pool {
  readonly id: string;
  /** In order of arrival. */
  readonly members: Set<Searcher>;
}

/** Everyone who waits, and each person only once. */
export class Searchers {
  readonly pools = new Map<string, Pool>();
  private readonly byClient = new Map<string, Searcher>();
  private readonly byPerson = new Map<string, Searcher>();
  /** Oldest first. */
  private readonly outcomes = new Map<string, { readonly outcome: Outcome; readonly at: number }>();
  private size = 0;

  constructor(private readonly now: () => number) {}

  /** Returns the pool that has grown, if one has. */
  add(client: Client, search: Search): Pool | undefined {
    const missed = this.outcomes.get(nameOf(search));
    if (missed) return void client.send(missed.outcome);
    for (const person of personsOf(search)) {
      const other = this.byPerson.get(person);
      if (other && nameOf(other.search) === nameOf(search)) {
        // Two coordinators may pass on an old and a new connection in either order.
        if (other.client?.id !== client.id) other.client?.send({ kind: "forgotten" });
        this.connect(other, client);
        return other.pool;
      }
      if (other) this.refuse(other, "replaced", REPLACED);
    }
    if (this.size >= MAX_SEARCHERS) {
      return void client.send({ kind: "refused", code: "full", reason: "Too many players are waiting. Try later." });
    }
    const poolId = poolIdOf(search);
    const pool = this.pools.get(poolId) ?? { id: poolId, members: new Set() };
    const times = { servedAt: this.now(), completeAt: this.now() };
    const searcher = { search, pool, client: undefined, isTaken: false, told: undefined, ...times };
    this.pools.set(poolId, pool);
    pool.members.add(searcher);
    this.size++;
    this.connect(searcher, client);
    for (const person of personsOf(search)) this.byPerson.set(person, searcher);
    return pool;
  }

  drop(clientId: string): void {
    const searcher = this.byClient.get(clientId);
    if (!searcher) return;
    this.connect(searcher, undefined);
    if (!searcher.isTaken) this.remove(searcher);
  }

  keepOnly(origins: ReadonlySet<string>): void {
    for (const [id, { client }] of this.byClient) {
      if (origins.has(client!.origin)) continue;
      // Its coordinator may have joined just after the list was made.
      client!.send({ kind: "forgotten" });
      this.drop(id);
    }
  }

  /** After a match could not be set up. */
  putBack(searcher: Searcher): void {
    searcher.isTaken = false;
    if (!searcher.client) this.remove(searcher);
  }

  finish(searcher: Searcher, outcome: Outcome): void {
    const { client } = searcher;
    if (!this.remove(searcher)) return;
    client?.send(outcome);
    if (outcome.kind !== "refused") this.outcomes.set(nameOf(searcher.search), { outcome, at: this.now() });
  }

  refuse(searcher: Searcher, code: SearchNews<"refused">["code"], reason: string): void {
    this.finish(searcher, { kind: "refused", code, reason });
  }

  tell(searcher: Searcher, stage: Waiting["stage"]): void {
    const { told, pool, client } = searcher;
    const [waiting, at] = [pool.members.size, this.now()];
    if (told?.stage === stage && (told.waiting === waiting || at - told.at < COUNT_EVERY_MS)) return;
    searcher.told = { kind: "waiting", stage, waiting, at };
    client?.send({ kind: "waiting", stage, waiting });
  }

  forgetOldOutcomes(): void {
    for (const [name, { at }] of this.outcomes) {
      if (this.now() - at < OUTCOME_KEPT_MS) return;
      this.outcomes.delete(name);
    }
  }

  private connect(searcher: Searcher, client: Client | undefined): void {
    if (searcher.client) this.byClient.delete(searcher.client.id);
    if (client) this.byClient.set(client.id, searcher);
    searcher.client = client;
    searcher.told = undefined;
  }

  private remove(searcher: Searcher): boolean {
    const { pool, search } = searcher;
    if (!pool.members.delete(searcher)) return false;
    this.size--;
    this.connect(searcher, undefined);
    if (pool.members.size === 0) this.pools.delete(pool.id);
    for (const person of personsOf(search)) this.byPerson.delete(person);
    return true;
  }
}

function nameOf({ fingerprint, id }: Search): string {
  return `${fingerprint} ${id}`;
}

function personsOf({ fingerprint, account }: Search): string[] {
  return account ? [fingerprint, account.id] : [fingerprint];
}

/** A key has one match, whatever the version: a player with another is then told so. */
function poolIdOf({ game, version, scenario, key, queue, rules, needsFleet }: Search): string {
  return JSON.stringify(key === undefined ? [game, version, scenario, queue, needsFleet || rules] : [game, key]);
}
