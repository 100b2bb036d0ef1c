import { formatAddress } from "../base/address.ts";
import { invalidOption } from "../base/errors.ts";
import { isRecord } from "../game/field-spec.ts";
import { checkWhole, describe } from "../game/wording.ts";
import { LOG_FORMATS, type LogFormat } from "../platform/node/log.ts";
import { checkLoginOptions, LOGIN_OPTIONS, type LoginOptions, type LoginSettings } from "./accounts/login-options.ts";
import { checkDiscordOptions, DISCORD_OPTIONS, type DiscordOptions, type DiscordSettings } from "./discord/options.ts";
import {
  checkRelayingOptions,
  RELAYING_OPTIONS,
  type RelayingOptions,
  type RelayingSettings,
} from "./relays/options.ts";
import { checkSecret } from "./secret.ts";

export const DEFAULT_COORDINATOR_PORT = 7350;

/** What a coordinator and a relay both take. */
export interface ListenOptions {
  /** One number for TCP and UDP. 0 picks a free one. */
  port?: number | undefined;
  /** The local address to listen on; all of them by default. */
  bind?: string | undefined;
  /** How many reverse proxies in front add to X-Forwarded-For; `true` is one. Otherwise the header is ignored. */
  trustProxy?: boolean | number | undefined;
  /** Multiplies every limit that is counted by address, for crowds behind one router and for load tests. */
  limitScale?: number | undefined;
  /** Logs to the standard output, in lines for people or as JSON. Without it, only warnings are printed. */
  logFormat?: "text" | "json" | undefined;
  /** Serves `/metrics` on this TCP port. Without it, the main one does, to this machine alone. */
  metricsPort?: number | undefined;
}

/** The flags of `lockstride coordinator`, in camel case. */
export interface CoordinatorOptions extends ListenOptions, LoginOptions, DiscordOptions, RelayingOptions {
  /** Where accounts, the secret and the records of invite codes are kept. Without it nothing is written. */
  dataDir?: string | undefined;
  /** Whether publishing a game and reading the list need an account. Default: `"required"`. */
  login?: "optional" | "required" | undefined;
  /** What verified names rest on, the same throughout a cluster. Default: one kept in `dataDir`, else a new one. */
  secret?: string | undefined;
  /** The URL of a Redis or Valkey, through which several coordinators act as one. */
  redis?: string | undefined;
  /** The URL of a PostgreSQL database for the accounts, in place of SQLite. */
  database?: string | undefined;
  /** What fleets must know to announce themselves. With it, every match of `findMatch` and `joinOrHost` runs on a fleet. */
  fleetSecret?: string | undefined;
  /** A publisher's Web API key. With `steamAppId`, it switches signing in with Steam on. */
  steamApiKey?: string | undefined;
  /** The game's id on Steam, or several, since a demo and a playtest each have their own. */
  steamAppId?: number | readonly number[] | undefined;
  /** The origin of Steam's Web API, to put a stand-in there. */
  steamUrl?: string | undefined;
}

export interface ListenSettings {
  readonly port: number;
  readonly bind: string | undefined;
  readonly trustedProxies: number;
  readonly limitScale: number;
  readonly logFormat?: LogFormat | undefined;
  readonly metricsPort?: number | undefined;
}

export interface SteamSettings {
  readonly apiKey: string;
  readonly appIds: readonly number[];
  /** The Web API's origin. Default: Steam's own, for publishers. */
  readonly url?: string | undefined;
}

export interface CoordinatorSettings extends ListenSettings, LoginSettings {
  readonly dataDir: string | undefined;
  readonly login: "optional" | "required";
  readonly secret: string | undefined;
  readonly redis: string | undefined;
  readonly database: string | undefined;
  readonly fleetSecret: string | undefined;
  readonly steam: SteamSettings | undefined;
  readonly discord: DiscordSettings | undefined;
  readonly relaying: RelayingSettings;
}

const COMMON = ["port", "bind", "trustProxy", "limitScale", "logFormat", "metricsPort"];
const OF_COORDINATORS = [
  "dataDir",
  "login",
  "secret",
  "redis",
  "database",
  "fleetSecret",
  "steamApiKey",
  "steamAppId",
  "steamUrl",
];

