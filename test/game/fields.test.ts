import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { MalformedError } from "../../src/base/errors.ts";
import { type Field, type Shape, t } from "../../src/game/fields.ts";
import { checkValues, defaultValues, withDefaults } from "../../src/game/values.ts";
import { BitWriter } from "../../src/wire/bits.ts";
import { decodeValues, encodeValues } from "../../src/wire/fields.ts";

const MAX = Number.MAX_SAFE_INTEGER;
const check = (shape: Shape, input: unknown) => checkValues(shape, input, "The test", "invalid-command");

const lengths = fc.constantFrom(0, 1, 15, 16, 1_000_000);
const bounds = fc.oneof(fc.integer({ min: -300, max: 300 }), fc.maxSafeInteger(), fc.constantFrom(-MAX, 0, MAX));
const { shape: shapes } = fc.letrec<{ field: Field; shape: Shape }>((tie) => ({
  shape: fc.dictionary(fc.constantFrom("a", "b", "7", "toString"), tie("field")),
  field: fc.oneof(
    { maxDepth: 3 },
    fc.tuple(bounds, bounds).map(([a, b]) => t.int(Math.min(a, b), Math.max(a, b))),
    fc.constantFrom<Field>(t.float(), t.bool(), t.owned(), t.enum(["x"]), t.enum(["x", 0, 1.5]), t.int(3, 3)),
    lengths.chain((max) => fc.constantFrom<Field>(t.string(max), t.bytes(max), t.list(t.entity(), max))),
    fc.tuple(tie("field"), lengths).map(([element, max]) => t.list(element, max)),
    tie("shape").map(t.object),
    tie("field").map(t.optional),
  ),
}));

function valuesOf(field: Field): fc.Arbitrary<unknown> {
  const maxLength = "maxLength" in field ? Math.min(field.maxLength, 8) : 0;
  switch (field.kind) {
    case "int":
      return fc.bigInt(BigInt(field.min), BigInt(field.max)).map(Number);
    case "float":
      return fc.double({ noNaN: true, noDefaultInfinity: true });
    case "bool":
      return fc.boolean();
    case "string":
      return fc.string({ maxLength, unit: fc.constantFrom("a", "\0", "\x7f", "\x80", "\ud800", "\uffff") });
    case "bytes":
      return fc.uint8Array({ maxLength });
    case "enum":
      return fc.constantFrom(...field.values);
    case "list": {
      const list = fc.array(valuesOf(field.element as Field), { maxLength });
      const rising = (items: unknown[]) => items.toSorted((a, b) => (typeof a === "number" ? a - (b as number) : 0));
      return fc.oneof(list, list.map(rising));
    }
    case "object":
      return fc.record(Object.fromEntries(Object.entries(field.shape).map(([k, f]) => [k, valuesOf(f as Field)])));
    case "optional":
      return fc.option(valuesOf(field.inner as Field), { nil: undefined });
    default:
      return fc.oneof(fc.nat(20), fc.integer({ min: 5000, max: 5040 }), fc.maxSafeNat(), fc.constant(MAX));
  }
}
const samples = shapes.chain((shape) =>
  valuesOf(t.object(shape)).map((input) => ({ shape, values: check(shape, input) })),
);

describe("checking values", () => {
  test("gives a normalised copy", () => {
    const shape = { n: t.int(-1, 1), f: t.float(), ids: t.list(t.owned(), 9), b: t.bytes(2), o: t.optional(t.bool()) };
    const b = Buffer.from([1, 2]);
    const values = check(shape, { o: undefined, b, ids: [3, 1, 3], f: -0, n: -0 });
    b[0] = 9;
    expect(values).toStrictEqual({ n: 0, f: -0, ids: [3, 1], b: Uint8Array.of(1, 2) });
    expect(Object.keys(values)).toEqual(["n", "f", "ids", "b"]);
  });

  test.each<[Field, unknown, string]>([
    [t.int(0, 9), 10, "v must be a whole number from 0 to 9, not 10."],
    [t.int(0, 9), -1, "not -1"],
    [t.int(0, 9), 1.5, "not 1.5"],
    [t.int(0, 9), "1", 'not "1"'],
    [t.int(0, 9), undefined, "v is missing"],
    [t.float(), Number.NaN, "a finite number"],
    [t.bool(), 1, "true or false"],
    [t.string(2), "abc", "at most 2 characters"],
    [t.bytes(2), [1], "a Uint8Array"],
    [t.bytes(2), new Uint8Array(3), "at most 2 bytes"],
    [t.enum(["a", 1]), "1", 'one of "a", 1'],
    [t.owned(), -1, "an id"],
    [t.entity(), MAX + 1, "an id"],
    [t.list(t.bool(), 1), [true, true], "at most 1 elements"],
    [t.list(t.bool(), 1), new Array(1), "v[0] is missing"],
    [t.list(t.object({ x: t.bool() }), 2), [{ x: true }, { x: null }], "v[1].x must be true or false, not null"],
    [t.object({ speed: t.bool() }), { sped: true }, 'unknown key "sped". Did you mean "speed"?'],
    [t.object({}), new Map(), "must be an object"],
  ])("names what is wrong (%#)", (v, value, message) => {
    expect(() => check({ v }, { v: value })).toThrow(
      expect.objectContaining({ code: "invalid-command", message: expect.stringContaining(message) }),
    );
  });

  test("every field has a default", () => {
    const shape = {
      ...{ low: t.int(3, 9), high: t.int(-9, -3), mid: t.int(-9, 9), set: t.int(0, 9).default(4), float: t.float() },
      ...{ bool: t.bool(), text: t.string(3), choice: t.enum(["x", "y"]), list: t.list(t.bool(), 3) },
      ...{ absent: t.optional(t.bool()), inner: t.object({ a: t.int(1, 5), b: t.int(1, 5) }).default({ a: 2, b: 3 }) },
    };
    expect(defaultValues(shape)).toStrictEqual({
      ...{ low: 3, high: -3, mid: 0, set: 4, float: 0, bool: false, text: "", choice: "x", list: [] },
      inner: { a: 2, b: 3 },
    });
    expect(check(withDefaults(shape), { inner: { a: 5 } })).toMatchObject({ low: 3, inner: { a: 5, b: 3 } });
  });
});

