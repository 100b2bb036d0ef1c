import { createPublicKey, diffieHellman, generateKeyPairSync, randomBytes } from "node:crypto";
import { equalBytes } from "@noble/ciphers/utils.js";
import { fingerprintOf } from "../link/keys.ts";
import { rethrowIfMissing } from "../platform/node/failures.ts";
import {
  COORDINATOR_VERSION,
  type CoordinatorMessage,
  identityProof,
  type MachineMessage,
} from "../wire/coordinator.ts";

const NONCE_BYTES = 32;

/** Makes machines prove their keys. Its own key only serves that proof, so each process makes a new one. */
export class KeyVerifier {
  private readonly keys = generateKeyPairSync("x25519");
  private readonly publicKey = Buffer.from(this.keys.publicKey.export({ format: "jwk" }).x!, "base64url");

  challenge(): CoordinatorMessage<"challenge"> {
    return {
      kind: "challenge",
      version: COORDINATOR_VERSION,
      publicKey: this.publicKey,
      nonce: randomBytes(NONCE_BYTES),
    };
  }

  /** The fingerprint that the answer proves, if any. */
  verify(
    nonce: Uint8Array,
    { publicKey, proof }: Pick<MachineMessage<"hello">, "proof" | "publicKey">,
  ): string | undefined {
    try {
      const key = { kty: "OKP", crv: "X25519", x: Buffer.from(publicKey).toString("base64url") };
      const shared = diffieHellman({
        privateKey: this.keys.privateKey,
        publicKey: createPublicKey({ key, format: "jwk" }),
      });
      return equalBytes(proof, identityProof(shared, nonce, publicKey)) ? fingerprintOf(publicKey) : undefined;
    } catch (error) {
      // A key of the wrong length, or one of the few that give every partner the same secret.
      rethrowIfMissing(error);
      return undefined;
    }
  }
}
