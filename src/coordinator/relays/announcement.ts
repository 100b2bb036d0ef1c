// What a relay tells its coordinator every 2 s: a POST of JSON to /v1/relays, signed with their shared secret.

import { createHmac } from "node:crypto";
import { isIP } from "node:net";
import { equalBytes } from "@noble/ciphers/utils.js";
import { isWholeNumber } from "../../base/numbers.ts";
import { parseJson } from "../../base/text.ts";
import { parseServerUrl } from "../../connect/coordinator-url.ts";
import { isRecord } from "../../game/field-spec.ts";
import { MAX_RELAY_URL_LENGTH } from "./options.ts";

export const ANNOUNCEMENT_VERSION = 1;
export const ANNOUNCE_EVERY_MS = 2000;
export const MAX_ANNOUNCEMENT_BYTES = 1024;
export const SIGNATURE_HEADER = "lockstride-signature";
/** An announcement from further in the past or the future is refused. */
export const MAX_CLOCK_DIFFERENCE_MS = 30_000;

export interface Load {
  readonly id: number;
  readonly pipes: number;
  readonly maxPipes: number;
  readonly isDraining: boolean;
}

export interface Announcement extends Load {
  /** Milliseconds since 1970. It rises, so a copy of an earlier announcement is known for one. */
  readonly at: number;
  /** Without it, players are sent to `host` and `port`. */
  readonly url: string | undefined;
  /** An IP address. Where the relay leaves it out, the coordinator fills in the one that it sees. */
  readonly host: string | undefined;
  readonly port: number;
}

export function encodeAnnouncement(announcement: Announcement): string {
  return JSON.stringify({ version: ANNOUNCEMENT_VERSION, ...announcement });
}

export function decodeAnnouncement(text: string): Announcement | undefined {
  const value = parseJson(text);
  if (!isRecord(value) || value.version !== ANNOUNCEMENT_VERSION) return undefined;
  const { id, pipes, maxPipes, isDraining, at, url, host, port } = value;
  const isWhole =
    isWholeNumber(id, 0, 0xffff_ffff) &&
    isWholeNumber(pipes) &&
    isWholeNumber(maxPipes, 1) &&
    typeof isDraining === "boolean" &&
    isWholeNumber(at) &&
    (url === undefined || (typeof url === "string" && url.length <= MAX_RELAY_URL_LENGTH && parseServerUrl(url))) &&
    (host === undefined || (typeof host === "string" && isIP(host))) &&
    isWholeNumber(port, 1, 0xffff);
  return isWhole ? { id, pipes, maxPipes, isDraining, at, url, host, port } : undefined;
}

export function signatureOf(text: string, secret: string): string {
  return createHmac("sha256", secret).update("lockstride relay announcement").update(text).digest("hex");
}

export function isSigned(text: string, signature: string, secret: string): boolean {
  return equalBytes(Buffer.from(signature), Buffer.from(signatureOf(text, secret)));
}

/** The interface that a server listens on, unless that is all of them. */
export function specificHost(host: string | undefined): string | undefined {
  return host === "0.0.0.0" || host === "::" ? undefined : host;
}
