// Lists matches from a coordinator and from the LAN.

import { invalidOption, LockstrideError } from "../base/errors.ts";
import { extrasOf, type Platform, type PlatformHandle, platformFor } from "../base/platform.ts";
import { cleanText } from "../base/text.ts";
import { type Credentials, tokenOf } from "../connect/account-requests.ts";
import { parseCoordinatorUrl } from "../connect/coordinator-url.ts";
import type * as Lan from "../connect/lan.ts";
import { fetchListings, type ListedGame, type ListingQuery } from "../connect/listings.ts";
import { rulebookOf } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import { RulesFingerprint } from "../lockstep/shared/rules-fingerprint.ts";
import { BROWSE_CHECKS, checkOptions } from "../options/check-options.ts";
import { matcherFor, searchTextOf } from "../wire/search.ts";

/** Two reports of one match's time played differ by less than this. */
const SAME_MATCH_WITHIN_MS = 10_000;

/** Where to look, and for what. Give `coordinator`, `lan` or both, or just an `account`. */
export interface BrowseOptions {
  /** The URL of a coordinator, whose public matches are listed. */
  coordinator?: string | URL | undefined;
  /** What `signIn` returned. Most coordinators ask for one. Without `coordinator` and `lan`, its coordinator is asked. */
  account?: Credentials | undefined;
  /** Keeps only the matches that the account's friends are in. */
  friends?: boolean | undefined;
  /** Node: asks on this computer's IPv4 subnets, which takes 750 ms. */
  lan?: boolean | undefined;
  /** Words that must all occur in the title, description, tags or players' names. Case and accents do not matter. */
  search?: string | undefined;
  /** Tags that a match must all have. */
  tags?: readonly string[] | undefined;
  /** Searches only the subnet of this local address. Default: all of them. */
  bind?: string | undefined;
  /** A machine of the simulated network, from `createNetwork`. */
  platform?: PlatformHandle | undefined;
}

/** A match that `browse` found, to be passed to `join`. Its text is a stranger's: show it as text, never as HTML. */
export interface GameEntry {
  readonly title: string;
  readonly description: string;
  readonly tags: string[];
  /** The names of those who hold a seat. */
  readonly players: string[];
  readonly maxPlayers: number;
  /** Time played, in milliseconds. */
  readonly elapsed: number;
  readonly hasPassword: boolean;
  /** The version of the game that the host runs. */
  readonly version: string;
  /** Whether its version and rules equal yours. If not, `join` refuses, and names the difference. */
  readonly compatible: boolean;
  /** Which of the players are your friends. Empty without an account. */
  readonly friends: string[];
  /** For a match on a coordinator's list: its invite code. */
  readonly invite?: string;
  /** The URL of the coordinator that knows `invite`. */
  readonly coordinator?: string;
  /** For a match on the LAN: `"host:port"`. */
  readonly address?: string;
}

export async function browseMatches(
  game: AnyGame,
  options: BrowseOptions,
  defaultPlatform: Platform,
): Promise<GameEntry[]> {
  const rules = rulebookOf(game);
  checkOptions("browse", options, BROWSE_CHECKS);
  const { lan, search, tags, account, friends } = options;
  if (friends && !account)
    throw invalidOption("browse needs an account to know your friends. Give what signIn returned.");
  const platform = platformFor(options.platform, defaultPlatform);
  const coordinator = options.coordinator ?? (lan && !friends ? undefined : account?.coordinator);
  const url = coordinator === undefined ? undefined : parseCoordinatorUrl(coordinator, platform.web?.base);
  const token = account && tokenOf(account);
  if (!url && !lan) throw invalidOption("Tell browse where to look: give a coordinator's URL, lan: true, or both.");
  const query = {
    game: rules.name,
    version: rules.version,
    scenario: new RulesFingerprint(rules).rulesHash,
    search,
    tags,
  };

  function withoutCoordinator(error: unknown): GameEntry[] {
    if (!lan || friends || !(error instanceof LockstrideError)) throw error;
    platform.warn(`Only matches on the LAN are listed. ${error.message}`);
    return [];
  }
  const [nearby, listed] = await Promise.all([
    lan ? findNearby(platform, query, options.bind) : [],
    url ? findListed(platform, { ...query, token, friends }, url).catch(withoutCoordinator) : [],
  ]);
  return merge(nearby, listed)
    .filter((entry) => !friends || entry.friends.length > 0)
    .sort((a, b) => Number(b.compatible) - Number(a.compatible));
}

interface Nearby {
  readonly entry: GameEntry;
  readonly isPublic: boolean;
}

async function findNearby(platform: Platform, query: ListingQuery, bind: string | undefined): Promise<Nearby[]> {
  const { searchLan } = extrasOf<typeof Lan>(platform);
  if (!searchLan || !platform.lan) {
    throw new LockstrideError(
      "not-allowed",
      "A browser cannot search the LAN. Browse a coordinator, or join the host by its address.",
    );
  }
  const matches = matcherFor(query.search ?? "", query.tags ?? []);
  return (await searchLan(platform, query.game, bind))
    .map(({ address, isPublic, scenario, ...found }) => {
      const compatible = found.version === query.version && scenario === query.scenario;
      return { entry: { ...entryOf({ ...found, compatible, friends: [] }), address }, isPublic };
    })
    .filter(({ entry }) => matches(searchTextOf(entry)))
    .sort((a, b) => (a.entry.address < b.entry.address ? -1 : 1));
}

async function findListed(platform: Platform, query: ListingQuery, url: URL): Promise<GameEntry[]> {
  const games = await fetchListings(platform, url, query);
  return games.map((found) => listedEntryOf(found, url));
}

export function listedEntryOf(found: ListedGame, coordinator: URL): GameEntry {
  return { ...entryOf(found), invite: found.invite, coordinator: coordinator.href };
}

function entryOf(found: Omit<ListedGame, "invite">): GameEntry {
  return {
    title: cleanText(found.title),
    description: cleanText(found.description),
    tags: found.tags.map(cleanText),
    players: found.players.map(cleanText),
    maxPlayers: found.maxPlayers,
    elapsed: found.elapsedMs,
    hasPassword: found.hasPassword,
    version: cleanText(found.version),
    compatible: found.compatible,
    friends: found.friends,
  };
}

/** A public match on the LAN is in both lists. It becomes one entry, unless another could be mistaken for it. */
function merge(nearby: Nearby[], listed: GameEntry[]): GameEntry[] {
  const rest = new Set(listed);
  const merged = nearby.map(({ entry, isPublic }) => {
    const twins = isPublic ? listed.filter((other) => isAlike(entry, other)) : [];
    if (twins.length !== 1 || nearby.filter((other) => isAlike(entry, other.entry)).length > 1) return entry;
    rest.delete(twins[0]!);
    return { ...twins[0]!, ...entry, friends: twins[0]!.friends };
  });
  return [...merged, ...rest];
}

function isAlike(a: GameEntry, b: GameEntry): boolean {
  const looksOf = ({ title, description, tags, players, maxPlayers, hasPassword, version }: GameEntry) =>
    JSON.stringify([title, description, tags, players, maxPlayers, hasPassword, version]);
  return Math.abs(a.elapsed - b.elapsed) < SAME_MATCH_WITHIN_MS && looksOf(a) === looksOf(b);
}
