import { formatAddress } from "../base/address.ts";
import { LockstrideError } from "../base/errors.ts";
import { parseServerUrl } from "../connect/coordinator-url.ts";
import { isRecord } from "../game/field-spec.ts";
import { describe } from "../game/wording.ts";

export const DEFAULT_COORDINATOR_PORT = 7350;
export const DEFAULT_RELAY_PORT = 7351;
export const DEFAULT_RELAY_KILOBYTES_PER_SECOND = 4000;
export const DEFAULT_RELAY_QUOTA_MEGABYTES = 2000;
const MIN_SECRET_LENGTH = 16;
const MAX_RELAYS = 64;

interface CommonOptions {
  /** One number for TCP and UDP. 0 picks a free one. */
  port?: number | undefined;
  /** The local address to listen on; all of them by default. */
  bind?: string | undefined;
  /** How many reverse proxies in front add to X-Forwarded-For; `true` is one. Otherwise the header is ignored. */
  trustProxy?: boolean | number | undefined;
  /** Multiplies every limit that is counted by address, for crowds behind one router and for load tests. */
  limitScale?: number | undefined;
  /** What one end of a relayed connection may send. */
  relayKilobytesPerSecond?: number | undefined;
  /** What one relayed connection may carry in all. */
  relayQuotaMegabytes?: number | undefined;
}

export interface CoordinatorOptions extends CommonOptions {
  /** Where the records of invite codes are kept across a restart. Without it nothing is written. */
  dataDir?: string | undefined;
  login?: "optional" | "required" | undefined;
  /** The URLs of relays to use in place of the built-in one, or `false` for no relay at all. */
  relay?: boolean | string | readonly string[] | undefined;
  /** The secret shared with those relays. */
  relaySecret?: string | undefined;
}

export interface RelayOptions extends CommonOptions {
  /** The secret shared with the coordinator. */
  relaySecret: string;
}

export interface ListenSettings {
  readonly port: number;
  readonly bind: string | undefined;
  readonly trustedProxies: number;
  readonly limitScale: number;
}

export interface RelaySettings extends ListenSettings {
  readonly bytesPerSecond: number;
  readonly quotaBytes: number;
}

export interface CoordinatorSettings extends RelaySettings {
  readonly dataDir: string | undefined;
  readonly relays: "built-in" | { readonly urls: readonly URL[]; readonly secret: string };
}

const COMMON = ["port", "bind", "trustProxy", "limitScale", "relayKilobytesPerSecond", "relayQuotaMegabytes"];

export function checkCoordinatorOptions(options: CoordinatorOptions): CoordinatorSettings {
  const common = checkCommon(options, DEFAULT_COORDINATOR_PORT, ["dataDir", "login", "relay", "relaySecret"]);
  const { login = "optional", relay = true, dataDir } = options;
  if (login === "required") throw invalid('This coordinator has no accounts, so login must be "optional".');
  if (login !== "optional") throw invalid(`login must be "optional", not ${describe(login)}.`);
  if (dataDir !== undefined && (typeof dataDir !== "string" || dataDir === "")) {
    throw invalid(`dataDir must be the path of a folder, not ${describe(dataDir)}.`);
  }
  if (relay === true) return { ...common, dataDir, relays: "built-in" };
  const urls = (relay === false ? [] : [relay].flat()).map((text) => {
    const url = parseServerUrl(text);
    if (!url) throw invalid(`A relay must be a URL such as "http://relay.example.com:7351", not ${describe(text)}.`);
    return url;
  });
  if (urls.length > MAX_RELAYS) throw invalid(`A coordinator takes at most ${MAX_RELAYS} relays.`);
  return { ...common, dataDir, relays: { urls, secret: urls.length > 0 ? checkSecret(options.relaySecret) : "" } };
}

export function checkRelayOptions(options: RelayOptions): RelaySettings & { readonly secret: string } {
  return { ...checkCommon(options, DEFAULT_RELAY_PORT, ["relaySecret"]), secret: checkSecret(options.relaySecret) };
}

/** The URL that reaches a server from its own machine. */
export function localUrl(host: string | undefined, port: number): string {
  return `http://${formatAddress(host === undefined || host === "0.0.0.0" ? "127.0.0.1" : host, port)}`;
}

function checkCommon(options: CommonOptions, defaultPort: number, others: string[]): RelaySettings {
  if (!isRecord(options as unknown)) throw invalid(`The options must be an object, not ${describe(options)}.`);
  const known = [...COMMON, ...others];
  const unknown = Object.entries(options).find(([name, value]) => value !== undefined && !known.includes(name));
  if (unknown) throw invalid(`There is no option ${describe(unknown[0])}. The options are ${known.join(", ")}.`);
  const { bind, trustProxy = false } = options;
  if (bind !== undefined && typeof bind !== "string") throw invalid(`bind must be an address, not ${describe(bind)}.`);
  const { relayKilobytesPerSecond = DEFAULT_RELAY_KILOBYTES_PER_SECOND } = options;
  const { relayQuotaMegabytes = DEFAULT_RELAY_QUOTA_MEGABYTES } = options;
  return {
    port: whole("port", options.port ?? defaultPort, 0, 65_535),
    bind,
    trustedProxies: typeof trustProxy === "boolean" ? Number(trustProxy) : whole("trustProxy", trustProxy, 0, 16),
    limitScale: whole("limitScale", options.limitScale ?? 1, 1, 1_000_000),
    bytesPerSecond: 1000 * whole("relayKilobytesPerSecond", relayKilobytesPerSecond, 10, 1_000_000),
    quotaBytes: 1_000_000 * whole("relayQuotaMegabytes", relayQuotaMegabytes, 1, 1_000_000),
  };
}

function checkSecret(secret: unknown): string {
  if (typeof secret === "string" && secret.length >= MIN_SECRET_LENGTH) return secret;
  throw invalid(
    `A relay on its own and its coordinator need the same relay secret, of at least ${MIN_SECRET_LENGTH} characters. ` +
      "Make one with: openssl rand -hex 32",
  );
}

function whole(name: string, value: number, min: number, max: number): number {
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  throw invalid(`${name} must be a whole number from ${min} to ${max}, not ${describe(value)}.`);
}

function invalid(message: string): LockstrideError {
  return new LockstrideError("invalid-option", message);
}
