// An invite code is the end of a chain of hashes: owner's secret > successors' secret > code. Showing an
// earlier link proves the right to a code, so neither a host nor the coordinator has to store anything.

import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";
import type { KeyPair } from "../link/keys.ts";

export const SECRET_BYTES = 32;

/** Crockford's base 32. Twelve of them are 60 bits. */
const ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const CODE_LENGTH = 12;
const MAX_INVITE_LENGTH = 2048;
/** What people type for a character that they saw, from Latin, Cyrillic and Greek keyboards, and what was meant. */
const LOOK_ALIKES = "OILU|АВЕКМНОРСТУХІΑΒΕΖΗΙΚΜΝΟΡΤΥΧ";
const MEANT = "011V1ABEKMH0PCTYX1ABEZH1KMN0PTYX";
const SEPARATORS = /[\s\p{Dash}\p{Default_Ignorable_Code_Point}_ー]/gu;

/** A dedicated server's, whose code lasts: the same key and game always give the same one. A player's is random. */
export function ownerSecretOf(keys: KeyPair, gameName: string): Uint8Array {
  return derive(keys.secretKey, `owner of ${gameName}`);
}

/** Given to a match's players, so that one of them can keep the code after a takeover. */
export function successorSecretOf(owner: Uint8Array): Uint8Array {
  return derive(owner, "heir");
}

/** As `XXXX-XXXX-XXXX`. */
export function inviteCodeOf(successor: Uint8Array): string {
  return codeFrom(derive(successor, "code").subarray(0, CODE_LENGTH));
}

/** A character for each byte, in groups of four. */
export function codeFrom(bytes: Uint8Array): string {
  return grouped(Array.from(bytes, (byte) => ALPHABET[byte % 32]!));
}

/** Reads a code as a person typed it, or a join link. The code comes back as `inviteCodeOf` spells it. */
export function parseInvite(text: string): { code: string; coordinator?: string } | undefined {
  if (typeof text !== "string" || text.length > MAX_INVITE_LENGTH) return undefined;
  const code = parseCode(text);
  if (code) return { code };
  try {
    const link = new URL(text.trim());
    const fragment = new URLSearchParams(link.hash.replace(/^#([^?=]*\?)?/, ""));
    const named = parseCode(link.searchParams.get("join") ?? fragment.get("join") ?? "");
    if (named) return { code: named };
    const [, prefix, last = ""] = /^(.*)\/join\/([^/]+)\/?$/.exec(link.pathname) ?? [];
    const inPath = /^https?:$/.test(link.protocol) && parseCode(decodeURIComponent(last));
    return inPath ? { code: inPath, coordinator: link.origin + prefix } : undefined;
  } catch {
    return undefined;
  }
}

export function parseCode(text: string, length = CODE_LENGTH): string | undefined {
  const typed = [...text.normalize("NFKC").replace(SEPARATORS, "").toUpperCase()];
  const meant = typed.map((character) => MEANT[LOOK_ALIKES.indexOf(character)] ?? character);
  const isCode = meant.length === length && meant.every((character) => ALPHABET.includes(character));
  return isCode ? grouped(meant) : undefined;
}

function grouped(characters: string[]): string {
  return characters.join("").replace(/(.{4})(?=.)/g, "$1-");
}

function derive(key: Uint8Array, purpose: string): Uint8Array {
  return hmac(sha256, key, utf8ToBytes(`lockstride invite 1:${purpose}`));
}
