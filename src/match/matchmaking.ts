// `findMatch` and `joinOrHost`: asks the coordinator where to go, goes there, and asks again if that comes to nothing.
// A page fetches this only when it calls one of them.

import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import { type ErrorCode, invalidOption, LockstrideError } from "../base/errors.ts";
import { type Platform, platformFor, type RememberedIdentity } from "../base/platform.ts";
import { coordinatorOf } from "../connect/coordinator-url.ts";
import type { RelayPolicy } from "../connect/relay-consent.ts";
import { SearchClient, type SearchWish } from "../connect/search-client.ts";
import { type Rulebook, rulebookOf } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import { RulesFingerprint } from "../lockstep/shared/rules-fingerprint.ts";
import { JOIN_CHECKS } from "../options/check-options.ts";
import { HOST_CHECKS } from "../options/host-checks.ts";
import type { HostOptions, JoinOptions } from "../options/options.ts";
import type { FindMatchOptions, JoinOrHostOptions, SearchProgress } from "../options/queues.ts";
import { checkSearch, type SearchPlan } from "../options/search-options.ts";
import type { SearchNews } from "../wire/search-socket.ts";
import { LiveMatch } from "./live-match.ts";
import type { Match } from "./match.ts";
import { playerFor } from "./player.ts";
import { hostMatch, joinMatch } from "./playing.ts";
import { ARRIVAL_MS, listsReserving, startWhenArrived } from "./reserved-start.ts";

/** In a row. A machine that cannot reach its matches must not keep spoiling them for the others. */
const MAX_FAILED_JOINS = 3;
/** What another match may not meet. "closed" is a match that was called off, and no fault of this machine. */
const PASSING: readonly ErrorCode[] = ["closed", "unreachable", "unknown-invite", "timed-out"];
const PROGRESS_EVERY_MS = 1000;

type Options = Partial<FindMatchOptions<AnyGame> & JoinOrHostOptions<AnyGame>>;

export async function searchAndPlay<G extends AnyGame, View>(
  caller: "findMatch" | "joinOrHost",
  game: G,
  given: FindMatchOptions<G> | JoinOrHostOptions<G>,
  defaultPlatform: Platform,
): Promise<Match<G, View>> {
  const options = given as Options;
  const rules = rulebookOf(game);
  const plan = checkSearch(caller, rules, options);
  const platform = platformFor(options.platform, defaultPlatform);
  const coordinator = coordinatorOf(platform, options.coordinator ?? options.account?.coordinator);
  if (!coordinator) throw invalidOption(`${caller} needs the option coordinator. Give its URL.`);
  const search = new Search(game, rules, plan, { ...options, coordinator, relay: askedOnce(options.relay) }, platform);
  return (await search.run()) as unknown as Match<G, View>;
}

/** A search may try several matches, not least after its player took too long over this very question. */
function askedOnce(relay: RelayPolicy | undefined): RelayPolicy | undefined {
  let answer: boolean | Promise<boolean> | undefined;
  return typeof relay === "function" ? () => (answer ??= relay()) : relay;
}

class Search {
  /** Gives every attempt the same identity, since a seat is reserved for it. */
  private readonly platform: Platform;
  private identity: RememberedIdentity | undefined;
  private readonly startedAt: number;
  private progress: Omit<SearchProgress, "waitedMs"> = { stage: "connecting", waiting: 1 };
  private cancelProgress = (): void => {};
  private waitProof: string | undefined;

  constructor(
    private readonly game: AnyGame,
    private readonly rules: Rulebook,
    private readonly plan: SearchPlan,
    private readonly options: Options & { readonly coordinator: URL },
    platform: Platform,
  ) {
    this.startedAt = platform.now();
    const rememberedIdentity = async (): Promise<RememberedIdentity> => {
      const secret = bytesToHex(platform.randomBytes(32));
      this.identity ??= (await platform.rememberedIdentity?.({ place: plan.wish.key })) ?? {
        secret,
        others: [],
        isLasting: false,
        visit() {},
        release() {},
      };
      return { ...this.identity, release() {} };
    };
    this.platform = { ...platform, rememberedIdentity };
  }

  async run(): Promise<Match<AnyGame>> {
    try {
      const match = await this.attempts();
      match.on("closed", () => this.identity?.release());
      return match;
    } catch (error) {
      this.identity?.release();
      throw this.options.signal?.aborted ? this.cancelled() : error;
    } finally {
      this.cancelProgress();
    }
  }

  private async attempts(): Promise<Match<AnyGame>> {
    for (let failures = 0; ; ) {
      this.report({ stage: this.waitProof ? "searching" : "connecting" });
      const outcome = await this.ask();
      this.report({ stage: "joining" });
      let hasArrived = false;
      try {
        const match = await (outcome.kind === "host" ? this.host(outcome) : this.join(outcome));
        hasArrived = true;
        await this.untilPlay(match);
        return match;
      } catch (error) {
        failures = hasArrived ? 0 : failures + 1;
        // A player who comes too late finds that the seat, or the invite code to host under, is no longer reserved.
        const late = outcome.kind === "host" ? "not-registered" : this.plan.queue && "whitelist";
        const isPassing =
          error instanceof LockstrideError && (PASSING.includes(error.code) || (late && error.detail?.case === late));
        if (!isPassing || failures >= MAX_FAILED_JOINS) throw error;
      }
    }
  }