describe("the codec", () => {
  test("delivers what checkValues promised, and refuses every truncation and extension", () => {
    const property = fc.property(samples, ({ shape, values }) => {
      const bytes = encodeValues(shape, values);
      expect(decodeValues(shape, bytes)).toEqual(values);
      for (let length = 0; length < bytes.length; length++) {
        expect(() => decodeValues(shape, bytes.subarray(0, length))).toThrow(MalformedError);
      }
      expect(() => decodeValues(shape, Uint8Array.of(...bytes, 0))).toThrow(MalformedError);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  test("turns damaged bytes into valid values or a MalformedError", () => {
    const property = fc.property(samples, fc.array(fc.nat(), { minLength: 8 }), ({ shape, values }, flips) => {
      const bytes = encodeValues(shape, values);
      for (const flip of flips) {
        bytes[(flip >>> 3) % bytes.length]! ^= 1 << (flip & 7);
        let decoded: unknown;
        try {
          decoded = decodeValues(shape, bytes);
        } catch (error) {
          expect(error).toBeInstanceOf(MalformedError);
          continue;
        }
        expect(check(shape, decoded)).toEqual(decoded);
      }
    });
    fc.assert(property, { seed: 2, numRuns: 500 });
  });

  test("keeps its format", () => {
    const shape = { n: t.int(10, 17), on: t.bool(), text: t.string(3), id: t.entity(), data: t.bytes(99) };
    const bytes = encodeValues(shape, { n: 15, on: true, text: "A", id: 5, data: Uint8Array.of(0xab) });
    expect(Buffer.from(bytes).toString("hex")).toBe("9de035ab");
  });

  const order = { x: t.int(0, 4095), y: t.int(0, 4095), units: t.list(t.owned(), 10_000) };
  const rising = (count: number, gap: (index: number) => number) => {
    let id = 1000;
    return Array.from({ length: count }, (_, index) => (id += gap(index)));
  };
  test.each([
    ["20 ids up to 8 apart", rising(20, (index) => 1 + (index % 8)), 14],
    ["5,000 ids in a row", rising(5000, () => 1), 635],
    ["100 close ids with one leap", rising(100, (index) => (index === 50 ? 1e9 : 1)), 30],
    ["100 falling ids", rising(100, () => 1).reverse(), 45],
  ])("packs an order for %s", (_, units, maxBytes) => {
    const bytes = encodeValues(order, { x: 4000, y: 7, units });
    expect(bytes.length).toBeLessThanOrEqual(maxBytes);
    expect(decodeValues(order, bytes)).toEqual({ x: 4000, y: 7, units });
  });

  test("drops the repeats that a sender left in a list of ids", () => {
    expect(decodeValues(order, encodeValues(order, { x: 0, y: 0, units: [4, 2, 4] })).units).toEqual([4, 2]);
  });

  test.each<Field>([t.int(1, 1), t.enum(["x"]), t.object({}), t.string(0), t.list(t.bool(), 0), t.entity()])(
    "a length alone cannot make a huge list (%#)",
    (element) => {
      const writer = new BitWriter();
      writer.varuint(1e9);
      expect(() => decodeValues({ list: t.list(element, MAX) }, writer.finish())).toThrow("ends too early");
    },
  );

  test("copies bytes into a buffer of their own, and carries long text", () => {
    const shape = { data: t.bytes(256 * 1024 * 1024), text: t.string(1_000_000) };
    const text = "é\udc00".repeat(100_000);
    const values = decodeValues(shape, Buffer.from(encodeValues(shape, { data: new Uint8Array(70_000), text })));
    expect(values.data.buffer.byteLength).toBe(70_000);
    expect(values.text).toBe(text);
  });
});
