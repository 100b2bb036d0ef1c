import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { emptyFolder, lockstride, ON_A_FREE_PORT } from "./processes.ts";

/** Each gives a letter, in a way of its own. */
const PARTS = {
  "parts/a.ts": 'export const a: string = "a";',
  "parts/b.js": 'export { b } from "./deep/b.js";',
  "parts/deep/b.ts": 'enum Letter { B = "b" } export const b = Letter.B;',
  "parts/c/index.ts": 'export default "c" as const;',
  "parts/d.cjs": 'module.exports = { ...require("./deep/d.mjs") };',
  "parts/deep/d.mjs": 'export * from "./real-d";',
  "parts/deep/real-d.ts": 'export const d: string = "d";',
  "parts/e.json": '\ufeff{ "e": "e" }',
  "parts/f.cts": 'const f: string = "f"; export = { f };',
  "parts/g.mts": `import { createRequire } from "node:module";
    const require = createRequire(import.meta.url);
    export const g: string = require("./deep/g.json");`,
  "parts/deep/g.json": '"g"',
  "aliased/h.ts": 'export const h: string = "h";',
  "node_modules/typed/package.json": '{ "main": "i.ts" }',
  "node_modules/typed/i.ts": 'export const i: string = "i";',
  "node_modules/loose/package.json": '{ "type": "module", "main": "index.js" }',
  "node_modules/loose/index.js": 'export * from "./j";',
  "node_modules/loose/j.js": 'export const j = "j";',
  "tsconfig.json": '{ /* as editors write it */ "compilerOptions": { "paths": { "@/*": ["./aliased/*"] }, }, }',
  "parts/all.js": `import { a } from "./a.ts"; import { b } from "./b"; import c from "./c"; import { d } from "./d.cjs";
    import { e } from "./e.json"; import { f } from "./f.cjs"; import { g } from "./g.mjs"; import { h } from "@/h";
    import { i } from "typed"; import { j } from "loose";
    export const version = [a, b, c, d, e, f, g, h, i, j].join("");`,
};

const RULES = 'defineGame({ name: "mixed", version, setup: () => ({}) })';
const MODULE = `import { defineGame } from "lockstride"; import { version } from "./parts/all.js"; export default ${RULES};`;
const COMMON_JS = `const { defineGame } = require("lockstride"); const { version } = require("./parts/all");
  module.exports = ${RULES};`;

/** The commands run from another folder than this one. */
function project(files: Record<string, string>): string {
  const folder = emptyFolder();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(resolve("."), join(folder, "node_modules/lockstride"), "junction");
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

test.each([
  ["game.js", "module", MODULE],
  ["game.js", undefined, COMMON_JS],
  ["game.ts", undefined, `await 0; ${MODULE}`],
])("check loads %s with type %s, and any mix that it imports", async (name, type, source) => {
  const folder = project({ ...PARTS, "package.json": JSON.stringify({ type }), [name]: source });
  const result = await lockstride("check", join(folder, name), "--ticks", "2").ended;
  expect(result).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("mixed abcdefghij: no findings"),
    stderr: "",
  });
});

test.each([false, true])("check takes ** on bigints anywhere, with deterministicGlobals %s", async (isSet) => {
  const folder = project({
    "package.json": '{ "type": "module" }',
    "cube.ts": "export const cube = (n: bigint): bigint => n ** 3n; export const LIMIT = cube(2n ** 21n);",
    "game.js": `import { defineGame, t } from "lockstride"; import { cube, LIMIT } from "./cube.ts";
      export default defineGame({
        name: "big", version: "1", deterministicGlobals: ${isSet}, input: { on: t.bool() },
        setup: () => ({ n: cube(7n) }),
        step(state) { state.n **= 2n; state.n = cube(state.n) % (LIMIT - 1n); },
      });`,
  });
  expect(await lockstride("check", join(folder, "game.js"), "--ticks", "20").ended).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^big 1: no findings in 20 ticks, with held input, \d+ restores/),
    stderr: "",
  });
});

test("serve and bot load it too", async () => {
  const game = join(project({ ...PARTS, "package.json": '{ "type": "module" }', "game.js": MODULE }), "game.js");
  const server = lockstride("serve", game, ...ON_A_FREE_PORT);
  const bot = await lockstride("bot", game, await server.address(), "--seconds", "0.1").ended;
  expect(bot).toMatchObject({ code: 0, stderr: "" });
});

test("a failure names its own file, and not the language", async () => {
  const folder = project({ "game.js": 'import "./part.js";', "part.ts": 'import "./missing";' });
  const { code, stderr } = await lockstride("replay", join(folder, "game.js"), "none").ended;
  expect([code, stderr]).toEqual([1, expect.stringMatching(/part\.ts:1:7: .*Could not resolve "\.\/missing"/)]);
});
