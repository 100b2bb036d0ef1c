import { invalidOption } from "../../base/errors.ts";
import { parseServerUrl } from "../../connect/coordinator-url.ts";
import { checkWhole, describe } from "../../game/wording.ts";
import { MAX_TURN_URL_LENGTH, MAX_TURN_URLS } from "../../wire/relay-requests.ts";
import { checkSecret } from "../secret.ts";

export const DEFAULT_RELAY_PORT = 7351;
export const DEFAULT_RELAY_KILOBYTES_PER_SECOND = 4000;
export const DEFAULT_RELAY_QUOTA_MEGABYTES = 2000;
export const DEFAULT_RELAY_MAX_PIPES = 20_000;
export const DEFAULT_DRAIN_SECONDS = 25;
export const MAX_RELAY_URL_LENGTH = 300;
/** RFC 7065. A browser throws on any other, and TLS is over TCP alone there. */
const TURN_URL = /^turns?:(?:[a-z0-9.-]+|\[[0-9a-f:]+\])(?::(\d{1,5}))?(?:\?transport=(?:udp|tcp))?$/;

/** What a relay takes, built in or on its own. */
export interface PipeOptions {
  /** Where players reach this relay, if not at its own address and port. They send UDP to the URL's port. */
  relayUrl?: string | undefined;
  /** How many connections it relays at most. Its load is counted as a share of this. */
  relayMaxPipes?: number | undefined;
  /** What one end of a relayed connection may send. */
  relayKilobytesPerSecond?: number | undefined;
  /** What one relayed connection may carry in all. */
  relayQuotaMegabytes?: number | undefined;
}

/** What a coordinator takes. */
export interface RelayingOptions extends PipeOptions {
  /** `false` switches the built-in relay off. */
  relay?: boolean | undefined;
  /** Admits the relays that announce themselves with the same secret. */
  relaySecret?: string | undefined;
  /** The URLs of a coturn for browsers, such as `turn:turn.example.com:3478`. */
  turn?: string | readonly string[] | undefined;
  /** Its `static-auth-secret`. */
  turnSecret?: string | undefined;
}

export interface PipeSettings {
  readonly url: string | undefined;
  readonly maxPipes: number;
  readonly bytesPerSecond: number;
  readonly quotaBytes: number;
}

export interface TurnSettings {
  readonly urls: readonly string[];
  readonly secret: string;
}

export interface RelayingSettings {
  readonly builtIn: PipeSettings | undefined;
  readonly secret: string | undefined;
  readonly turn: TurnSettings | undefined;
}

export const PIPE_OPTIONS = ["relayUrl", "relayMaxPipes", "relayKilobytesPerSecond", "relayQuotaMegabytes"];
export const RELAYING_OPTIONS = [...PIPE_OPTIONS, "relay", "relaySecret", "turn", "turnSecret"];

export function checkRelayingOptions(options: RelayingOptions): RelayingSettings {
  const { relay = true, relaySecret } = options;
  if (typeof relay !== "boolean") {
    const hint = "Relays on their own announce themselves: give them and the coordinator one relaySecret.";
    throw invalidOption(`relay must be true or false, not ${describe(relay)}. ${hint}`);
  }
  const pipes = checkPipeOptions(options);
  return {
    builtIn: relay ? pipes : undefined,
    secret: relaySecret === undefined ? undefined : checkRelaySecret(relaySecret),
    turn: checkTurn(options),
  };
}

export function checkPipeOptions(options: PipeOptions): PipeSettings {
  const { relayUrl, relayMaxPipes = DEFAULT_RELAY_MAX_PIPES } = options;
  const { relayKilobytesPerSecond = DEFAULT_RELAY_KILOBYTES_PER_SECOND } = options;
  const { relayQuotaMegabytes = DEFAULT_RELAY_QUOTA_MEGABYTES } = options;
  const url = parseServerUrl(relayUrl)?.href;
  if (relayUrl !== undefined && (!url || url.length > MAX_RELAY_URL_LENGTH)) {
    throw invalidOption('relayUrl must be a URL such as "https://relay.example.com", with no password or query.');
  }
  return {
    url,
    maxPipes: checkWhole("relayMaxPipes", relayMaxPipes, 1, 1_000_000),
    bytesPerSecond: 1000 * checkWhole("relayKilobytesPerSecond", relayKilobytesPerSecond, 10, 1_000_000),
    quotaBytes: 1_000_000 * checkWhole("relayQuotaMegabytes", relayQuotaMegabytes, 1, 1_000_000),
  };
}

export function checkRelaySecret(secret: unknown): string {
  return checkSecret(secret, "A relay on its own and its coordinator need the same relay secret, of");
}

function checkTurn({ turn = [], turnSecret }: RelayingOptions): TurnSettings | undefined {
  const urls = [turn].flat();
  if (urls.length === 0) {
    if (turnSecret === undefined) return undefined;
    throw invalidOption('A TURN secret was given without a TURN URL, such as "turn:turn.example.com:3478".');
  }
  if (urls.length > MAX_TURN_URLS) throw invalidOption(`Give at most ${MAX_TURN_URLS} TURN URLs.`);
  for (const [index, url] of urls.entries()) {
    const parts = typeof url === "string" && url.length <= MAX_TURN_URL_LENGTH ? TURN_URL.exec(url) : null;
    const port = Number(parts?.[1] ?? 3478);
    if (parts && port >= 1 && port <= 0xffff) continue;
    // It is not quoted, since some programs take a password in this place.
    throw invalidOption(
      `TURN URL number ${index + 1} must look like "turn:turn.example.com:3478" or "turns:turn.example.com:443?transport=tcp".`,
    );
  }
  if (typeof turnSecret === "string" && turnSecret !== "") return { urls, secret: turnSecret };
  throw invalidOption("TURN needs a TURN secret: the static-auth-secret of your coturn.");
}
