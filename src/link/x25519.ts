import { x25519 as portable } from "@noble/curves/ed25519.js";

export interface Curve {
  getPublicKey(secretKey: Uint8Array): Uint8Array;
  /** Throws for one of the few keys that give every partner the same secret. */
  getSharedSecret(secretKey: Uint8Array, remoteKey: Uint8Array): Uint8Array;
}

export let x25519: Curve = portable;

/** For a platform that has a faster one. */
export function useCurve(curve: Curve | undefined): void {
  x25519 = curve ?? portable;
}
