// The library's own X25519, which computes each answer once. Seeded networks make the same keys in test after test, and
// their handshakes would take a sixth of the suite's time.
import { x25519 as own } from "../../src/link/x25519.ts";

function cached(compute) {
  const answers = new Map();
  return (...keys) => {
    const question = keys.join(" ");
    if (!answers.has(question)) answers.set(question, compute(...keys));
    return answers.get(question).slice();
  };
}

export { useCurve } from "../../src/link/x25519.ts";
export const x25519 = {
  getPublicKey: cached((secretKey) => own.getPublicKey(secretKey)),
  getSharedSecret: cached((secretKey, remoteKey) => own.getSharedSecret(secretKey, remoteKey)),
};
