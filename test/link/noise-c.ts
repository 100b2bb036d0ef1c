// The C implementation of Noise, as an independent peer.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const EVENTS = ["uncaughtException", "unhandledRejection"];

// Its loader adds handlers that would end the test runner's process.
const handlers = EVENTS.map((event) => process.listeners(event));
const wasmBinary = readFileSync(require.resolve("noise-c.wasm/src/noise-c.wasm"));
const noise = await new Promise((resolve) => require("noise-c.wasm")({ wasmBinary }, resolve));
for (const [index, event] of EVENTS.entries()) {
  for (const handler of process.listeners(event)) if (!handlers[index].includes(handler)) process.off(event, handler);
}

export function independentPeer(isInitiator, prologue) {
  const { NOISE_ROLE_INITIATOR, NOISE_ROLE_RESPONDER, NOISE_DH_CURVE25519 } = noise.constants;
  const [secretKey, publicKey] = noise.CreateKeyPair(NOISE_DH_CURVE25519);
  const role = isInitiator ? NOISE_ROLE_INITIATOR : NOISE_ROLE_RESPONDER;
  const handshake = noise.HandshakeState("Noise_XX_25519_ChaChaPoly_SHA256", role);
  handshake.Initialize(prologue, secretKey);
  return { handshake, publicKey };
}
