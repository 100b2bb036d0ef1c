import type { RequestListener } from "node:http";
import { parseInvite } from "../connect/invite-code.ts";
import {
  COORDINATOR_VERSION,
  GAMES_PATH,
  MAX_GAME_TEXT_LENGTH,
  MAX_PAGE_ENTRIES,
  MAX_SEARCH_LENGTH,
  MAX_TAG_LENGTH,
  MAX_TAGS,
  RELAYS_PATH,
} from "../wire/coordinator.ts";
import { badRequest, COMMON_HEADERS, HttpError, sendJson } from "./http.ts";
import type { Request } from "./listener.ts";
import type { ListEntry, ListQuery, Store } from "./store.ts";
import type { RelayEntry } from "./tickets.ts";

const DEFAULT_PAGE_ENTRIES = 50;
/** A page of very full games ends early. */
const MAX_PAGE_LENGTH = 256 * 1024;
const METHODS = "GET, HEAD, OPTIONS";
const LIST_PARAMETERS = ["game", "version", "scenario", "search", "tag", "limit", "cursor"];

export interface ApiParts {
  readonly store: Store;
  readonly relays: readonly RelayEntry[];
  readonly udpPort: number;
  readonly now: () => number;
  /** Answers the paths that are not the coordinator's. */
  readonly fallback: RequestListener | undefined;
}

/** The HTTP API, as docs/coordinator.md gives it. */
export async function answerRequest(request: Request, parts: ApiParts): Promise<void> {
  const { url, message, response } = request;
  const path = url.pathname.slice(1);
  if (parts.fallback && !/^(v1|join)(\/|$)/.test(path)) return parts.fallback(message, response);
  const route = routeFor(path);
  if (!route)
    throw new HttpError(404, "not-found", `There is nothing at this path. The list of games is at /${GAMES_PATH}.`);
  if (message.method === "OPTIONS") {
    const allowed = { "access-control-allow-methods": METHODS, "access-control-allow-headers": "*" };
    response.writeHead(204, { ...COMMON_HEADERS, ...allowed, "access-control-max-age": "86400" }).end();
  } else if (message.method !== "GET" && message.method !== "HEAD") {
    throw new HttpError(405, "method-not-allowed", "This path takes GET.", { allow: METHODS, connection: "close" });
  } else if (message.headers["transfer-encoding"] || Number(message.headers["content-length"]) > 0) {
    throw new HttpError(413, "too-large", "This request takes no body.", { connection: "close" });
  } else {
    await route(request, parts);
  }
}

function routeFor(path: string): ((request: Request, parts: ApiParts) => void | Promise<void>) | undefined {
  if (path === GAMES_PATH) return listGames;
  if (path === RELAYS_PATH) return ({ response }, { relays }) => sendJson(response, 200, { relays });
  if (path === "" || path === "v1") return describeService;
  return path.startsWith("join/") ? explainLink : undefined;
}

function describeService({ response }: Request, { udpPort }: ApiParts): void {
  sendJson(response, 200, {
    service: "lockstride-coordinator",
    protocol: COORDINATOR_VERSION,
    login: "optional",
    udpPort,
  });
}

/** For a join link that was opened rather than pasted. It does not look the code up, so it tells a guesser nothing. */
function explainLink({ url, response }: Request, { fallback }: ApiParts): void {
  const code = parseInvite(url.origin + url.pathname)?.code;
  if (!code) throw badRequest("This link does not end in an invite code, which looks like 7K2M-9XQ4-H8TB.");
  if (fallback) {
    const root = "../".repeat(url.pathname.split("/").length - 2);
    response.writeHead(302, { ...COMMON_HEADERS, location: `${root}?join=${code}` }).end();
  } else {
    response.writeHead(200, { ...COMMON_HEADERS, "content-type": "text/plain; charset=utf-8" });
    response.end(`You are invited to a game. Start it, and join with this link or with the code ${code}\n`);
  }
}

async function listGames({ url, response }: Request, { store, now }: ApiParts): Promise<void> {
  const query = parseListQuery(url.searchParams);
  // One more than fits shows whether there is a next page.
  const found = await store.list({ ...query, limit: query.limit + 1 });
  const games = [];
  let length = 0;
  for (const entry of found.slice(0, query.limit)) {
    const game = publicFormOf(entry, now());
    games.push(game);
    length += JSON.stringify(game).length;
    if (length > MAX_PAGE_LENGTH) break;
  }
  sendJson(response, 200, {
    games,
    next: games.length < found.length ? String(found[games.length - 1]!.position) : null,
  });
}

function publicFormOf({ code, compatible, tenure }: ListEntry, now: number) {
  const { game, version, title, description, tags, players, maxPlayers, hasPassword, isRunning } = tenure.listing;
  const elapsedMs = tenure.listing.elapsedMs + (isRunning ? Math.max(0, Math.round(now - tenure.updatedAt)) : 0);
  return {
    invite: code,
    game,
    version,
    compatible,
    title,
    description,
    tags,
    players,
    maxPlayers,
    elapsedMs,
    hasPassword,
  };
}

function parseListQuery(parameters: URLSearchParams): ListQuery {
  function text(name: string, maxLength: number): string | undefined {
    const [value, repeat] = parameters.getAll(name);
    if (repeat !== undefined) throw badRequest(`Give ${name} once.`);
    if (value && value.length > maxLength) throw badRequest(`${name} may have at most ${maxLength} characters.`);
    return value;
  }
  function whole(name: string, min: number, max: number): number | undefined {
    const value = text(name, 20);
    if (value === undefined) return undefined;
    if (/^\d+$/.test(value) && Number(value) >= min && Number(value) <= max) return Number(value);
    throw badRequest(
      name === "cursor" ? "cursor must be a page's next." : `${name} must be a whole number from ${min} to ${max}.`,
    );
  }

  if ([...parameters.keys()].some((name) => !LIST_PARAMETERS.includes(name))) {
    throw badRequest(`A parameter is unknown. The known ones are ${LIST_PARAMETERS.join(", ")}.`);
  }
  const game = text("game", MAX_GAME_TEXT_LENGTH);
  if (!game) throw badRequest(`Name the game, as in /${GAMES_PATH}?game=skirmish.`);
  const tags = parameters.getAll("tag");
  if (tags.length > MAX_TAGS || tags.some((tag) => tag.length > MAX_TAG_LENGTH)) {
    throw badRequest(`Give at most ${MAX_TAGS} tags, of at most ${MAX_TAG_LENGTH} characters each.`);
  }
  return {
    game,
    version: text("version", MAX_GAME_TEXT_LENGTH),
    scenario: whole("scenario", 0, 0xffff_ffff),
    search: text("search", MAX_SEARCH_LENGTH) ?? "",
    tags,
    limit: whole("limit", 1, MAX_PAGE_ENTRIES) ?? DEFAULT_PAGE_ENTRIES,
    after: whole("cursor", 0, Number.MAX_SAFE_INTEGER) ?? 0,
  };
}
