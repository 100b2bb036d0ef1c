import { describe, expect, it } from "vitest";
import { diffStates } from "../../src/state/diff.ts";
import { formatValue } from "../../src/state/format.ts";
import { classes, Stock, Unit, Vault } from "./states.ts";

const diff = (...states: unknown[]) => diffStates(states, classes).map(({ path, values }) => [path, ...values]);

describe("diffStates", () => {
  it("names the path and every side's value", () => {
    const state = (hp: number) => ({ units: [{}, {}, { hp, name: "a" }] });
    expect(diffStates([state(100), state(41), state(100)], classes)).toEqual([
      { path: "units[2].hp", values: [100, 41, 100] },
    ]);
  });

  it("tells 0 from -0, but no NaN from another", () => {
    expect(diff([0, Number.NaN], [-0, Number.NaN])).toEqual([["[0]", 0, -0]]);
    expect(diff(1, "1")).toEqual([["", 1, "1"]]);
  });

  it("shows what is missing, and describes containers", () => {
    expect(diff({ "a b": [1, 2], u: new Unit(1) }, { u: { cargo: 1 }, gone: undefined })).toEqual([
      ['["a b"]', "Array(2)", undefined],
      ["u", "Unit", "Object"],
      ["gone", undefined, undefined],
    ]);
    expect(diff({ list: [1] }, { list: [1, 2] })).toEqual([
      ["list.length", 1, 2],
      ["list[1]", undefined, 2],
    ]);
  });

  it("looks into maps, sets and foreign objects", () => {
    const state = (n: number) => ({
      stock: new Stock([
        ["ore", n],
        [{ id: 1 }, n],
      ]),
      seen: new Set([n, { n }]),
      vault: new Vault(n),
    });
    expect(diff(state(1), state(2))).toEqual([
      ['stock.get("ore")', 1, 2],
      ["stock.values()[0]", 1, 2],
      ["seen.has(1)", true, false],
      ["seen.has(2)", false, true],
      ["seen.values()[0].n", 1, 2],
      ["vault.save()[0]", 1, 2],
    ]);
  });

  it("reports a typed array's element once, and other bytes only of a buffer that the state holds", () => {
    expect(diff({ x: Float64Array.of(1, 2) }, { x: Float64Array.of(1, 2.5) })).toEqual([["x[1]", 2, 2.5]]);
    const head = (last: number) => ({ x: Uint8Array.of(1, last).subarray(0, 1) });
    expect(diff(head(2), head(3))).toEqual([]);
    const held = ({ x }: { x: Uint8Array }) => ({ x, all: x.buffer });
    expect(diff(held(head(2)), held(head(3)))).toEqual([["all[1]", 2, 3]]);
  });

  it("reports extra properties, hidden fields and locks", () => {
    const grid = (value: number) => ({ grid: Object.assign([0], { "-1": value }) });
    expect(diff(grid(1), grid(2))).toEqual([['grid["-1"]', 1, 2]]);
    const hidden = (value: number) => Object.defineProperty({}, "max", { value });
    expect(diff(hidden(1), hidden(2))).toEqual([["max", 1, 2]]);
    expect(diff({ a: {} }, { a: Object.freeze({}) })).toEqual([["a", "extensible", "frozen"]]);
  });

  it("reports a difference in order alone", () => {
    const expected = [["s", 'in another order: "a" at 0', 'in another order: "b" at 0']];
    expect(diff({ s: { a: 1, b: 1 } }, { s: { b: 1, a: 1 } })).toEqual(expected);
    expect(diff({ s: new Set("ab") }, { s: new Set("ba") })).toEqual(expected);
    expect(diff({ s: new Map().set("a", 1).set("b", 1) }, { s: new Map().set("b", 1).set("a", 1) })).toEqual(expected);
  });

  it("reports a shared object once, by its shortest path, and a difference in sharing", () => {
    const ring = (hp: number) => {
      const unit = { hp, target: {} };
      unit.target = { target: unit };
      return { far: [[unit]], unit };
    };
    expect(diff(ring(1), ring(2))).toEqual([["unit.hp", 1, 2]]);
    const shared = {};
    expect(diff({ a: shared, b: shared }, { a: {}, b: {} })).toEqual([["b", "the same object as a", "Object"]]);
  });

  it("stops at the limit, and shortens very long paths", () => {
    const states = [1, 2].map((value) => new Array(500).fill(value));
    expect(diffStates(states, classes)).toHaveLength(100);
    expect(diffStates(states, classes, 3)).toHaveLength(3);
    const nest = (hp: number) => Array.from({ length: 20_000 }).reduce((next) => ({ next }), { hp });
    expect(diff(nest(1), nest(2))).toEqual([[expect.stringMatching(/^next.{90,250}\.next\.hp$/), 1, 2]]);
  });
});

describe("formatValue", () => {
  it.each<[unknown, string]>([
    [-0, "-0"],
    [Number.NaN, "NaN"],
    [10n, "10n"],
    [-(2n ** 400n), "-0x1000000000000000...n (101 digits)"],
    [undefined, "undefined"],
    [null, "null"],
    ['a"\n\u001b[2J\u009b\u202e\ud800', '"a\\"\\n\\u001b[2J\\u009b\\u202e\\ud800"'],
    ["x".repeat(1000), `"${"x".repeat(60)}"... (1000 characters)`],
    [new Float32Array(3), "Float32Array(3)"],
    [Object.create(null), "Object"],
    [Symbol("\n"), "a symbol"],
  ])("renders case %#", (value, text) => {
    expect(formatValue(value)).toBe(text);
  });
});
