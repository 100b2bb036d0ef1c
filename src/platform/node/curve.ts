// OpenSSL's X25519. It gives the same bytes as the portable one many times faster, so a handshake holds up no tick.

import { createPrivateKey, createPublicKey, diffieHellman, type KeyObject } from "node:crypto";
import type { Curve } from "../../link/x25519.ts";

const CURVE = { kty: "OKP", crv: "X25519" };
const PKCS8_HEAD = Buffer.from("302e020100300506032b656e04220420", "hex");
/** From RFC 7748, section 6.1. */
const SAMPLE = {
  secretKey: "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a",
  remoteKey: "de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f",
  publicKey: "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a",
  shared: "4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742",
};
const privateKeys = new WeakMap<Uint8Array, KeyObject>();

const toText = (bytes: Uint8Array): string => Buffer.from(bytes).toString("base64url");

function importKey(secretKey: Uint8Array): KeyObject {
  // Node 20 reads DER slowly, and takes a JWK without its public half. Current ones insist on that half.
  if (process.versions.node.startsWith("20.")) {
    return createPrivateKey({ format: "jwk", key: { ...CURVE, d: toText(secretKey), x: "" } });
  }
  return createPrivateKey({ format: "der", type: "pkcs8", key: Buffer.concat([PKCS8_HEAD, secretKey]) });
}

function privateKeyOf(secretKey: Uint8Array): KeyObject {
  const key = privateKeys.get(secretKey) ?? importKey(secretKey);
  privateKeys.set(secretKey, key);
  return key;
}

const openSsl: Curve = {
  getPublicKey(secretKey: Uint8Array): Uint8Array {
    return new Uint8Array(Buffer.from(privateKeyOf(secretKey).export({ format: "jwk" }).x!, "base64url"));
  },
  getSharedSecret(secretKey: Uint8Array, remoteKey: Uint8Array): Uint8Array {
    const publicKey = createPublicKey({ format: "jwk", key: { ...CURVE, x: toText(remoteKey) } });
    return new Uint8Array(diffieHellman({ privateKey: privateKeyOf(secretKey), publicKey }));
  },
};

/** Nothing on a runtime that only resembles Node, and lacks a part of this. */
export function nodeCurve(): Curve | undefined {
  const secretKey = Buffer.from(SAMPLE.secretKey, "hex");
  try {
    const shared = openSsl.getSharedSecret(secretKey, Buffer.from(SAMPLE.remoteKey, "hex"));
    const answers = Buffer.concat([openSsl.getPublicKey(secretKey), shared]).toString("hex");
    return answers === SAMPLE.publicKey + SAMPLE.shared ? openSsl : undefined;
  } catch {
    return undefined;
  }
}
