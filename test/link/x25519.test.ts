import fc from "fast-check";
import { expect, it } from "vitest";
import { useCurve, x25519 } from "../../src/link/x25519.ts";
import { nodeCurve } from "../../src/platform/node/curve.ts";

useCurve(undefined);
const openSsl = nodeCurve()!;
const bytes = fc.uint8Array({ minLength: 32, maxLength: 32 });
const littleEndian = (value: bigint) =>
  Uint8Array.from(Buffer.from(value.toString(16).padStart(64, "0"), "hex").reverse());
const P = 2n ** 255n - 19n;

function outcome(compute: () => Uint8Array) {
  try {
    return compute();
  } catch {
    return "refused";
  }
}

it("gives OpenSSL's keys and secrets, also for points off the curve and unreduced ones", () => {
  const extremes = [0, 255].map((byte) => new Uint8Array(32).fill(byte));
  const edges = [0n, 1n, 2n, P - 1n, P, P + 1n, P + 2n, 2n ** 255n, 2n ** 256n - 1n].map(littleEndian);
  const examples = extremes.flatMap((secret) => edges.map((point): [Uint8Array, Uint8Array] => [secret, point]));
  const property = fc.property(bytes, bytes, (secret, point) => {
    const kept = secret.slice();
    expect(x25519.getPublicKey(secret)).toEqual(openSsl.getPublicKey(secret));
    expect(outcome(() => x25519.getSharedSecret(secret, point))).toEqual(
      outcome(() => openSsl.getSharedSecret(secret, point)),
    );
    expect(secret).toEqual(kept);
  });
  fc.assert(property, { seed: 7748, numRuns: 40, examples });
});
