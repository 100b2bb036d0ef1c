import fc from "fast-check";
import { afterEach, describe, expect, it, vi } from "vitest";
import { checksumState } from "../../src/state/checksum.ts";
import { ClassRegistry } from "../../src/state/classes.ts";
import { diffStates } from "../../src/state/diff.ts";
import { hashBytes, hashString, mixHash } from "../../src/state/hash.ts";
import { anyPrimitive, anyState, classes, Route, restore, sampler, slotsOf, Unit, Vault } from "./states.ts";

const sum = (state: unknown): number => checksumState(state, classes);

describe("hashes", () => {
  it("match MurmurHash3's published values", () => {
    expect(hashBytes(new Uint8Array(0), 1)).toBe(0x514e28b7);
    expect(hashBytes(Buffer.from("Hello, world!"), 0x9747b28c)).toBe(0x24884cba);
    expect(hashBytes(Buffer.from("The quick brown fox jumps over the lazy dog"))).toBe(0x2e4ff723);
  });

  it("keep the values that replays hold", () => {
    expect([mixHash(0, 0), mixHash(0xffffffff, 0x80000000), hashString("é\ud800x", 7)]).toMatchInlineSnapshot(`
      [
        3864292196,
        3998477059,
        1259906026,
      ]
    `);
  });

  it("take a string as its UTF-16 bytes", () => {
    fc.assert(
      fc.property(fc.string({ unit: "binary" }), fc.nat(), (text, seed) => {
        expect(hashString(text, seed)).toBe(hashBytes(Buffer.from(text, "utf16le"), seed));
      }),
      { seed: 3 },
    );
  });
});

describe("checksums", () => {
  it("keep the values that replays hold", () => {
    expect([null, 1.5, { units: [{ x: 1, name: "a" }] }, sampler()].map(sum)).toMatchInlineSnapshot(`
      [
        2167314563,
        3321792294,
        2384262906,
        561452822,
      ]
    `);
  });

  it("notice a change to any one value, as does the diff", () => {
    fc.assert(
      fc.property(anyState, fc.nat(), anyPrimitive, (state, pick, replacement) => {
        const changed = restore(state);
        const slots = slotsOf(changed);
        const slot = slots[pick % slots.length]!;
        fc.pre(!Object.is(slot.value, replacement));
        slot.set(replacement);
        expect(sum(changed)).not.toBe(sum(state));
        expect(diffStates([state, changed], classes)).not.toEqual([]);
      }),
      { seed: 4, numRuns: 400 },
    );
  });

  it("notice every bit of a number and of a buffer", () => {
    const bytes = new Uint8Array(Float64Array.of(1234.5678, 0).buffer).slice(0, 11);
    const flips = Array.from({ length: 88 }, (_, bit) => bytes.with(bit >> 3, bytes[bit >> 3]! ^ (1 << (bit & 7))));
    expect(new Set([bytes, ...flips].map(sum)).size).toBe(89);
    expect(new Set(flips.map((flip) => sum({ x: new DataView(flip.buffer).getFloat64(0, true) }))).size).toBe(65);
  });

  it("tell apart states that look alike", () => {
    const node = { next: [] };
    const buffer = new ArrayBuffer(4);
    const states = [
      ...[0, -0, 0n, "0", "", false, null, undefined, Number.NaN, [], [undefined], new Array(1), new Route()],
      ...[{}, Object.create(null), { cargo: 1 }, new Unit(1), new Vault(1), { a: undefined }, new Map(), new Set()],
      ...[{ a: 1, b: 1 }, { b: 1, a: 1 }, { ab: 1, c: 1 }, { a: 1, bc: 1 }, new Set([1, 2]), new Set([2, 1])],
      ...[[1, 2], [2, 1], [-1, -2], [[1], 2], [[1, 2]], new Map([[1, 2]]), [node, node], [node, { next: [] }]],
      ...[buffer, new Int32Array(1), new Uint32Array(1), new Int8Array(buffer, 0, 2), new Int8Array(buffer, 2, 2)],
    ];
    expect(new Set(states.map(sum)).size).toBe(states.length);
  });

  it("treat all NaNs alike", () => {
    const [odd] = new Float64Array(Uint32Array.of(5, 0xfff80001).buffer);
    expect(sum([{ x: odd }, odd])).toBe(sum([{ x: Number.NaN }, Number.NaN]));
  });

  it("may be taken inside a foreign class's save", () => {
    const saving = (save: () => number) => new ClassRegistry({ Date: { class: Date, save, load: () => new Date(0) } });
    const state = [{ a: 1, clock: new Date(0), b: 2 }];
    const inner = sum(sampler());
    expect(
      checksumState(
        state,
        saving(() => sum(sampler())),
      ),
    ).toBe(
      checksumState(
        state,
        saving(() => inner),
      ),
    );
  });
});

