import { deflateRawSync, inflateRawSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { ByteReader, ByteWriter } from "../../src/base/bytes.ts";
import { MalformedError } from "../../src/base/errors.ts";
import { Compressor, compress, decompress } from "../../src/state/compress.ts";
import { hashString } from "../../src/state/hash.ts";

const data = (length: number, alphabet: number): Uint8Array =>
  new Uint8Array(length).map((_, i) => hashString("byte", i) % alphabet);
const equal = (a: Uint8Array, b: Uint8Array): boolean => Buffer.compare(a, b) === 0;
const framed = (length: number, block: Uint8Array) => new ByteWriter().u8(1).varint(length).block(block).finish();

describe("compression", () => {
  it.each([0, 1, 100, 65_535, 65_536, 65_537, 200_000])("restores %i bytes", (length) => {
    for (const alphabet of [1, 7, 256]) {
      const bytes = data(length, alphabet);
      const packed = compress(bytes);
      expect(equal(decompress(packed, length), bytes)).toBe(true);
      expect(packed.length).toBeLessThan(length * (alphabet === 256 ? 1 : 0.6) + 32);
    }
  });

  it("writes and reads standard DEFLATE", () => {
    const bytes = data(5000, 7);
    const reader = new ByteReader(compress(bytes));
    expect([reader.u8(), reader.varint()]).toEqual([1, 5000]);
    expect(equal(inflateRawSync(reader.block()), bytes)).toBe(true);
    expect(equal(decompress(framed(5000, deflateRawSync(bytes))), bytes)).toBe(true);
  });

  it("gives the same bytes in steps", () => {
    const bytes = data(150_000, 7);
    const compressor = new Compressor(bytes);
    expect([compressor.step(), compressor.step()]).toEqual([undefined, undefined]);
    expect(equal(compressor.step()!, compress(bytes))).toBe(true);
  });

  it("refuses more than the limit, a lying length and a bomb", () => {
    const block = deflateRawSync(new Uint8Array(1000));
    expect(() => decompress(framed(1000, block), 999)).toThrow("above its limit of 999");
    expect(() => decompress(framed(2 ** 28, block))).toThrow("above its limit");
    expect(() => decompress(framed(1001, block))).toThrow("shorter than announced");
    expect(() => decompress(framed(999, block))).toThrow("longer than announced");
    expect(() => decompress(framed(65_536, deflateRawSync(new Uint8Array(30_000_000))))).toThrow("longer than");
  });

  const packed = compress(data(600, 7));

  it("refuses every truncation, and bytes past the end", () => {
    for (let length = 0; length < packed.length; length++) {
      expect(() => decompress(packed.subarray(0, length))).toThrow(MalformedError);
    }
    expect(() => decompress(Uint8Array.of(...packed, 0))).toThrow(MalformedError);
  });

  it("turns mutated bytes into a refusal or output within the limit", () => {
    fc.assert(
      fc.property(fc.nat(packed.length - 1), fc.nat(255), (at, value) => {
        try {
          return decompress(packed.with(at, value), 1000).length <= 1000;
        } catch (error) {
          return error instanceof MalformedError;
        }
      }),
      { seed: 5, numRuns: 1500 },
    );
  });
});
