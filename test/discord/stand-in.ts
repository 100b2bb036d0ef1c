// Discord's HTTP API, as far as a coordinator uses it. It is written from Discord's documentation.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "../support/concurrent.ts";

export const CLIENT_ID = "1215413995645968394";
export const CLIENT_SECRET = "the-client-secret";
export const BOT_TOKEN = "the.bot.token";
export const INSTANCE = "i-1276580072400224306-gc-912952092627435520-912954213460484116";

export interface User {
  id: string;
  username: string;
  global_name: string | null;
}

type Route = "token" | "user" | "instance";
type Answer = [status: number, body: unknown, headers?: Record<string, string>];
export type Discord = Awaited<ReturnType<typeof discordStandIn>>;

let lastId = 205519959982473217n;

export function user(displayName: string | null, username = displayName!.toLowerCase()): User {
  return { id: String(++lastId), username, global_name: displayName };
}

export async function discordStandIn() {
  const codes = new Map<string, { user: User; scope: string; redirectUri: string | null }>();
  const tokens = new Map<string, User>();
  const periods = new Map<string, { used: number; endsAt: number }>();
  const discord = {
    options: {
      discordClientId: CLIENT_ID,
      discordClientSecret: CLIENT_SECRET,
      discordBotToken: BOT_TOKEN,
      discordUrl: "",
    },
    instances: new Map<string, Set<User>>(),
    calls: [] as { route: Route; status: number; at: number }[],
    /** For each route and credential. */
    limit: { calls: 50, periodMs: 1000 },
    /** Answers in place of the API. */
    trouble: undefined as ((route: Route) => Answer | undefined) | undefined,
    /** Who is signed in on Discord's own site. Nobody declines. */
    atSite: undefined as User | undefined,
    redirectUris: [] as string[],
    tokens,
    statuses: (route?: Route) => discord.calls.filter((it) => !route || it.route === route).map((it) => it.status),
    enter(who: User, instance = INSTANCE): User {
      discord.instances.set(instance, (discord.instances.get(instance) ?? new Set()).add(who));
      return who;
    },
    codeFor(who: User, scope = "identify", redirectUri: string | null = null): string {
      const code = randomUUID();
      codes.set(code, { user: who, scope, redirectUri });
      return code;
    },
  };

  function answer(route: Route, path: string, { headers }: IncomingMessage, form: URLSearchParams): Answer {
    const unauthorized: Answer = [401, { message: "401: Unauthorized", code: 0 }];
    if (route === "user") {
      const who = tokens.get(headers.authorization!.replace("Bearer ", ""));
      return who ? [200, who] : unauthorized;
    }
    if (route === "instance") {
      if (headers.authorization !== `Bot ${BOT_TOKEN}`) return unauthorized;
      const id = path.replace(`/api/v10/applications/${CLIENT_ID}/activity-instances/`, "");
      const users = [...(discord.instances.get(id) ?? [])].map((it) => it.id);
      if (users.length === 0) return [404, { message: "404: Not Found", code: 0 }];
      return [200, { application_id: CLIENT_ID, instance_id: id, users }];
    }
    if (headers.authorization !== `Basic ${btoa(`${CLIENT_ID}:${CLIENT_SECRET}`)}`) return unauthorized;
    const isForm = headers["content-type"]?.startsWith("application/x-www-form-urlencoded");
    const grant = isForm && form.get("grant_type") === "authorization_code" && codes.get(form.get("code")!);
    codes.delete(form.get("code")!);
    if (!grant || grant.redirectUri !== form.get("redirect_uri")) return [400, { error: "invalid_grant" }];
    const token = randomUUID();
    tokens.set(token, grant.user);
    return [200, { access_token: token, token_type: "Bearer", expires_in: 604_800, scope: grant.scope }];
  }

  function limited(key: string, work: () => Answer): Answer {
    const now = performance.now();
    if (!(now < (periods.get(key)?.endsAt ?? 0))) periods.set(key, { used: 0, endsAt: now + discord.limit.periodMs });
    const period = periods.get(key)!;
    const seconds = Math.ceil(period.endsAt - now) / 1000;
    const remaining = discord.limit.calls - ++period.used;
    const headers = {
      "x-ratelimit-limit": `${discord.limit.calls}`,
      "x-ratelimit-remaining": `${Math.max(0, remaining)}`,
      "x-ratelimit-reset-after": `${seconds}`,
    };
    const [status, body] = remaining < 0 ? tooFast(seconds) : work();
    return [status, body, headers];
  }

  function authorize(query: URLSearchParams): Answer {
    const uri = query.get("redirect_uri")!;
    const isSound = query.get("client_id") === CLIENT_ID && query.get("response_type") === "code";
    if (!isSound || !discord.redirectUris.includes(uri)) return [400, { message: "Invalid OAuth2 redirect_uri" }];
    const { atSite } = discord;
    const outcome = atSite ? { code: discord.codeFor(atSite, query.get("scope")!, uri) } : { error: "access_denied" };
    return [302, {}, { location: `${uri}?${new URLSearchParams({ ...outcome, state: query.get("state")! })}` }];
  }

  function receive(request: IncomingMessage, form: URLSearchParams): Answer {
    const { pathname: path, searchParams } = new URL(request.url!, "http://discord");
    if (path === "/oauth2/authorize") return authorize(searchParams);
    if (!/^DiscordBot \(\S+, \S+\)/.test(request.headers["user-agent"] ?? "")) return [403, {}];
    const route = ({ "/api/v10/oauth2/token": "token", "/api/v10/users/@me": "user" } as const)[path] ?? "instance";
    const result =
      discord.trouble?.(route) ??
      limited(`${route} ${request.headers.authorization}`, () => answer(route, path, request, form));
    discord.calls.push({ route, status: result[0], at: performance.now() });
    return result;
  }

  const server = createServer(async (request, response) => {
    const form = new URLSearchParams(Buffer.concat(await request.toArray()).toString());
    const [status, body, headers] = receive(request, form);
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  discord.options.discordUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return discord;
}

export function tooFast(seconds: number): Answer {
  const body = { message: "You are being rate limited.", retry_after: seconds, global: false };
  return [429, body, { "retry-after": `${Math.ceil(seconds)}` }];
}
