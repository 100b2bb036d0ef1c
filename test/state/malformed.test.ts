import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { MalformedError } from "../../src/base/errors.ts";
import { checksumState } from "../../src/state/checksum.ts";
import { decodeState, encodeState, MAX_SNAPSHOT_BYTES } from "../../src/state/snapshot.ts";
import { Tag } from "../../src/state/snapshot-format.ts";
import { classes, detailed, sampler, Unit } from "./states.ts";

const good = encodeState([sampler(), detailed()], classes);
const HEADER = [...good.subarray(0, 4)];
const HUGE = [0xff, 0xff, 0xff, 0x1f];
const text = (value: string): number[] => [value.length * 4, ...Buffer.from(value)];

describe("decoding", () => {
  it("refuses every truncation, and bytes past the end", () => {
    for (let length = 0; length < good.length; length++) {
      expect(() => decodeState(good.subarray(0, length), classes)).toThrow(MalformedError);
    }
    expect(() => decodeState(Uint8Array.of(...good, 0), classes)).toThrow(MalformedError);
  });

  it("turns mutated bytes into a refusal or a valid state, and alters no prototype", () => {
    const prototypes = () => [Object, Array, Map, Unit].map((type) => Reflect.ownKeys(type.prototype));
    const before = prototypes();
    const byte = fc.oneof(fc.nat(255), fc.nat(8), fc.constantFrom(...Object.values(Tag)));
    const edit = fc.tuple(fc.integer({ min: HEADER.length, max: good.length - 1 }), byte);
    let accepted = 0;
    fc.assert(
      fc.property(fc.array(edit, { minLength: 1, maxLength: 3 }), (edits) => {
        const bytes = good.slice();
        for (const [at, value] of edits) bytes[at] = value;
        let state: unknown;
        try {
          state = decodeState(bytes, classes);
        } catch (error) {
          return error instanceof MalformedError;
        }
        accepted++;
        return (
          checksumState(decodeState(encodeState(state, classes), classes), classes) === checksumState(state, classes)
        );
      }),
      { seed: 2, numRuns: 4000 },
    );
    expect(accepted).toBeGreaterThan(100);
    expect(prototypes()).toEqual(before);
  });

  it.each<[string, number[]]>([
    ["announces more than it holds", [Tag.buffer, ...HUGE]],
    ["announces more than it holds", [Tag.array, 3, Tag.buffer, 9, Tag.buffer, 9, Tag.buffer, 9]],
    ["ends too early", [Tag.array, ...HUGE]],
    ["ends too early", [Tag.map, ...HUGE]],
    ["ends too early", [Tag.string, 0xfc, 0xff, 0xff, 0x7f]],
    ["above its limit", [Tag.object, 0, 0, ...HUGE]],
    ["leads nowhere", [Tag.reference, 0]],
    ["not in the table", [Tag.string, 1]],
    ["does not start a value", [Tag.hole]],
    ["not hexadecimal", [Tag.bigint, ...text("1 ")]],
    ["a key twice", [Tag.object, 0, 0, 2, ...text("a"), 1, 0, 0]],
    ["out of order", [Tag.object, 0, 0, 2, ...text("a"), ...text("999"), 0, 0]],
    ["out of order", [Tag.object, 0, 3, ...text("Route"), 1, ...text("4000000000"), 0, 0]],
    ["not in the game's classes", [Tag.object, 0, 2, ...text("constructor"), 0]],
    ["without a value", [Tag.map, 1, 0]],
    ["has no buffer", [Tag.view, 2, Tag.view]],
    ["cannot have any", [Tag.detailed, Tag.detailed, Tag.array]],
    ["cannot have any", [Tag.detailed, Tag.object, 0, 6, ...text("Vault"), 0]],
    ["takes the place of another", [Tag.detailed, Tag.array, 0, 1, ...text("every"), 0, 0, 0]],
    ["takes the place of another", [Tag.detailed, Tag.array, 0, 1, ...text("4000000000"), 0, 0, 0]],
    ["takes the place of another", [Tag.detailed, Tag.map, 0, 1, ...text("__proto__"), 0, 0, 0]],
    ["not there has attributes", [Tag.detailed, Tag.set, 0, 0, 0, 1, ...text("a"), 0]],
    ["above its limit", [Tag.detailed, Tag.set, 0, 0, 4, 0]],
    ["not aligned", [Tag.view, 4, Tag.buffer, 3, 1, 2, 0, 0, 0]],
  ])("refuses a snapshot with: %s", (message, body) => {
    const decode = () => decodeState(Uint8Array.of(...HEADER, ...body), classes);
    expect(decode).toThrow(MalformedError);
    expect(decode).toThrow(message);
  });

  it("refuses foreign data, oversized data and a newer format", () => {
    expect(() => decodeState(Buffer.from("{}    "), classes)).toThrow("not a snapshot");
    expect(() => decodeState(new Uint8Array(MAX_SNAPSHOT_BYTES + 1), classes)).toThrow("is above");
    expect(() => decodeState(good.with(3, 3), classes)).toThrow(expect.objectContaining({ code: "incompatible" }));
  });

  it("shares no memory with its input, even a pooled Buffer", () => {
    const input = Buffer.from(good);
    const state = decodeState(input, classes);
    input.fill(0);
    expect(encodeState(state, classes)).toEqual(good);
  });
});
