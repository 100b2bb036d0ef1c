import type { RequestListener } from "node:http";
import { parseInvite } from "../connect/invite-code.ts";
import type { Metrics } from "../platform/node/metrics.ts";
import { COORDINATOR_VERSION, GAMES_PATH, RELAYS_PATH } from "../wire/coordinator.ts";
import type { SharedLimit } from "./accounts/contract.ts";
import { type ListParts, listGames } from "./game-list.ts";
import { badRequest, COMMON_HEADERS, HttpError, requireLocal, sendJson, tooMany } from "./http.ts";
import type { Request } from "./listener.ts";
import type { RelayDesk } from "./relays/desk.ts";

const METHODS = "GET, HEAD, OPTIONS";
const PREFLIGHT_HEADERS = {
  "access-control-allow-methods": METHODS,
  // The wildcard does not cover Authorization.
  "access-control-allow-headers": "*, authorization",
  "access-control-max-age": "86400",
};

export interface ApiParts extends ListParts {
  readonly relays: RelayDesk;
  readonly udpPort: number;
  readonly hasSteam: boolean;
  /** By address, across the cluster. */
  readonly requests: SharedLimit;
  /** Unless they have a port of their own. */
  readonly metrics: Metrics | undefined;
  /** Answers the paths that are not the coordinator's. */
  readonly fallback: RequestListener | undefined;
}

export interface Route {
  /** One of a few, for metrics. */
  readonly name: string;
  answer(request: Request, parts: ApiParts): void | Promise<void>;
}

const DESCRIPTION = readOnly("/v1", describeService);
const JOIN_LINK = readOnly("/join", explainLink);
const METRICS = readOnly("/metrics", ({ message, response }, { metrics }) => {
  requireLocal(message);
  return metrics!.answer(response);
});
const RELAY_LIST = readOnly(`/${RELAYS_PATH}`, (request, { relays }) => relays.answerRequest(request));
/** Relays announce themselves with POST. */
const RELAYS: Route = {
  name: RELAY_LIST.name,
  answer: (request, parts) =>
    request.message.method === "POST" ? parts.relays.answerRequest(request) : RELAY_LIST.answer(request, parts),
};
const PAGE: Route = { name: "page", answer: ({ message, response }, { fallback }) => fallback!(message, response) };
const NOT_FOUND: Route = {
  name: "other",
  answer() {
    throw new HttpError(404, "not-found", `There is nothing at this path. The list of games is at /${GAMES_PATH}.`);
  },
};
const ROUTES = new Map(
  [
    DESCRIPTION,
    limited(readOnly(`/${GAMES_PATH}`, listGames)),
    RELAYS,
    readOnly("/healthz", ({ response }) => sendJson(response, 200, { status: "ok" })),
    readOnly("/readyz", reportReadiness),
  ].map((route) => [route.name, route]),
);

/** The HTTP API, as docs/coordinator.md gives it. */
export function routeFor(path: string, { accounts, metrics, fallback }: ApiParts): Route {
  const route = ROUTES.get(path);
  if (route) return route;
  const name = accounts.routeOf(path);
  if (name !== undefined) return limited({ name, answer: (request) => accounts.answer(request) });
  if (path.startsWith("/join/")) return JOIN_LINK;
  if (path === METRICS.name) return metrics ? METRICS : NOT_FOUND;
  if (fallback && !/^\/(v1|join)(\/|$)/.test(path)) return PAGE;
  return path === "/" ? DESCRIPTION : NOT_FOUND;
}

function readOnly(name: string, answer: Route["answer"]): Route {
  return {
    name,
    answer(request, parts) {
      const { method, headers } = request.message;
      if (method === "OPTIONS")
        return void request.response.writeHead(204, { ...COMMON_HEADERS, ...PREFLIGHT_HEADERS }).end();
      if (method !== "GET" && method !== "HEAD") {
        throw new HttpError(405, "method-not-allowed", "This path takes GET.", { allow: METHODS, connection: "close" });
      }
      if (headers["transfer-encoding"] || Number(headers["content-length"]) > 0) {
        throw new HttpError(413, "too-large", "This request takes no body.", { connection: "close" });
      }
      return answer(request, parts);
    },
  };
}

/** The listener has counted the request for this process. One that costs a store any work counts for the cluster too. */
function limited({ name, answer }: Route): Route {
  return {
    name,
    async answer(request, parts) {
      if (!(await parts.requests.take(request.host))) throw tooMany("requests");
      return answer(request, parts);
    },
  };
}

function describeService({ response }: Request, { udpPort, login, hasSteam }: ApiParts): void {
  const service = "lockstride-coordinator";
  sendJson(response, 200, { service, protocol: COORDINATOR_VERSION, login, steam: hasSteam, udpPort });
}

async function reportReadiness({ url, response }: Request, { store, accounts }: ApiParts): Promise<void> {
  const away = [];
  if (!store.isReady()) away.push("its store (Redis)");
  if (url.searchParams.get("exclude") !== "accounts" && !(await accounts.isReady()))
    away.push("the accounts' database");
  if (away.length === 0) return sendJson(response, 200, { status: "ready" });
  throw new HttpError(503, "unavailable", `The coordinator cannot reach ${away.join(" or ")}.`, { "retry-after": "2" });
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
