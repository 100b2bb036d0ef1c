import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { x25519 } from "./x25519.ts";

export const KEY_BYTES = 32;
const FINGERPRINT_BYTES = 16;

export interface KeyPair {
  publicKey: Uint8Array;
  secretKey: Uint8Array;
}

export function keysFromSecretKey(secretKey: Uint8Array): KeyPair {
  return { publicKey: x25519.getPublicKey(secretKey), secretKey };
}

/** The same secret always gives the same keys. It is not stretched, so it should be random rather than a password. */
export function keysFromIdentity(secret: string): KeyPair {
  return keysFromSecretKey(sha256(utf8ToBytes(`lockstride identity 1:${secret}`)));
}

/** 32 hex digits that name a public key. */
export function fingerprintOf(publicKey: Uint8Array): string {
  return bytesToHex(sha256(publicKey).subarray(0, FINGERPRINT_BYTES));
}
