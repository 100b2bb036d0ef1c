// How a host learns that a joiner owns an account, without asking the coordinator. docs/internals/coordinator.md draws it.

import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";
import { ByteWriter } from "../base/bytes.ts";

export const JOIN_KEY_LIFE_MS = 5 * 60_000;

/** What a host holds. */
export interface VerificationKey {
  readonly key: Uint8Array;
  /** The coordinator's clock, in milliseconds since 1970. This machine's own date is never read. */
  now(): number;
  /** The id of the account that this machine acts for, once the coordinator has named it. */
  readonly account?: string | undefined;
}

/** What a joiner shows. `time` is the coordinator's, in whole milliseconds since 1970. */
export interface JoinKey {
  /** The account's id. */
  readonly account: string;
  readonly username: string;
  readonly time: number;
  readonly key: Uint8Array;
}

/** `server` is the fingerprint of the host's public key. */
export function verificationKeyOf(secret: Uint8Array, server: string): Uint8Array {
  return sign(secret, ["lockstride padlock 1", server]);
}

/** `identity` is the fingerprint of the joiner's public key. */
export function joinKeyOf(
  verificationKey: Uint8Array,
  { account, username, time }: Omit<JoinKey, "key">,
  identity: string,
): Uint8Array {
  return sign(verificationKey, ["lockstride join key 2", account, username, String(time), identity]);
}

/** Each part goes in with its length, so that no byte can move from one to the next. */
function sign(key: Uint8Array, parts: readonly string[]): Uint8Array {
  const out = new ByteWriter();
  for (const part of parts) out.block(utf8ToBytes(part));
  return hmac(sha256, key, out.finish());
}
