// A pass is an account's token with the coordinator's word that Discord has seen its holder in an Activity. Any
// coordinator of a cluster can check that word without a store, so limits can go by it before any work is done.

import { createHash } from "node:crypto";
import { equalBytes } from "@noble/ciphers/utils.js";
import { keyFor } from "../secret.ts";

export const PASS_LIFE_MS = 7 * 24 * 3_600_000;
const STAND_IN = "discord-";

export interface Pass {
  readonly token: string;
  readonly account: string;
  /** See `activityOf`. */
  readonly activity: string;
  /** Milliseconds since 1970. */
  readonly issuedAt: number;
}

export function issuePass(secret: Uint8Array, { token, account, activity, issuedAt }: Pass): string {
  const claim = [token, account, activity, issuedAt].join(".");
  return `${claim}.${keyFor(secret, "activity pass", claim).toString("base64url")}`;
}

/** Nothing for one that is forged or has expired. */
export function readPass(secret: Uint8Array, text: string, now: number): Pass | undefined {
  const [token = "", account = "", activity, issued] = text.split(".");
  const issuedAt = Number(issued);
  if (!activity || !(now - issuedAt < PASS_LIFE_MS)) return undefined;
  const pass = { token, account, activity, issuedAt };
  return equalBytes(Buffer.from(text), Buffer.from(issuePass(secret, pass))) ? pass : undefined;
}

/** Stands for the Activity whose match has this key, and is short enough for a pass. */
export function activityOf(key: string): string {
  return createHash("sha256").update(key).digest("base64url").slice(0, 22);
}

/**
 * What verified names rest on. Each Activity has its own, so its masters, whoever they come to be, accept the join keys
 * that were made for its passes and no others.
 */
export function verifyingSecret(secret: Uint8Array, activity: string | undefined): Uint8Array {
  return activity === undefined ? secret : keyFor(secret, "activity", activity);
}

/** Takes the place of an IP address: a player's, which Discord's proxy hides, or that of a fleet's match. */
export function standInHost(id: string): string {
  return STAND_IN + id;
}

export function isStandIn(host: string): boolean {
  return host.startsWith(STAND_IN);
}
