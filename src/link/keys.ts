import { x25519 } from "@noble/curves/ed25519.js";
import { blake2b } from "@noble/hashes/blake2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";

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
  return keysFromSecretKey(blake2b(utf8ToBytes(`lockstride identity 1:${secret}`), { dkLen: KEY_BYTES }));
}

/** 32 hex digits that name a public key. */
export function fingerprintOf(publicKey: Uint8Array): string {
  return bytesToHex(blake2b(publicKey, { dkLen: FINGERPRINT_BYTES }));
}
