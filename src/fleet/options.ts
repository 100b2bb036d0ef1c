import { Webhook } from "standardwebhooks";
import { invalidOption } from "../base/errors.ts";
import { parseCoordinatorUrl, parseServerUrl } from "../connect/coordinator-url.ts";
import { checkListenOptions, type ListenOptions, type ListenSettings } from "../coordinator/options.ts";
import { checkSecret } from "../coordinator/secret.ts";
import { type Rulebook, rulebookOf } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import { checkValues } from "../game/values.ts";
import { DEFAULT_PORT } from "../online/target.ts";
import { checkOptions, text, whole } from "../options/check-options.ts";
import { HOST_CHECKS } from "../options/host-checks.ts";
import type { HostOptions } from "../options/options.ts";
import { type CheckedQueue, checkQueues, DEFAULT_QUEUE, type Queue } from "../options/queues.ts";
import { DEFAULT_RCON_PORT, type ListenAddress, LOOPBACK, splitAddress } from "../server/ports.ts";
import type { MatchResult } from "./result.ts";

/** The links of all matches on a port have 65,536 ids between them. */
export const MAX_MATCHES = 1000;
const MIN_WEBHOOK_SECRET_LENGTH = 32;

/** The options of `host` that every match gets. A queue's own settings win over them. */
const OF_MATCHES = [
  "admit",
  "batched",
  "content",
  "lobby",
  "maxPlayers",
  "maxSpectators",
  "options",
  "pacing",
  "seatHoldMs",
  "sendPeriod",
  "uploadBytesPerSecond",
  "uploadSlots",
  "verifiedOnly",
] as const;

type MatchOptions<G extends AnyGame> = Pick<HostOptions<G>, (typeof OF_MATCHES)[number]>;

/** The flags of `lockstride fleet` in camel case, `onResult`, and some options of `host` for every match. */
export interface FleetOptions<G extends AnyGame> extends ListenOptions, MatchOptions<G> {
  coordinator: string | URL;
  /** The coordinator's option of that name. */
  fleetSecret: string;
  /** By name. Default: one called "default", for two players. */
  queues?: Readonly<Record<string, Queue<G>>> | undefined;
  /** Where players reach this process, such as "https://fleet-1.example.com". Default: where the coordinator sees it. */
  fleetUrl?: string | undefined;
  /** Where running matches, replays and undelivered results are kept. Give this or `ephemeral`. */
  dataDir?: string | undefined;
  /** Writes nothing, so a crash loses the running matches and the results that were not yet delivered. */
  ephemeral?: boolean | undefined;
  /** Is called for each match that ends, until it returns without throwing. After a crash it may get one again. */
  onResult?: ((result: MatchResult<G>) => unknown) | undefined;
  /** Gets each result as a signed POST, until it answers with a status of 2xx. */
  resultsUrl?: string | undefined;
  /** For those signatures: base64, with or without "whsec_" in front. */
  resultsSecret?: string | undefined;
  /** Default 200, and at most 1,000. */
  maxMatches?: number | undefined;
  /** A match that takes more of a core than this, for three seconds, is ended. Default 50. */
  maxCpuPercent?: number | undefined;
  /** A match whose state takes more than this to save is ended. Default 16. */
  maxStateMegabytes?: number | undefined;
  /** A match is ended at this age. Default 1,440. */
  maxMatchMinutes?: number | undefined;
  /** A match is ended when nobody has been connected for this long. Default 60. */
  emptySeconds?: number | undefined;
  /** How long `drain` lets running matches go on. Default 600. */
  drainSeconds?: number | undefined;
  /** Past this size in all, the oldest replays are removed. Default 2,048. */
  replayMegabytes?: number | undefined;
  /** Turns on the console over Source RCON. */
  rconPassword?: string | undefined;
  /** Default 27015. */
  rconPort?: number | undefined;
  /** Default 127.0.0.1. */
  rconBind?: string | undefined;
}

/** For each, its default, its least and its most. */
export const FLEET_LIMITS = {
  maxMatches: [200, 1, MAX_MATCHES],
  maxCpuPercent: [50, 1, 100],
  maxStateMegabytes: [16, 1, 256],
  maxMatchMinutes: [1440, 1, 525_600],
  emptySeconds: [60, 1, 86_400],
  drainSeconds: [600, 0, 86_400],
  replayMegabytes: [2048, 1, 2 ** 30],
} as const;

export interface FleetSettings extends ListenSettings, Readonly<Record<keyof typeof FLEET_LIMITS, number>> {
  readonly game: AnyGame;
  readonly rules: Rulebook;
  readonly coordinator: URL;
  readonly fleetSecret: string;
  readonly fleetUrl: URL | undefined;
  readonly dataDir: string | undefined;
  readonly queues: ReadonlyMap<string, CheckedQueue>;
  readonly ofMatches: MatchOptions<AnyGame>;
  readonly onResult: FleetOptions<AnyGame>["onResult"];
  readonly webhook: { readonly url: URL; readonly signer: Webhook } | undefined;
  readonly rcon: (ListenAddress & { readonly password: string }) | undefined;
}