  private async ask(): Promise<SearchNews<"host" | "join">> {
    const { options, platform, rules } = this;
    const { account, coordinator, dataDir, signal } = options;
    const storage = dataDir === undefined ? undefined : platform.openStorage(dataDir);
    const { keys } = await playerFor(rules, options as JoinOptions<AnyGame>, platform, storage);
    if (signal?.aborted) throw this.cancelled();
    const wish: SearchWish = {
      ...this.plan.wish,
      id: bytesToHex(platform.randomBytes(8)),
      token: account?.token,
      game: rules.name,
      version: rules.version,
      scenario: new RulesFingerprint(rules).rulesHash >>> 0,
      waitProof: this.waitProof,
    };
    return new Promise((resolve, reject) => {
      const cancel = (): void => {
        client.close();
        reject(this.cancelled());
      };
      const client = new SearchClient(platform, coordinator, keys, wish, {
        waiting: (news) => {
          this.waitProof = news?.waitProof ?? this.waitProof;
          this.report(news ? { stage: news.stage, waiting: news.waiting } : { stage: "connecting" });
        },
        ended(outcome) {
          signal?.removeEventListener("abort", cancel);
          if (outcome instanceof LockstrideError) reject(outcome);
          else resolve(outcome);
        },
      });
      signal?.addEventListener("abort", cancel, { once: true });
    });
  }

  private join({ code, holder, address, joinKey }: SearchNews<"join">): Promise<Match<AnyGame>> {
    const options = this.optionsOf(JOIN_CHECKS) as JoinOptions<AnyGame>;
    return joinMatch(this.game, code, options, this.platform, { fingerprint: holder, address, joinKey });
  }

  private async host({ secret, seats }: SearchNews<"host">): Promise<Match<AnyGame>> {
    const { queue } = this.plan;
    const reserved = seats && queue && { lobby: true, maxPlayers: queue.rules.maxPlayers, options: queue.options };
    const options = { port: 0, ...this.optionsOf(HOST_CHECKS), ...reserved } as HostOptions<AnyGame>;
    const hooks = { successorSecret: hexToBytes(secret), reserved: seats && listsReserving(seats.keys) };
    const match = await hostMatch(this.game, options, this.platform, hooks);
    if (seats) startWhenArrived(match, LiveMatch.partsOf(match), seats.terms);
    return match;
  }

  /** A match of a queue is not one until it has started. Its lobby does not outlive its master, who alone would start it. */
  private async untilPlay(match: Match<AnyGame>): Promise<void> {
    const { signal } = this.options;
    const { peer, replica } = LiveMatch.partsOf(match);
    const { master } = match;
    const stops: (() => void)[] = [];
    try {
      await new Promise<void>((resolve, reject) => {
        const giveUp = (): void => reject(new LockstrideError("closed", "The match did not start."));
        const review = (): void => {
          if (peer.closedBy || signal?.aborted) reject(peer.closedBy ?? this.cancelled());
          else if (!this.plan.queue || replica.world.session.hasGame) resolve();
          else if (match.status === "reconnecting" || match.master !== master) giveUp();
        };
        signal?.addEventListener("abort", review);
        stops.push(match.on("status", review), match.on("closed", review), match.on("players", review));
        stops.push(this.platform.setTimer(ARRIVAL_MS.loading + ARRIVAL_MS.linking, giveUp));
        stops.push(() => signal?.removeEventListener("abort", review));
        review();
      }).finally(() => stops.map((stop) => stop()));
    } catch (error) {
      await match.leave();
      throw error;
    }
  }

  private optionsOf(checks: object): object {
    const entries = Object.entries(this.options);
    return Object.fromEntries(entries.filter(([key]) => key in checks && key !== "onProgress" && key !== "platform"));
  }

  private report(change: Partial<SearchProgress>): void {
    const { options, platform } = this;
    if (!options.onProgress) return;
    this.progress = { ...this.progress, ...change };
    this.cancelProgress();
    const waitedMs = Math.round(platform.now() - this.startedAt);
    this.cancelProgress = platform.setTimer(PROGRESS_EVERY_MS - (waitedMs % PROGRESS_EVERY_MS), () => this.report({}));
    try {
      options.onProgress({ ...this.progress, waitedMs });
    } catch (error) {
      platform.warn("onProgress threw.", error);
    }
  }

  private cancelled(): LockstrideError {
    return new LockstrideError("aborted", "The search was cancelled.", { cause: this.options.signal?.reason });
  }
}
