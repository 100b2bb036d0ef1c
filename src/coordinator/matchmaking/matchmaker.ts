import type { Log } from "../../platform/node/log.ts";
import type { QueueRules } from "../../wire/search-socket.ts";
import { StoreUnavailableError } from "../store.ts";
import type { Client, MatchmakerBus, Search, ToMatchmaker } from "./contract.ts";
import { FleetDirectory } from "./fleet-directory.ts";
import { type Entry, groupsOf } from "./grouping.ts";
import { Placer, type PlacerDeps } from "./placer.ts";
import { type Pool, type Searcher, Searchers } from "./searchers.ts";

/** Windows widen and waits run out with nobody coming, so every pool is looked at this often. */
const REVIEW_EVERY_MS = 250;
/** A pass is followed by a rest of this many times its length, so that a long queue cannot take the whole process. */
const REST_FACTOR = 4;
/** Matches that are being set up at once in one pool. It bounds what waits for the store. */
const MAX_PLACING = 256;
/** The missing friends may be in a match that began without this one, and then never come. */
const MAX_PARTY_WAIT_MINUTES = 5;

export interface MatchmakerDeps extends PlacerDeps {
  readonly bus: MatchmakerBus;
  readonly log: Log;
  readonly now: () => number;
}

interface Party extends Entry {
  readonly members: readonly Searcher[];
}

/** Forms matches of those who wait, for one term. */
export class Matchmaker {
  readonly fleets = new FleetDirectory();
  private readonly searchers: Searchers;
  private readonly placer: Placer;
  private readonly due = new Set<Pool>();
  /** Those whose groups wait for a fleet to have room. */
  private readonly blocked = new Set<Pool>();
  private readonly placing = new WeakMap<Pool, number>();
  private readonly reviews = setInterval(() => this.reviewAll(), REVIEW_EVERY_MS).unref();
  private timer: NodeJS.Timeout | undefined;
  private restUntil = 0;
  private isStopped = false;

  constructor(
    private readonly deps: MatchmakerDeps,
    private readonly term: number,
  ) {
    this.searchers = new Searchers(deps.now);
    this.placer = new Placer(deps, this.searchers, this.fleets);
  }

  receive(origin: string, message: ToMatchmaker): void {
    const { client: id } = message;
    const send: Client["send"] = (answer) =>
      this.isStopped || this.deps.bus.answer(this.term, origin, { client: id, message: answer });
    if (message.kind === "search") {
      const pool = this.searchers.add({ id, origin, send }, message.search);
      if (pool) this.reviewSoon(pool);
    } else if (message.kind === "status") {
      this.fleets.note({ id, origin, send }, message);
      for (const pool of this.blocked) this.reviewSoon(pool);
    } else if (message.kind === "placed") {
      this.fleets.placed(id, message);
    } else {
      this.searchers.drop(id);
      this.fleets.remove(id);
    }
  }

  /** Forgets the clients of every other coordinator. */
  keepOnly(origins: readonly string[]): void {
    for (const part of [this.searchers, this.fleets]) part.keepOnly(new Set(origins));
  }

  stop(): void {
    this.isStopped = true;
    clearInterval(this.reviews);
    clearTimeout(this.timer);
  }

  private reviewAll(): void {
    this.searchers.forgetOldOutcomes();
    for (const pool of this.searchers.pools.values()) this.reviewSoon(pool);
  }

  private reviewSoon(pool: Pool): void {
    this.due.add(pool);
    if (!this.isStopped) this.timer ??= setTimeout(() => this.pass(), Math.max(0, this.restUntil - performance.now()));
  }

  private pass(): void {
    const startedAt = performance.now();
    const pools = [...this.due];
    this.due.clear();
    this.timer = undefined;
    for (const pool of pools) this.review(pool);
    this.restUntil = performance.now() + REST_FACTOR * (performance.now() - startedAt);
  }

  private review(pool: Pool): void {
    const wasBlocked = this.blocked.delete(pool);
    const waiting = [...pool.members].filter(({ isTaken }) => !isTaken);
    const search = waiting[0]?.search;
    if (!search) return;
    if (search.key !== undefined) return void this.reviewKey(pool, waiting);
    const rules = search.needsFleet ? this.fleets.rulesFor(search) : search.rules;
    if (!rules) return void this.waitForFleet(pool, waiting);
    const parties = this.partiesOf(waiting, rules);
    // Grouping sorts the whole queue, which is longest just when there is nowhere to put it.
    if (wasBlocked && parties.length >= rules.maxPlayers && !this.fleets.hasRoomFor(search)) this.blocked.add(pool);
    for (const { entries, hasComputers } of this.blocked.has(pool) ? [] : groupsOf(parties, rules)) {
      if ((this.placing.get(pool) ?? 0) >= MAX_PLACING) break;
      const offer = search.needsFleet ? this.fleets.takeOffer(search) : undefined;
      if (search.needsFleet && !offer) {
        this.blocked.add(pool);
        break;
      }
      const players = entries.flatMap(({ members }) => members);
      const terms = hasComputers
        ? { leastPlayers: 1, fillTo: rules.maxPlayers }
        : { leastPlayers: rules.minPlayers, fillTo: 0 };
      this.setUp(pool, players, this.placer.placeGroup(players, terms, offer));
    }
    const stage = this.blocked.has(pool) ? "waiting-for-server" : "searching";
    for (const { members } of parties) for (const searcher of members) this.searchers.tell(searcher, stage);
  }

