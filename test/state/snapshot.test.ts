import { setFlagsFromString } from "node:v8";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { checksumState } from "../../src/state/checksum.ts";
import { ClassRegistry } from "../../src/state/classes.ts";
import { diffStates } from "../../src/state/diff.ts";
import { encodeState } from "../../src/state/snapshot.ts";
import { anyState, classes, detailed, restore, sameGraph, sampler, Unit } from "./states.ts";

const hex = (state: unknown): string => Buffer.from(encodeState(state, classes)).toString("hex");

describe("snapshots", () => {
  it("restore one of everything", () => {
    expect(sameGraph(restore(sampler()), sampler())).toBe(true);
  });

  it("restore any state, with its checksum and its bytes", () => {
    fc.assert(
      fc.property(anyState, (state) => {
        const copy = restore(state);
        expect(sameGraph(copy, state)).toBe(true);
        expect(checksumState(copy, classes)).toBe(checksumState(state, classes));
        expect(hex(copy)).toBe(hex(state));
        expect(diffStates([state, copy], classes)).toEqual([]);
      }),
      { seed: 1, numRuns: 400 },
    );
  });

  it("keep the bytes of format version 1", () => {
    expect(hex({ hp: 300, at: [-1, 0.5] })).toBe("4c535301cd000002086870086174812cce02c601c70000003f");
    expect(hex(sampler())).toMatchInlineSnapshot(
      `"4c535301cd0000081c6e756d62657273186f746865727314686f6c65731873686172656410626172650c6d617014766965777324696e7374616e636573cececececd01010204370461cfcece0e00c6007f8080bfffc5808001c601c5ffffffffffffff0fc7000000dac70000003fc89a9999999999b93fc4c7000080ffc801000000000000000ac3c2c1c0c900c910636166e9c90a00d80326c917ca0430ca4c2d3430303030303030303030303030303030300301cb0302cd020002086870106e657874cc09010204c9046201cc09d003d209d1130010d202cc0b1003d200cc0b010205cd030210556e69740114636172676fcd04041453746f636b01146c6162656ccd050314526f75746501146c6f6f7073cd060514537175616400cd0706145661756c740064ce02020101c91473746f636b020102c201040105ce01cc0901cc09000000000000f83f000000000000f83f090909"`,
    );
  });

  it("keep the bytes of format version 2", () => {
    expect(hex(Object.freeze(Object.assign([5], { "-1": 7 })))).toBe("4c535302d3ce010501082d31070300");
    expect(hex(detailed())).toMatchInlineSnapshot(
      `"4c535302cd0000041868696464656e18657874726173186c6f636b65641c6c656e67746873d3cd010210556e69740314636172676f0c6d6178146361636865cecece0120ce0000020d000f0103d3ced3d202d3d1020002d3cf03d3cd0200010461d3ced3d003d3ced3ced3ce00010101082d31cd0306145661756c7400000001146f776e6572cc080000011477696474680200000201020114746f74616c030000cd030003000101000200000003000101000001186c656e677468000000020000000300cece010201010102"`,
    );
  });

  it("reach any depth", () => {
    let list: unknown = null;
    for (let i = 0; i < 30_000; i++) list = i % 2 ? { next: list } : new Map([[0, [list]]]);
    const copy = restore(list);
    expect(sameGraph(copy, list)).toBe(true);
    expect(checksumState(copy, classes)).toBe(checksumState(list, classes));
    expect(diffStates([copy, list], classes)).toEqual([]);
  });

  it("keep long strings and wide objects", () => {
    const wide = Object.fromEntries(Array.from({ length: 3000 }, (_, i) => [i % 2 ? i * 999 : `k${i}`, i]));
    const state = ["é".repeat(200_001), "\udc00☃".repeat(100_001), wide];
    expect(sameGraph(restore(state), state)).toBe(true);
  });

  it("keep the order of entries that were deleted and added again", () => {
    const map = new Map<string, number>().set("a", 1).set("b", 2);
    map.delete("a");
    expect([...restore(map.set("a", 3)).keys()]).toEqual(["b", "a"]);
  });

  it("keep views of one buffer so", () => {
    const buffer = new ArrayBuffer(16);
    const copy = restore({ words: new Uint32Array(buffer, 4, 2), bytes: new Uint8Array(buffer), buffer });
    copy.words[0] = 7;
    expect(copy.bytes[4]).toBe(7);
    expect(copy.words.buffer).toBe(copy.buffer);
  });

  it("treat __proto__ as an ordinary key", () => {
    const make = (prototype: object | null) => Object.setPrototypeOf(JSON.parse('{"__proto__":{"x":1}}'), prototype);
    const state = [Object.prototype, Unit.prototype, null].flatMap((prototype) => [make(prototype), make(prototype)]);
    expect(sameGraph(restore(state), state)).toBe(true);
    expect("x" in {}).toBe(false);
  });

  it("write the keys of a shape once, and a small number in one byte", () => {
    const units = Array.from({ length: 1000 }, (_, i) => ({ owner: i % 8, hitPoints: 100, kind: "archer" }));
    expect(encodeState(units, classes).length).toBeLessThan(6 * 1000 + 50);
  });

  it("restore objects in V8's fast layout", () => {
    setFlagsFromString("--allow-natives-syntax");
    const isFast = new Function("object", "return %HasFastProperties(object)");
    const sameLayout = new Function("a", "b", "return %HaveSameMap(a, b)");
    const wide = Object.fromEntries(Array.from({ length: 50 }, (_, i) => [`field${i}`, i]));
    const objects = [{ ...wide }, { ...wide }, Object.assign(new Unit(0), wide), Object.assign(new Unit(0), wide)];
    expect(restore(objects).map((object) => isFast(object))).toEqual([true, true, true, true]);
    const literal = { east: 0.5, north: 2, name: "a" };
    expect(sameLayout(restore(literal), literal)).toBe(true);
  });
});

