import { fileURLToPath } from "node:url";
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { build, type Rolldown } from "vite";
import { describe, expect, it } from "vitest";
import { math } from "../../src/game/math.ts";
// Engines were seen to disagree on these inputs; those of asin, acos and atan are derived from the others.
import inputs from "./inputs.json";
import resultBits from "./result-bits.json";

type Name = keyof typeof math;
type Functions = Record<Name, (...args: number[]) => number>;

const NAMES = Object.keys(math) as Name[];
const EDGES = [0, 1, 0.5, 2, 3, 5e-324, 1e-300, 1e22, 1e300, 2 ** 32 + 1, 1 / 0, Number.NaN].flatMap((x) => [x, -x]);

function bitsOf(value: number): string {
  const bytes = Buffer.alloc(8);
  bytes.writeDoubleBE(value);
  return bytes.toString("hex");
}

function resultsOf(functions: Functions): Record<string, string[]> {
  return Object.fromEntries(NAMES.map((name) => [name, inputs[name].map((args) => bitsOf(functions[name](...args)))]));
}

/** Equal for zeros, infinities and NaN; otherwise within a few units in the last place. */
function expectNearEngine(name: Name, args: number[]): void {
  const actual = (math as Functions)[name](...args);
  const expected = (Math as Functions)[name](...args);
  const label = `${name}(${args})`;
  if (expected === 0 || !Number.isFinite(expected)) expect(actual, label).toBe(expected);
  else expect(Math.abs(actual - expected), label).toBeLessThanOrEqual(Math.abs(expected) * 1e-15 + 5e-324);
}

describe("math", () => {
  it("keeps its bits on inputs that split the engines", () => {
    expect(resultsOf(math)).toEqual(resultBits);
  });

  it.each(NAMES)("%s follows Math, at the edges too", (name) => {
    const seconds = ["atan2", "pow", "hypot"].includes(name) ? EDGES.map((y) => [y]) : [[]];
    for (const x of EDGES) for (const rest of seconds) expectNearEngine(name, [x, ...rest]);
    for (const args of inputs[name]) expectNearEngine(name, args);
    const number = fc.integer().map((whole) => whole / 2 ** 27);
    fc.assert(
      fc.property(number, number, (x, y) => expectNearEngine(name, [x, y])),
      { seed: 6 },
    );
  });

  it("takes any number of sides in hypot, and keeps whole results whole", () => {
    expect([math.hypot(), math.hypot(-2), math.hypot(5, 12), math.hypot(2, 3, 6)]).toEqual([0, 2, 13, 7]);
    expect(math.hypot(Number.NaN, 1, -1 / 0)).toBe(1 / 0);
  });

  it("gives the same bits bundled, with no Node globals and none of the engine's inexact functions", async () => {
    const entry = fileURLToPath(new URL("../../src/game/math.ts", import.meta.url));
    const [{ output }] = (await build({
      configFile: false,
      logLevel: "silent",
      build: { write: false, minify: true, lib: { entry, name: "bundle", formats: ["iife"] } },
    })) as [Rolldown.RolldownOutput];
    const { code } = output[0];
    const exactOnly = "{ abs: Math.abs, ceil: Math.ceil, floor: Math.floor, round: Math.round, sqrt: Math.sqrt }";
    expect(resultsOf(runInNewContext(`Math = ${exactOnly}; ${code}; bundle.math`))).toEqual(resultBits);
    expect(new Set(code.match(/(?<=\bMath\.)\w+/g))).toEqual(new Set(["abs", "ceil", "floor", "round", "sqrt"]));
    expect(code).not.toMatch(/[\w)]\*\*/);
  });
});
