// The command, on games that use packages, with and without `deterministicGlobals`.

import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";

const game = (hasOption: boolean, head: string, step: string) => `${head}
export default {
  name: "ported", version: "1", deterministicGlobals: ${hasOption}, setup: () => ({}),
  step(state, { tick }) { ${step} },
};`;

const PLAIN = [`import * as plain from "@some/plain";`, "Object.assign(state, plain.roll(tick));"] as const;
const GAMES = {
  without: game(false, ...PLAIN),
  with: game(true, ...PLAIN),
  package: game(true, `import * as sly from "sly";`, "Object.assign(state, sly.roll(tick));"),
  own: game(
    true,
    "const { cos } = Math;\nconst table = [Math.tan(1)];",
    `state.kept = cos(tick); state.table = table[0]; state.power = tick ** 0.3; state.pow = Math.pow(tick, 0.3);
     state.id = crypto.randomUUID(); state.day = +new Date(2020, 0, tick);`,
  ),
};
const PACKAGES = {
  "@some/plain": "export const roll = (n) => ({ die: Math.random(), x: Math.sin(n), at: Date.now() });",
  sly: `const { random } = Math;
const table = [Math.exp(1)];
export function roll(n) {
  const power = n ** 0.3;
  return { die: random(), power, e: table[0] };
}`,
};

let folder: string;
const outputs: Record<string, string> = {};

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), "lockstride-packages-"));
  function write(name: string, text: string): void {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  for (const [name, text] of Object.entries(GAMES)) write(`${name}.mjs`, text);
  for (const [name, text] of Object.entries(PACKAGES)) {
    write(`node_modules/${name}/package.json`, JSON.stringify({ type: "module", main: "index.js" }));
    write(`node_modules/${name}/index.js`, text);
  }
  const lines = Object.keys(GAMES).map((name) => `${join(folder, name)}.mjs --ticks 20`);
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [
    "--import",
    "tsx",
    "test/check/batch.ts",
    ...lines,
  ]);
  const parts = stdout.split(/(?<=^exit code \d\n)/m);
  expect(parts, stderr).toHaveLength(lines.length);
  for (const [index, name] of Object.keys(GAMES).entries()) outputs[name] = parts[index]!;
});

afterAll(() => rmSync(folder, { recursive: true, force: true }));

test("the advice for a call inside a package names the option, which cures it", () => {
  for (const call of ["Math.random", "Math.sin", "Date.now"]) {
    expect(outputs.without).toMatch(new RegExp(`${call}, in @some/plain, .* Set deterministicGlobals: true`));
  }
  expect(outputs.with).toContain("no findings");
});

test("what the option cannot reach in a package is found, or named as not checked", () => {
  expect(outputs.package).toMatch(/Math.random, in sly, .* does not reach a function that a module kept/);
  expect(outputs.package).toMatch(/Math.pow, in sly, .* does not reach the \*\* operator/);
  expect(outputs.package).toContain("Not checked: sly calls Math.exp as it loads");
  expect(outputs.package).toContain("2 findings");
});

test("what it cannot reach in the game's own files is found, also a ** that the command has compiled", () => {
  const said = (path: string) => outputs.own!.split("\n\n").find((block) => block.includes(`, in ${path}\n`));
  expect(said("kept")).toContain("does not reach a function that a module kept");
  expect(said("table")).toContain("does not reach what a module computes as it loads");
  expect(said("power")).toContain("does not reach the ** operator");
  expect(said("day")).toMatch(/^locale.*own\.mjs.*does not replace it/s);
  expect(outputs.own).toMatch(/crypto.randomUUID .* does not replace it/);
  expect(outputs.own).toContain("5 findings");
});