describe("NaNs in buffers", () => {
  const withBits = (...words: number[]): ArrayBuffer => Uint32Array.from(words).buffer;
  const fingerprint = (state: unknown) => [hex(state), checksumState(state, classes)];

  it("are alike in float arrays, which are left untouched", () => {
    const odd = withBits(5, 0xfff80001);
    expect(fingerprint(new Float64Array(odd))).toEqual(fingerprint(Float64Array.of(Number.NaN)));
    expect(fingerprint(new Float32Array(withBits(0xffc00001)))).toEqual(fingerprint(Float32Array.of(Number.NaN)));
    expect([...new Uint32Array(odd)]).toEqual([5, 0xfff80001]);
  });

  it("are alike in the float columns of a buffer that has integer columns too", () => {
    const columns = (nan: number, whole: number) => {
      const buffer = withBits(whole, nan, whole);
      return { a: new Int32Array(buffer, 0, 1), x: new Float32Array(buffer, 4, 1), b: new Int32Array(buffer, 8, 1) };
    };
    expect(fingerprint(columns(0xffc00001, -1))).toEqual(fingerprint(columns(0x7fc00000, -1)));
    expect(checksumState(columns(0, -1), classes)).not.toBe(checksumState(columns(0, -2), classes));
    expect(restore(columns(0xffc00001, -1))).toMatchObject({ a: Int32Array.of(-1), b: Int32Array.of(-1) });
  });

  it("keep their bits where another view reads them as integers", () => {
    const overlapped = (word: number) => {
      const buffer = withBits(word);
      return { floats: new Float32Array(buffer), ints: new Int32Array(buffer) };
    };
    expect(restore(overlapped(-2)).ints[0]).toBe(-2);
    expect(checksumState(overlapped(-1), classes)).not.toBe(checksumState(overlapped(-2), classes));
  });
});

