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

const CORE_ORDER = [["session"], ["replica"], ["shared"], ["follower", "election", "master"]];
const coreImport = (from, to) =>
  layerViolations(`src/lockstep/${from}`, `import type { B } from "${"../".repeat(from.split("/").length)}${to}";`);

test("a folder of the core imports only from itself and those before it, so the roles never import each other", () => {
  const folders = CORE_ORDER.flat();
  for (const [rank, group] of CORE_ORDER.entries()) {
    for (const from of group) {
      const allowed = folders.filter((to) => coreImport(`${from}/deep/a.ts`, `lockstep/${to}/b.ts`).length === 0);
      expect([from, allowed]).toEqual([from, [...CORE_ORDER.slice(0, rank).flat(), from]]);
    }
  }
});

test.each([
  ["master/a.ts", "lockstep/peer.ts", "is not above this folder"],
  ["shared/a.ts", "lockstep/unknown/b.ts", "is not above this folder"],
  ["peer.ts", "connect/b.ts", "is not above this folder"],
  ["session/a.ts", "game/simulation.ts", "runs the game; go through Replica"],
  ["shared/a.ts", "lockstep/replica/world.ts", "runs the game; go through Replica"],
  ["follower/a.ts", "lockstep/replica/game-engine.ts", "runs the game; go through Replica"],
  ["master/desync/detector.ts", "lockstep/replica/new-game.ts", "runs the game; go through Replica"],
  ["peer.ts", "lockstep/replica/local-replica.ts", "runs the game; go through Replica"],
])("the core's %s may not import %s", (from, to, reason) => {
  expect(coreImport(from, to)).toEqual([`src/lockstep/${from}:1: src/${to} ${reason}`]);
});

test.each([
  ["peer.ts", "lockstep/master/master.ts"],
  ["peer.ts", "lockstep/parts.ts"],
  ["shared/a.ts", "lockstep/replica/replica.ts"],
  ["session/a.ts", "game/rulebook.ts"],
  ["replica/a.ts", "game/simulation.ts"],
  ["master/desync/report.ts", "lockstep/replica/world.ts"],
])("the core's %s may import %s", (from, to) => {
  expect(coreImport(from, to)).toEqual([]);
});

test("a violation fails the script", () => {
  const cwd = emptyFolder();
  for (const folder of ["src/base", "examples"]) mkdirSync(join(cwd, folder), { recursive: true });
  writeFileSync(join(cwd, "src/base/a.ts"), "\nMath.random();");
  const command = [resolve("node_modules/tsx/dist/cli.mjs"), resolve("scripts/check-layers.ts")];
  const { status, stderr } = spawnSync(process.execPath, command, { cwd, encoding: "utf8" });
  expect([status, stderr]).toEqual([1, expect.stringContaining("src/base/a.ts:2: Math.random")]);
});