export function checkCoordinatorOptions(options: CoordinatorOptions): CoordinatorSettings {
  const common = checkListenOptions(options, DEFAULT_COORDINATOR_PORT, [
    ...OF_COORDINATORS,
    ...LOGIN_OPTIONS,
    ...DISCORD_OPTIONS,
    ...RELAYING_OPTIONS,
  ]);
  const { login = "required", dataDir, secret } = options;
  if (login !== "optional" && login !== "required") {
    throw invalidOption(`login must be "required" or "optional", not ${describe(login)}.`);
  }
  if (dataDir !== undefined && (typeof dataDir !== "string" || dataDir === "")) {
    throw invalidOption(`dataDir must be the path of a folder, not ${describe(dataDir)}.`);
  }
  if (secret !== undefined) checkSecret(secret, "secret must have");
  const relaying = checkRelayingOptions(options);
  return {
    ...common,
    dataDir,
    login,
    secret,
    redis: checkUrl("redis", options.redis, ["redis:", "rediss:"], "redis://localhost:6379"),
    database: checkUrl(
      "database",
      options.database,
      ["postgres:", "postgresql:"],
      "postgres://user@localhost/accounts",
    ),
    fleetSecret:
      options.fleetSecret === undefined ? undefined : checkSecret(options.fleetSecret, "fleetSecret must have"),
    steam: checkSteam(options),
    ...checkLoginOptions(options),
    discord: checkDiscordOptions(options, Boolean(relaying.builtIn || relaying.secret || options.redis)),
    relaying,
  };
}

/** Such a URL may hold a password, so a refusal does not repeat it. */
function checkUrl(name: string, url: unknown, protocols: string[], example: string): string | undefined {
  if (url === undefined) return undefined;
  if (typeof url === "string" && protocols.some((protocol) => url.startsWith(`${protocol}//`))) return url;
  throw invalidOption(`${name} must be a URL such as "${example}".`);
}

/** A ticket may cost a call to Steam for each. */
const MAX_STEAM_APPS = 8;

function checkSteam({ steamApiKey: apiKey, steamAppId, steamUrl }: CoordinatorOptions): SteamSettings | undefined {
  if (apiKey === undefined && steamAppId === undefined && steamUrl === undefined) return undefined;
  if (typeof apiKey !== "string" || apiKey === "" || steamAppId === undefined) {
    throw invalidOption("Steam needs both steamApiKey and steamAppId.");
  }
  const url = checkUrl("steamUrl", steamUrl, ["http:", "https:"], "http://localhost:8000");
  const appIds = [steamAppId].flat().map((id) => checkWhole("steamAppId", id, 1, 0xffff_ffff));
  if (appIds.length === 0 || appIds.length > MAX_STEAM_APPS) {
    throw invalidOption(`steamAppId must have 1 to ${MAX_STEAM_APPS} ids.`);
  }
  return { apiKey, appIds, url };
}

/** The URL that reaches a server from its own machine. */
export function localUrl(host: string | undefined, port: number): string {
  return `http://${formatAddress(host === undefined || host === "0.0.0.0" ? "127.0.0.1" : host, port)}`;
}

export function checkListenOptions(options: ListenOptions, defaultPort: number, others: string[]): ListenSettings {
  if (!isRecord(options as unknown)) throw invalidOption(`The options must be an object, not ${describe(options)}.`);
  const known = [...COMMON, ...others];
  const unknown = Object.entries(options).find(([name, value]) => value !== undefined && !known.includes(name));
  if (unknown) throw invalidOption(`There is no option ${describe(unknown[0])}. The options are ${known.join(", ")}.`);
  const { bind, trustProxy = false, logFormat, metricsPort } = options;
  if (logFormat !== undefined && !LOG_FORMATS.includes(logFormat)) {
    throw invalidOption(`logFormat must be "text" or "json", not ${describe(logFormat)}.`);
  }
  if (bind !== undefined && typeof bind !== "string")
    throw invalidOption(`bind must be an address, not ${describe(bind)}.`);
  return {
    port: checkWhole("port", options.port ?? defaultPort, 0, 65_535),
    bind,
    trustedProxies: typeof trustProxy === "boolean" ? Number(trustProxy) : checkWhole("trustProxy", trustProxy, 0, 16),
    limitScale: checkWhole("limitScale", options.limitScale ?? 1, 1, 1_000_000),
    logFormat,
    metricsPort: metricsPort === undefined ? undefined : checkWhole("metricsPort", metricsPort, 0, 65_535),
  };
}
