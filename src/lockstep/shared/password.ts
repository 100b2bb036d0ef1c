// A password never travels. The joiner proves it on one link, so that the proof is worthless on any other.

import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";
import type { Link } from "../../link/link.ts";

export function passwordKey(password: string): Uint8Array {
  return hmac(sha256, utf8ToBytes("lockstride password 1"), utf8ToBytes(password.normalize("NFC")));
}

export function passwordProof(key: Uint8Array, link: Link): Uint8Array {
  return hmac(sha256, key, link.handshakeHash);
}
