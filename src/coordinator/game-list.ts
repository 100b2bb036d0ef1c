import { createHash } from "node:crypto";
import type { Accounts } from "./accounts/contract.ts";
import { HttpError, type HttpRequest, jsonText } from "./http.ts";
import { parseListQuery } from "./list-query.ts";
import { ListingIndex } from "./listing-index.ts";
import { confirmedPresenceOf } from "./presence.ts";
import type { Held, ListEntry, ListQuery, Store } from "./store.ts";

/** A page of very full games ends early. */
const MAX_PAGE_LENGTH = 256 * 1024;

export interface ListParts {
  readonly store: Store;
  readonly accounts: Accounts;
  readonly login: "optional" | "required";
  readonly now: () => number;
}

/** By invite code. */
type FriendsGames = Map<string, { readonly tenure: Held; readonly usernames: Set<string> }>;

/** GET /v1/games */
export async function listGames({ url, message }: HttpRequest, parts: ListParts): Promise<Response> {
  const query = parseListQuery(url.searchParams);
  const token = message.headers.authorization?.match(/^bearer +(\S+)$/i)?.[1];
  const needsAccount = parts.login === "required" || query.onlyFriends;
  if (token === undefined && needsAccount) {
    const what = query.onlyFriends ? "Friends' games are" : "This coordinator's list of games is";
    throw unauthorized("unverified", `${what} for players with an account. Sign in first. Invite codes need none.`);
  }
  const friendsGames: FriendsGames = new Map();
  try {
    if (token !== undefined) await findFriends(token, parts, friendsGames);
  } catch (error) {
    // A list that guests may read goes on without its marks while the database is away.
    if (needsAccount || !(error instanceof HttpError && error.status === 503)) throw error;
  }

  // One more than fits shows whether there is a next page.
  const wider = { ...query, limit: query.limit + 1 };
  const found = query.onlyFriends ? listAmong(friendsGames, wider) : await parts.store.list(wider);
  const now = parts.now();
  const games: string[] = [];
  let length = 0;
  for (const { code, tenure, compatible } of found.slice(0, query.limit)) {
    const friends = [...(friendsGames.get(code)?.usernames ?? [])];
    const game = JSON.stringify(Object.assign(publicFormOf(code, tenure, now), { compatible, friends }));
    games.push(game);
    length += game.length;
    if (length > MAX_PAGE_LENGTH) break;
  }
  const next = games.length < found.length ? `"${found[games.length - 1]!.position}"` : null;
  return jsonText(`{"games":[${games}],"next":${next}}`);
}

/** By account id: the game that each is in, as far as friends may see it. */
export async function gamesOf(
  store: Store,
  accountIds: readonly string[],
  now: number,
): Promise<Map<string, object | "private">> {
  const presences = await confirmedPresenceOf(store, accountIds);
  const games = new Map<string, object | "private">();
  for (const { accountId, code, tenure, isPrivate } of presences) {
    if (!isPrivate) games.set(accountId, { ...publicFormOf(code, tenure, now), scenario: tenure.listing.scenario });
    else if (!games.has(accountId)) games.set(accountId, "private");
  }
  return games;
}

async function findFriends(token: string, { accounts, store }: ListParts, games: FriendsGames): Promise<void> {
  const holder = await accounts.accountOfToken(token);
  if (!holder) throw unauthorized("signed-out", "This sign-in has expired or was revoked. Sign in again.");
  const friends = (await accounts.friendsOf(holder.id)).filter(({ showsPresence }) => showsPresence);
  const usernames = new Map(friends.map(({ id, username }) => [id, username]));
  for (const { accountId, code, tenure, isPrivate } of await confirmedPresenceOf(store, [...usernames.keys()])) {
    if (isPrivate) continue;
    const game = games.get(code) ?? { tenure, usernames: new Set() };
    game.usernames.add(usernames.get(accountId)!);
    games.set(code, game);
  }
}

/** In an order that follows from the codes alone, so that pages do not shift. */
function listAmong(games: FriendsGames, query: ListQuery): ListEntry[] {
  const index = new ListingIndex();
  for (const [code, { tenure }] of games) {
    index.show(code, tenure, 1 + createHash("sha256").update(code).digest().readUIntBE(0, 5));
  }
  return index.list(query);
}

function publicFormOf(code: string, { listing, updatedAt }: Held, now: number) {
  const { game, version, title, description, tags, players, maxPlayers, hasPassword, isRunning } = listing;
  const elapsedMs = listing.elapsedMs + (isRunning ? Math.max(0, Math.round(now - updatedAt)) : 0);
  return { invite: code, game, version, title, description, tags, players, maxPlayers, elapsedMs, hasPassword };
}

function unauthorized(code: string, message: string): HttpError {
  return new HttpError(401, code, message, { "www-authenticate": "Bearer" });
}
