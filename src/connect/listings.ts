import { invalidOption } from "../base/errors.ts";
import { isWholeNumber } from "../base/numbers.ts";
import type { Platform } from "../base/platform.ts";
import { cleanText } from "../base/text.ts";
import { isRecord } from "../game/field-spec.ts";
import {
  GAMES_PATH,
  type Listing,
  MAX_DESCRIPTION_LENGTH,
  MAX_GAME_TEXT_LENGTH,
  MAX_PAGE_ENTRIES,
  MAX_SEARCH_LENGTH,
  MAX_TAG_LENGTH,
  MAX_TAGS,
  MAX_TITLE_LENGTH,
} from "../wire/coordinator.ts";
import { MAX_NAME_LENGTH, MAX_PLAYERS } from "../wire/limits.ts";
import { askCoordinator } from "./account-requests.ts";
import { notACoordinator } from "./coordinator-url.ts";
import { parseInvite } from "./invite-code.ts";

const DEFAULT_LISTINGS = 1000;
const MAX_LISTINGS = 10_000;
const MAX_PAGES = 200;

export interface ListingQuery {
  game: string;
  version: string;
  scenario: number;
  search?: string | undefined;
  tags?: readonly string[] | undefined;
  /** 1,000 by default, and at most 10,000. */
  limit?: number | undefined;
  /** Of an account on that coordinator. */
  token?: string | undefined;
  /** Only games with the account's friends in them. */
  friends?: boolean | undefined;
}

export type ListedGame = Pick<
  Listing,
  "game" | "version" | "title" | "description" | "tags" | "players" | "maxPlayers" | "elapsedMs" | "hasPassword"
> & { invite: string; compatible: boolean; friends: string[] };

/** The public matches of one game, compatible ones first. */
export async function fetchListings(platform: Platform, coordinator: URL, query: ListingQuery): Promise<ListedGame[]> {
  const { game, version, scenario, search = "", tags = [], limit = DEFAULT_LISTINGS } = query;
  if (!isText(search, MAX_SEARCH_LENGTH))
    throw invalidOption(`search must be text of at most ${MAX_SEARCH_LENGTH} characters.`);
  if (!isTexts(tags, MAX_TAGS, MAX_TAG_LENGTH)) {
    throw invalidOption(
      `tags must be an array of at most ${MAX_TAGS} texts, of at most ${MAX_TAG_LENGTH} characters each.`,
    );
  }
  if (!isWholeNumber(limit, 1, MAX_LISTINGS)) {
    throw invalidOption(`limit must be a whole number from 1 to ${MAX_LISTINGS}.`);
  }
  const parameters = new URLSearchParams({ game, version, scenario: String(scenario >>> 0), search });
  for (const tag of tags) parameters.append("tag", tag);
  if (query.friends) parameters.set("friends", "1");

  // By invite, since a game that changes between two pages can be on both.
  const found = new Map<string, ListedGame>();
  for (let page = 0; page < MAX_PAGES && found.size < limit; page++) {
    parameters.set("limit", String(Math.min(MAX_PAGE_ENTRIES, limit - found.size)));
    const { games, next } = await askCoordinator(platform, coordinator, `${GAMES_PATH}?${parameters}`, query.token);
    const entries = Array.isArray(games) ? games.map(readEntry) : [undefined];
    for (const entry of entries) {
      if (!entry) throw notACoordinator(coordinator, "something other than a list of games");
      found.set(entry.invite, entry);
    }
    if (typeof next !== "string" || entries.length === 0) break;
    parameters.set("cursor", next);
  }
  return [...found.values()].slice(0, limit);
}

export function readEntry(entry: unknown): ListedGame | undefined {
  if (!isRecord(entry)) return undefined;
  const { game, version, title, description, tags, players, maxPlayers, elapsedMs, hasPassword, compatible } = entry;
  const { friends = [] } = entry;
  const invite = parseInvite(entry.invite as string)?.code;
  const isValid =
    invite !== undefined &&
    isText(game, MAX_GAME_TEXT_LENGTH) &&
    isText(version, MAX_GAME_TEXT_LENGTH) &&
    isText(title, MAX_TITLE_LENGTH) &&
    isText(description, MAX_DESCRIPTION_LENGTH) &&
    isTexts(tags, MAX_TAGS, MAX_TAG_LENGTH) &&
    isTexts(players, MAX_PLAYERS, MAX_NAME_LENGTH) &&
    isTexts(friends, MAX_PLAYERS, MAX_NAME_LENGTH) &&
    isWholeNumber(maxPlayers) &&
    isWholeNumber(elapsedMs) &&
    typeof hasPassword === "boolean" &&
    typeof compatible === "boolean";
  if (!isValid) return undefined;
  return {
    invite,
    game: cleanText(game),
    version: cleanText(version),
    title: cleanText(title),
    description: cleanText(description),
    tags: tags.map(cleanText),
    players: players.map(cleanText),
    friends: friends.map(cleanText),
    maxPlayers,
    elapsedMs,
    hasPassword,
    compatible,
  };
}

function isText(value: unknown, maxLength: number): value is string {
  return typeof value === "string" && value.length <= maxLength;
}

function isTexts(value: unknown, maxCount: number, maxLength: number): value is string[] {
  return Array.isArray(value) && value.length <= maxCount && value.every((text) => isText(text, maxLength));
}