describe("compiled readers", () => {
  afterEach(() => vi.unstubAllGlobals());

  const KEYS = ["x", '"]; throw 1; //', "\\", "\u2028", "\ud800", "`", "__proto__", "*/"];
  const make = (keys: readonly string[], value: unknown) => Object.fromEntries(keys.map((key) => [key, value]));
  const values = [1, 0.5, -0, Number.NaN, "text", null, undefined, true, 5n];
  const run = (): unknown[] => Array.from({ length: 300 }, (_, i) => make(KEYS, values[i % values.length]));
  /** Each nearly fits the run of objects before it. */
  const intruders = [
    make(KEYS.slice(0, -1), 1),
    make([...KEYS, "more"], 1),
    make(KEYS.toReversed(), 1),
    make(KEYS, { nested: [] }),
    Object.setPrototypeOf(make(KEYS, 1), Unit.prototype),
    Object.setPrototypeOf(make(KEYS, 1), null),
    new Map(),
    [1],
  ];
  const states = intruders.map((intruder) => [...run(), intruder, ...run()]);

  async function freshSums({ guessing } = { guessing: true }): Promise<number[]> {
    vi.resetModules();
    if (!guessing) (await import("../../src/state/readers.ts")).Shape.prototype.mixAlike = () => undefined;
    const fresh = { ...(await import("../../src/state/checksum.ts")), ...(await import("../../src/state/classes.ts")) };
    return states.map((state) => fresh.checksumState(state, new fresh.ClassRegistry({ Unit })));
  }

  it("agree with the plain walk, whatever the keys, and where eval is forbidden", async () => {
    const stubCompiler = (construct: (args: string[]) => object) =>
      vi.stubGlobal("Function", new Proxy(Function, { construct: (_, args) => construct(args) }));
    const compiled: object[] = [];
    const RealFunction = Function;
    stubCompiler((args) => compiled[compiled.push(new RealFunction(...args)) - 1]!);
    const withEval = await freshSums();
    expect(compiled.length).toBeGreaterThan(0);

    const forbid = vi.fn((): never => {
      throw new EvalError("forbidden");
    });
    stubCompiler(forbid);
    expect(await freshSums()).toEqual(withEval);
    expect(forbid).toHaveBeenCalledOnce();
    expect(await freshSums({ guessing: false })).toEqual(withEval);
  });

  it("give the same sums after the shape cache has overflowed", () => {
    const before = states.map(sum);
    sum(Array.from({ length: 3000 }, (_, i) => ({ [`${i}`.padEnd(100, "k")]: i })));
    expect(states.map(sum)).toEqual(before);
  });
});

describe("a state that is hashed tick after tick", () => {
  it("has the checksum of its restored copy, however its units come, go, move and refer to each other", () => {
    const registry = new ClassRegistry();
    const make = (id) => ({ ...{ hp: 1 }, id, at: { x: id / 3 }, path: [id], target: null });
    const state = { units: Array.from({ length: 400 }, (_, id) => make(id)) };
    const changes = [
      (units, at) => units.splice(at, 5),
      (units, at) => units.splice(at, 0, make(at)),
      (units, at) => units.push(units[at]),
      (units) => units.reverse(),
      (units, at) => Object.assign(units[at], { target: units[(7 * at) % units.length] }),
      (units, at) => Object.assign(units[at], { at: 0, path: 0, target: 0 }),
      (units, at) => units[at].path?.push?.({}),
      (units, at) => delete units[at].hp,
      (units) => units.splice(0, units.length, ...units.map((unit) => ({ ...unit }))),
      (units, at) => {
        units[at].target = () => {};
        expect(() => checksumState(state, registry)).toThrow("is a function");
        units[at].target = null;
      },
    ];
    for (let tick = 0; tick < 60; tick++) {
      changes[hashString("change", tick) % changes.length](state.units, hashString("at", tick) % 300);
      expect(checksumState(state, registry)).toBe(checksumState(restore(state), new ClassRegistry()));
    }
  });
});

it("goes by each game's own classes, whatever another game has hashed before", () => {
  class Hero {}
  const state = { hero: new Hero() };
  const first = checksumState(state, new ClassRegistry({ Hero }));
  expect(checksumState(state, new ClassRegistry({ Villain: Hero }))).not.toBe(first);
  expect(() => checksumState(state, new ClassRegistry())).toThrow("not registered");
});

it("gives the same checksum while its clock makes it change the way of reading", () => {
  const state = { units: Array.from({ length: 2000 }, (_, id) => ({ ...{ hp: 5 }, id, at: { x: id / 7 } })) };
  const registry = new ClassRegistry();
  let timeMs = 0;
  for (const walkMs of [...Array(8).fill(100), ...Array(4).fill(1)]) {
    const now = () => (timeMs += walkMs);
    state.units[5].hp++;
    expect(checksumState(state, registry, { now })).toBe(checksumState(state, new ClassRegistry()));
  }
});
