import { pow } from "@noble/curves/abstract/modular.js";
import { montgomery } from "@noble/curves/abstract/montgomery.js";

export interface Curve {
  getPublicKey(secretKey: Uint8Array): Uint8Array;
  /** Throws for one of the few keys that give every partner the same secret. */
  getSharedSecret(secretKey: Uint8Array, remoteKey: Uint8Array): Uint8Array;
}

const P = 2n ** 255n - 19n;

/** Noble's ladder, with the prime and the clamping of RFC 7748. Its ready-made `x25519` adds all of Ed25519 to a page. */
const portable: Curve = montgomery({
  P,
  type: "x25519",
  powPminus2: (x) => pow(x, P - 2n, P),
  adjustScalarBytes(bytes) {
    const clamped = bytes.slice();
    clamped[0]! &= 248;
    clamped[31] = (clamped[31]! & 127) | 64;
    return clamped;
  },
});

export let x25519: Curve = portable;

/** For a platform that has a faster one. */
export function useCurve(curve: Curve | undefined): void {
  x25519 = curve ?? portable;
}