  private reviewKey(pool: Pool, waiting: readonly Searcher[]): void {
    if (this.placing.get(pool)) return;
    for (const searcher of waiting) {
      const { search } = searcher;
      if (!search.needsFleet || this.fleets.serves(search)) searcher.servedAt = this.deps.now();
      const hasRoom = !search.needsFleet || this.fleets.hasRoomFor(search);
      this.searchers.tell(searcher, hasRoom ? "searching" : "waiting-for-server");
    }
    // A match that runs is joined even while its fleet drains, so a refusal comes only after a look.
    const placed = this.placer.placeKeyed(waiting).then(() => {
      for (const searcher of waiting) this.refuseIfUnserved(searcher);
    });
    this.setUp(pool, waiting, placed);
  }

  private waitForFleet(pool: Pool, waiting: readonly Searcher[]): void {
    this.blocked.add(pool);
    for (const searcher of waiting) {
      this.searchers.tell(searcher, "waiting-for-server");
      this.refuseIfUnserved(searcher);
    }
  }

  private waitForParty(searcher: Searcher): void {
    const isOver = this.deps.now() - searcher.completeAt > 60_000 * MAX_PARTY_WAIT_MINUTES;
    const reason = `The rest of the party did not search within ${MAX_PARTY_WAIT_MINUTES} minutes. Search again together.`;
    if (isOver) this.searchers.refuse(searcher, "timed-out", reason);
    else this.searchers.tell(searcher, "waiting-for-party");
  }

  private refuseIfUnserved(searcher: Searcher): void {
    const { search, servedAt } = searcher;
    if (!search.needsFleet || this.fleets.serves(search)) return;
    const refusal = this.fleets.refusalOf(search, this.deps.now() - servedAt);
    if (refusal) this.searchers.finish(searcher, refusal);
  }

  /** The lone players, and the parties that are complete. Refuses those who cannot play in this queue. */
  private partiesOf(waiting: readonly Searcher[], rules: QueueRules): Party[] {
    const now = this.deps.now();
    const all: Searcher[][] = [];
    const byKey = new Map<string, Searcher[]>();
    for (const searcher of waiting) {
      searcher.servedAt = now;
      const { party } = searcher.search;
      const others = party && byKey.get(party.key);
      const refusal = refusalOf(searcher.search, others ?? [], rules);
      if (refusal) this.searchers.refuse(searcher, ...refusal);
      else if (others) others.push(searcher);
      else {
        const members = [searcher];
        all.push(members);
        if (party) byKey.set(party.key, members);
      }
    }
    const parties: Party[] = [];
    for (const members of all) {
      if (members.length < (members[0]!.search.party?.size ?? 1)) {
        for (const searcher of members) this.waitForParty(searcher);
        continue;
      }
      for (const searcher of members) searcher.completeAt = now;
      parties.push(partyOf(members, rules, now));
    }
    return parties;
  }

  /** Those whom `work` has not sent to a match wait again. */
  private setUp(pool: Pool, players: readonly Searcher[], work: Promise<void>): void {
    const count = (change: number) => this.placing.set(pool, (this.placing.get(pool) ?? 0) + change);
    count(1);
    for (const player of players) player.isTaken = true;
    const { size } = pool.members;
    void work
      .catch(
        (error) => error instanceof StoreUnavailableError || this.deps.log.error("a match was not set up", { error }),
      )
      .then(() => {
        count(-1);
        for (const player of players) this.searchers.putBack(player);
        // Only after a change, or a failure that lasts would be tried without a rest.
        if (pool.members.size !== size) this.reviewSoon(pool);
      });
  }
}

/** It has the mean of its ratings, and the wait of whoever came last. */
function partyOf(members: readonly Searcher[], rules: QueueRules, now: number): Party {
  let sum = 0;
  let rated = 0;
  let since = Number.NEGATIVE_INFINITY;
  for (const { search } of members) {
    const rating = ratingOf(search, rules);
    sum += rating ?? 0;
    if (rating !== undefined) rated++;
    since = Math.max(since, search.since);
  }
  return { members, size: members.length, rating: rated > 0 ? sum / rated : undefined, waitedMs: now - since };
}

/** Where all must have accounts, nobody's own word counts. */
function ratingOf({ account, rating }: Search, rules: QueueRules): number | undefined {
  return account?.rating ?? (rules.verifiedOnly ? undefined : rating);
}

function refusalOf(
  { account, party }: Search,
  others: readonly Searcher[],
  rules: QueueRules,
): [code: "unverified" | "invalid-option" | "full", reason: string] | undefined {
  if (rules.verifiedOnly && !account) {
    return ["unverified", "This queue takes verified players only. Sign in, and search with the option account."];
  }
  if (!party) return undefined;
  const size = others[0]?.search.party?.size ?? party.size;
  if (party.size > rules.maxPlayers) {
    return ["invalid-option", `A party of ${party.size} does not fit this queue's matches of ${rules.maxPlayers}.`];
  }
  if (party.size !== size)
    return ["invalid-option", `The others of this party gave its size as ${size}, not ${party.size}.`];
  return others.length < size ? undefined : ["full", `This party has its ${size} players already.`];
}