describe("values that a state cannot hold", () => {
  const invalid = (message: string) =>
    expect.objectContaining({ code: "invalid-state", message: expect.stringContaining(message) });

  it.each<[string, unknown]>([
    ["state is a function", () => 0],
    ["state.units[2].onHit is a function", { units: [{}, {}, { onHit() {} }] }],
    ['state["a\\nb"] is a symbol', { "a\nb": Symbol() }],
    ['state.get("k").when is an instance of Date', new Map([["k", { when: new Date(0) }]])],
    ["state.keys()[0] is an instance of WeakMap", new Map([[new WeakMap(), 1]])],
    ["state.values()[1] is an instance of RegExp", new Set([1, /a/])],
    ["state[0] is an instance of Tank, which is not registered", [new (class Tank extends Unit {})(0)]],
    ["state[0] is an instance of Buffer", [Buffer.alloc(1)]],
    ["state.buffer is an instance of SharedArrayBuffer", new Uint8Array(new SharedArrayBuffer(1))],
    ["state[0] is resizable", [Reflect.construct(ArrayBuffer, [1, { maxByteLength: 2 }])]],
    ["state[0].onFull is a function", [Object.assign(new Map(), { onFull() {} })]],
    ["state[0] has over 67108864 elements", [new Array(2 ** 32 - 1)]],
    ["state[0] inherits from Array", [Object.create(Array.prototype)]],
  ])("are named: %s", (message, state) => {
    expect(() => encodeState(state, classes)).toThrow(invalid(message));
    expect(() => checksumState(state, classes)).toThrow(invalid(message));
  });

  it.each<[string, unknown]>([
    ['state[0] has the getter "hp"', [Object.defineProperty({}, "hp", { get: () => 1, enumerable: true })]],
    ["state[0] has a symbol as a key", [{ [Symbol()]: 1 }]],
    ['state[0] has the getter "hp"', [Object.defineProperty({}, "hp", { get: () => 1 })]],
    ['state[0] has the setter "hp"', [{ set hp(_: number) {} }]],
    ["state[0] has the getter 1", [Object.defineProperty([0, 0], 1, { get: () => 1 })]],
    ['state[0] has the getter "area"', [Object.defineProperty(new Uint8Array(99), "area", { get: () => 1 })]],
    ["state[0] has a symbol as a key", [Object.defineProperty(new Set(), Symbol(), { value: 1 })]],
    ["state[0].onHit is a function", [Object.defineProperty({}, "onHit", { value() {} })]],
    ['state[0]["-1"] is an instance of Date', [Object.assign([1], { "-1": new Date(0) })]],
    ['state[0] has the property "length", which', [Object.defineProperty(new Uint8Array(99), "length", { value: 1 })]],
    ['state[0] has the property "push", which hides a built-in one', [Object.assign([], { push: 1 })]],
    ["state[0] has the prototype of another kind", [Object.setPrototypeOf([1], Unit.prototype)]],
    ["state takes the state above the limit of 256 MiB", new ArrayBuffer(2 ** 28)],
    ["state.map.tiles takes the state above", { units: [{}], map: { size: 2, tiles: new ArrayBuffer(2 ** 28) } }],
  ])("are never dropped from a snapshot: %s", (message, state) => {
    expect(() => encodeState(state, classes)).toThrow(invalid(message));
  });

  it("include what a foreign class saves, or fails to", () => {
    const saving = (save: () => unknown) => new ClassRegistry({ Date: { class: Date, save, load: () => new Date(0) } });
    const state = { clock: new Date(0) };
    for (const walk of [encodeState, checksumState]) {
      expect(() =>
        walk(
          state,
          saving(() => [Math.abs]),
        ),
      ).toThrow(invalid("state.clock.save()[0] is a function"));
      expect(() =>
        walk(
          state,
          saving(() => JSON.parse("")),
        ),
      ).toThrow(invalid("state.clock could not be read"));
    }
  });
});