export function checkFleetOptions(game: AnyGame, options: FleetOptions<AnyGame>): FleetSettings {
  const rules = rulebookOf(game);
  const checkedBelow = (): undefined => undefined;
  const own = {
    ...Object.fromEntries(OF_MATCHES.map((key) => [key, HOST_CHECKS[key]!])),
    ...Object.fromEntries(Object.entries(FLEET_LIMITS).map(([key, [, min, max]]) => [key, whole(min, max)])),
    ...Object.fromEntries(
      ["fleetSecret", "fleetUrl", "queues", "resultsUrl", "resultsSecret", "rconPassword"].map((key) => [
        key,
        checkedBelow,
      ]),
    ),
    coordinator: HOST_CHECKS.coordinator!,
    dataDir: HOST_CHECKS.dataDir!,
    ephemeral: (value: unknown) => (typeof value === "boolean" ? undefined : "true or false"),
    onResult: (value: unknown) => (typeof value === "function" ? undefined : "a function"),
    rconPort: whole(0, 0xffff),
    rconBind: text(1, 300),
  };
  const listening = checkListenOptions(options, DEFAULT_PORT, Object.keys(own));
  checkOptions("startFleet", pick(options, Object.keys(own)), own);
  if (options.coordinator === undefined) throw invalidOption("A fleet needs the option coordinator. Give its URL.");
  checkValues(rules.options, options.options, "The options", "invalid-option");
  const limits = Object.entries(FLEET_LIMITS).map(([key, [fallback]]) => [key, Object(options)[key] ?? fallback]);
  const queues = checkQueues(rules, options.queues ?? { [DEFAULT_QUEUE]: {} }, options.options);
  for (const { rules } of queues.values()) rules.verifiedOnly ||= options.verifiedOnly ?? false;
  return {
    ...listening,
    ...(Object.fromEntries(limits) as Record<keyof typeof FLEET_LIMITS, number>),
    game,
    rules,
    coordinator: parseCoordinatorUrl(options.coordinator),
    fleetSecret: checkSecret(options.fleetSecret, "fleetSecret must have"),
    fleetUrl: fleetUrlOf(options.fleetUrl),
    dataDir: options.dataDir,
    queues,
    ofMatches: pick(options, OF_MATCHES),
    onResult: options.onResult,
    webhook: webhookOf(options),
    rcon: rconOf(options),
  };
}

function pick(options: object, keys: readonly string[]): object {
  return Object.fromEntries(
    Object.entries(options).filter(([key, value]) => keys.includes(key) && value !== undefined),
  );
}

function fleetUrlOf(given: unknown): URL | undefined {
  const url = parseServerUrl(given);
  if (given === undefined || url?.pathname === "/") return url;
  throw invalidOption('fleetUrl must be a URL without a path, such as "https://fleet-1.example.com:7341".');
}

/** Neither is quoted in a refusal, since a URL may hold a secret too. */
function webhookOf({ resultsUrl, resultsSecret }: FleetOptions<AnyGame>): FleetSettings["webhook"] {
  if (resultsUrl === undefined && resultsSecret === undefined) return undefined;
  if (resultsUrl === undefined) {
    throw invalidOption("With a resultsSecret, resultsUrl must be given too. To send no results, leave out both.");
  }
  const url = URL.canParse(String(resultsUrl)) ? new URL(resultsUrl) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw invalidOption('resultsUrl must be a URL without a password, such as "https://example.com/results".');
  }
  const key = typeof resultsSecret === "string" ? resultsSecret.trim().replace(/^whsec_/, "") : "";
  if (key.length < MIN_WEBHOOK_SECRET_LENGTH || Buffer.from(key, "base64").toString("base64") !== key) {
    const fix = "Make one with: openssl rand -base64 32";
    throw invalidOption(
      `resultsUrl needs a resultsSecret of at least ${MIN_WEBHOOK_SECRET_LENGTH} characters of base64. ${fix}`,
    );
  }
  return { url, signer: new Webhook(key) };
}

function rconOf({ rconBind, rconPort, rconPassword }: FleetOptions<AnyGame>): FleetSettings["rcon"] {
  if (rconPassword === undefined && rconBind === undefined && rconPort === undefined) return undefined;
  if (text(1, 1000)(rconPassword)) throw invalidOption("RCON needs an rconPassword of 1 to 1000 characters.");
  const { bind = LOOPBACK, port = DEFAULT_RCON_PORT } = splitAddress(rconBind, rconPort);
  return { bind, port, password: rconPassword! };
}
