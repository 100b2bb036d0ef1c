import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { MalformedError } from "../../src/base/errors.ts";
import { Code, decodeDatagram, encodeDatagram, encodeFinish, LINK_VERSION } from "../../src/wire/datagrams.ts";
import { decodeFrames, encodeFrames, type Frames } from "../../src/wire/frames.ts";

const RUNS = { seed: 1, numRuns: 300 };
const bytes = (minLength: number, maxLength = minLength) => fc.uint8Array({ minLength, maxLength });
const u32 = fc.integer({ min: 0, max: 2 ** 32 - 1 });
const dial = { linkId: fc.nat(0xffff), token: u32 };
const cookie = fc.record({ issuedStamp: u32, mac: bytes(16) });

const handshakeDatagram = fc.oneof(
  fc.record({ code: fc.constant(Code.hello), ...dial, version: fc.nat(255), stamp: u32, hint: u32 }),
  fc.record({ code: fc.constant(Code.wrongVersion), ...dial, version: fc.nat(255) }),
  fc.record({ code: fc.constant(Code.cookie), ...dial, stamp: u32, cookie }),
  fc.record({
    code: fc.constant(Code.open),
    ...dial,
    stamp: u32,
    hint: u32,
    heldMs: fc.nat(0xffff),
    cookie,
    noise: bytes(32),
  }),
  fc.record({ code: fc.constant(Code.accept), ...dial, noise: bytes(98) }),
);

const anyFrames = fc
  .record(
    {
      ack: fc.record({ highestLow: fc.nat(0xffff), delayMs: fc.nat(1000), loss: fc.nat(255), bitmap: bytes(0, 32) }),
      ping: fc.constant(true),
      close: fc.constant(true),
      challenge: bytes(8),
      answer: bytes(8),
      fragment: fc.record({ stream: fc.nat(2), offset: fc.integer({ min: 0, max: 2 ** 50 }), bytes: bytes(1, 200) }),
      packet: bytes(0, 200),
    },
    { requiredKeys: [] },
  )
  .filter((frames) => Object.keys(frames).length > 0);

function framesOrNothing(input: Uint8Array): Frames | undefined {
  try {
    return decodeFrames(input);
  } catch (error) {
    if (error instanceof MalformedError) return undefined;
    throw error;
  }
}

describe("datagrams", () => {
  it("decode to what was encoded, and to nothing at every truncation", () => {
    const property = fc.property(handshakeDatagram, (datagram) => {
      const encoded = encodeDatagram(datagram);
      expect(decodeDatagram(encoded)).toEqual(datagram);
      expect([...encoded.keys()].filter((length) => decodeDatagram(encoded.subarray(0, length)))).toEqual([]);
      const mayBeLonger = datagram.code === Code.hello && datagram.version !== LINK_VERSION;
      expect(decodeDatagram(Uint8Array.of(...encoded, 0)) !== undefined).toBe(mayBeLonger);
    });
    fc.assert(property, RUNS);
  });

  it("need a whole header and tag when sealed", () => {
    const sealed = Uint8Array.of(Code.frames, 1, 2, 3, 4, ...new Uint8Array(16));
    const decoded = { code: Code.frames, linkId: 0x201, counterLow: 0x403, bytes: sealed };
    const finish = encodeFinish(new Uint8Array(64), sealed);
    expect(decodeDatagram(sealed)).toEqual(decoded);
    expect(decodeDatagram(finish)).toMatchObject({ sealed: decoded });
    for (const whole of [sealed, finish]) {
      expect([...whole.keys()].filter((length) => decodeDatagram(whole.subarray(0, length)))).toEqual([]);
    }
  });

  it("never throw, whatever the code and length", () => {
    const property = fc.property(fc.integer({ min: 0x3f, max: 0x48 }), bytes(120), (code, rest) => {
      const input = Uint8Array.of(code, ...rest);
      return [...input.keys()].every((length) => (decodeDatagram(input.subarray(0, length))?.code ?? code) === code);
    });
    fc.assert(property, RUNS);
  });
});

describe("frames", () => {
  it("decode to what was encoded; a truncation is refused unless it only shortens the last field", () => {
    const property = fc.property(anyFrames, (frames) => {
      const encoded = encodeFrames(frames);
      expect(decodeFrames(encoded)).toEqual(frames);
      const openEnded = frames.packet?.length ?? (frames.fragment ? frames.fragment.bytes.length - 1 : 0);
      return [...encoded.keys()].every(
        (length) =>
          (framesOrNothing(encoded.subarray(0, length)) !== undefined) === length >= encoded.length - openEnded,
      );
    });
    fc.assert(property, RUNS);
  });

  it("are refused as malformed, or else survive another round", () => {
    const property = fc.property(bytes(0, 80), (input) => {
      const frames = framesOrNothing(input);
      if (frames) expect(decodeFrames(encodeFrames(frames))).toEqual(frames);
    });
    fc.assert(property, { ...RUNS, numRuns: 3000 });
  });
});
