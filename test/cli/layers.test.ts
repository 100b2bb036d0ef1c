import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { layerViolations } from "../../scripts/layers.ts";
import { emptyFolder } from "./processes.ts";

test.each([
  ["src/base/a.ts", 'import { b } from "../state/b.ts";'],
  ["src/link/deep/a.ts", 'export type { B } from "../../match/b.ts";'],
  ["src/platform/a.ts", 'await import("../cli/b.ts");'],
  ["src/game/a.ts", 'type B = import("../wire/b.ts").B;'],
  ["src/cli/a.ts", 'import "../index.ts";'],
  ["src/server/a.ts", 'import "lockstride";'],
  ["src/server/a.ts", 'import "../../examples/skirmish/game.ts";'],
  ["src/files/a.ts", 'import "../replay/b.ts";'],
  ["src/console/a.ts", 'import type { B } from "../match/b.ts";'],
  ["src/online/a.ts", 'import "node:dgram";'],
  ["src/misc/a.ts", ""],
  ["src/match/a.ts", 'import "node:fs";'],
  ["src/match/a.ts", 'import "ws";'],
  ["src/match/a.ts", "await import(name);"],
  ["src/match/a.ts", "setTimeout(run, 1);"],
  ["src/match/a.ts", "const io = { fetch };"],
  ["src/match/a.ts", "globalThis.crypto;"],
  ["src/state/a.ts", "const now = Date.now;"],
  ["src/state/a.ts", "new Date();"],
  ["src/game/a.ts", "Math.random();"],
  ["examples/a/main.ts", 'import "../../src/index.ts";'],
  ["examples/a/main.ts", 'import "lockstride/dist/index.js";'],
])("the layer check refuses %s with %s", (path, text) => {
  expect(layerViolations(path, text)).toEqual([expect.stringContaining(`${path}:1: `)]);
});

test.each([
  ["src/link/a.ts", 'import "../base/b.ts"; import "./deep/b.ts"; import "@noble/hashes/sha2.js";'],
  ["src/link/a.ts", 'const window = { process: "Date.now()" }; use({ window }, window.process); // Math.random()'],
  ["src/platform/node/a.ts", 'import "node:fs"; setTimeout(run, Date.now());'],
  ["src/index.ts", 'import "./platform/node/a.ts";'],
  ["examples/a/main.ts", 'import "lockstride"; import "pixi.js"; import "./game.ts"; Math.random();'],
])("the layer check allows %s with %s", (path, text) => {
  expect(layerViolations(path, text)).toEqual([]);
});

test("a violation fails the script", () => {
  const cwd = emptyFolder();
  for (const folder of ["src/base", "examples"]) mkdirSync(join(cwd, folder), { recursive: true });
  writeFileSync(join(cwd, "src/base/a.ts"), "\nMath.random();");
  const command = [resolve("node_modules/tsx/dist/cli.mjs"), resolve("scripts/check-layers.ts")];
  const { status, stderr } = spawnSync(process.execPath, command, { cwd, encoding: "utf8" });
  expect([status, stderr]).toEqual([1, expect.stringContaining("src/base/a.ts:2: Math.random")]);
});
