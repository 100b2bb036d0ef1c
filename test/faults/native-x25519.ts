// Stands in for @noble's X25519 in the runner's bundle. It gives the same bytes, many times faster.

import { createPrivateKey, createPublicKey, diffieHellman, type KeyObject } from "node:crypto";

const CURVE = { kty: "OKP", crv: "X25519" };
const privateKeys = new WeakMap<Uint8Array, KeyObject>();

const toText = (bytes: Uint8Array) => Buffer.from(bytes).toString("base64url");

function privateKeyOf(secretKey: Uint8Array): KeyObject {
  // Node wants a public key beside it, but works that out for itself.
  const key =
    privateKeys.get(secretKey) ?? createPrivateKey({ format: "jwk", key: { ...CURVE, d: toText(secretKey), x: "" } });
  privateKeys.set(secretKey, key);
  return key;
}

export const x25519 = {
  getPublicKey(secretKey: Uint8Array): Uint8Array {
    return new Uint8Array(Buffer.from(privateKeyOf(secretKey).export({ format: "jwk" }).x!, "base64url"));
  },
  getSharedSecret(secretKey: Uint8Array, remoteKey: Uint8Array): Uint8Array {
    const publicKey = createPublicKey({ format: "jwk", key: { ...CURVE, x: toText(remoteKey) } });
    return new Uint8Array(diffieHellman({ privateKey: privateKeyOf(secretKey), publicKey }));
  },
};
