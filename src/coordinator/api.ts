// The coordinator's HTTP API, as docs/reference/coordinator.md gives it.

import type { RequestListener, ServerResponse } from "node:http";
import { parseInvite } from "../connect/invite-code.ts";
import { METRICS_PATH, type Metrics } from "../platform/node/metrics.ts";
import { COORDINATOR_VERSION, GAMES_PATH, RELAYS_PATH } from "../wire/coordinator.ts";
import { ACTIVITY_PATH } from "../wire/discord.ts";
import type { SharedLimit } from "./accounts/contract.ts";
import { type ListParts, listGames } from "./game-list.ts";
import {
  type App,
  allow,
  badRequest,
  COMMON_HEADERS,
  createApp,
  delegate,
  type HttpContext,
  HttpError,
  hasBody,
  json,
  type Middleware,
  requireLocal,
  tooMany,
} from "./http.ts";
import type { RelayManager } from "./relays/manager.ts";

export interface ApiParts extends ListParts {
  readonly relays: RelayManager;
  readonly udpPort: number;
  /** Which ways to get an account are on. */
  readonly waysIn: Readonly<Record<string, boolean | object>>;
  /** By address, across the cluster. */
  readonly requests: SharedLimit;
  /** Unless they have a port of their own. */
  readonly metrics: Metrics | undefined;
  /** Answers the paths that are not the coordinator's. */
  readonly fallback: RequestListener | undefined;
  /** Times a request, under one of a few names. */
  time(response: ServerResponse, route: string): void;
}

// The wildcard does not cover Authorization.
const allowReading = allow(["GET", "HEAD"], "*, authorization");

const readOnly: Middleware = (context, next) =>
  allowReading(context, () => {
    if (!hasBody(context.env.message)) return next();
    throw new HttpError(413, "too-large", "This request takes no body.", { connection: "close" });
  });

export function createApi(parts: ApiParts): App {
  const { accounts, relays, metrics, fallback, login, udpPort } = parts;
  const timed =
    (route: string): Middleware =>
    ({ env }, next) => {
      parts.time(env.response, route);
      return next();
    };
  /** The listener has counted the request for this process. One that costs a store any work counts for the cluster too. */
  const limited: Middleware = async ({ env }, next) => {
    if (env.message.method !== "OPTIONS" && !(await parts.requests.take(env.host))) throw tooMany("requests");
    return next();
  };
  const describeService = (): Response =>
    json({ service: "lockstride-coordinator", protocol: COORDINATOR_VERSION, login, ...parts.waysIn, udpPort });

  const app = createApp();
  const [games, relayList] = [`/${GAMES_PATH}`, `/${RELAYS_PATH}`];
  app.all("/v1", timed("/v1"), readOnly, describeService);
  app.all(games, timed(games), limited, readOnly, ({ env }) => listGames(env, parts));
  app.post(relayList, timed(relayList), (context) => relays.receiveAnnouncement(context));
  app.all(relayList, timed(relayList), readOnly, ({ env }) => relays.list(env));
  app.all("/healthz", timed("/healthz"), readOnly, () => json({ status: "ok" }));
  app.all("/readyz", timed("/readyz"), readOnly, ({ env }) => reportReadiness(env.url, parts));
  app.all("/join/:code{.*}", timed("/join"), readOnly, (context) => explainLink(context, parts));
  for (const path of new Set(accounts.api.routes.map(({ path }) => path))) {
    app.use(path, timed(path));
    // All of Discord's players ask for that one from a few addresses, so it has limits of its own.
    if (path !== `/${ACTIVITY_PATH}`) app.use(path, limited);
  }
  app.route("/", accounts.api);
  if (!fallback) app.all("/", timed("/v1"), readOnly, describeService);
  if (metrics) {
    app.all(METRICS_PATH, timed(METRICS_PATH), readOnly, (context) => {
      requireLocal(context.env.message);
      return delegate(context, (_, response) => metrics.answer(response));
    });
  }
  return app.notFound((context) => {
    const isPage = fallback && !/^\/(v1|join)(\/|$)/.test(context.req.path) && context.req.path !== METRICS_PATH;
    parts.time(context.env.response, isPage ? "page" : "other");
    if (isPage) return delegate(context, fallback);
    throw new HttpError(404, "not-found", `There is nothing at this path. The list of games is at ${games}.`);
  });
}

async function reportReadiness(url: URL, { store, accounts }: ApiParts): Promise<Response> {
  const away = [];
  if (!store.isReady()) away.push("its store (Redis)");
  if (url.searchParams.get("exclude") !== "accounts" && !(await accounts.isReady()))
    away.push("the accounts' database");
  if (away.length === 0) return json({ status: "ready" });
  throw new HttpError(503, "unavailable", `The coordinator cannot reach ${away.join(" or ")}.`, { "retry-after": "2" });
}

/** For a join link that was opened rather than pasted. It does not look the code up, so it tells a guesser nothing. */
function explainLink(context: HttpContext, { fallback }: ApiParts): Response {
  const { url } = context.env;
  const code = parseInvite(url.origin + url.pathname)?.code;
  if (!code) throw badRequest("This link does not end in an invite code, which looks like 7K2M-9XQ4-H8TB.");
  if (fallback) {
    const root = "../".repeat(url.pathname.split("/").length - 2);
    return context.body(null, 302, { ...COMMON_HEADERS, location: `${root}?join=${code}` });
  }
  const text = `You are invited to a game. Start it, and join with this link or with the code ${code}\n`;
  return context.body(text, 200, { ...COMMON_HEADERS, "content-type": "text/plain; charset=utf-8" });
}
