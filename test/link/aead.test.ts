import fc from "fast-check";
import { expect, test } from "vitest";
import { portableAead } from "../../src/link/cipher.ts";
import { loadAead } from "../../src/platform/node/aead.ts";
import { MAX_DATAGRAM_BYTES, SEALED_HEADER_BYTES, SEALED_OVERHEAD_BYTES } from "../../src/wire/datagrams.ts";

const bytes = (length) => fc.uint8Array({ minLength: length, maxLength: length });
const plaintexts = fc.uint8Array({ maxLength: MAX_DATAGRAM_BYTES - SEALED_OVERHEAD_BYTES, size: "max" });

test("Node's cipher gives the portable one's bytes, and refuses a datagram with any bit changed", async () => {
  const fast = await loadAead();
  const property = fc.property(
    bytes(32),
    bytes(12),
    bytes(SEALED_HEADER_BYTES),
    plaintexts,
    fc.nat(),
    (key, nonce, header, plaintext, bit) => {
      const [datagram, expected] = [fast, portableAead].map((aead) => {
        const sealed = new Uint8Array(plaintext.length + SEALED_OVERHEAD_BYTES);
        sealed.set(header);
        aead.seal(key, nonce, plaintext, sealed);
        return sealed;
      });
      expect(datagram).toEqual(expected);
      const opened = fast.open(key, nonce, datagram);
      datagram[(bit >> 3) % datagram.length] ^= 1 << (bit & 7);
      expect([fast.open(key, nonce, datagram), portableAead.open(key, nonce, datagram)]).toEqual([
        undefined,
        undefined,
      ]);
      expect(opened).toEqual(plaintext);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});
