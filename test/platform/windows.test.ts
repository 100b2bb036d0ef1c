// Stand-ins for what Windows does.

import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { serve } from "lockstride/server";
import { expect, onTestFinished, test, vi } from "vitest";
import game from "../cli/games/counter.ts";
import { emptyFolder } from "../cli/processes.ts";

/** Fails the first two renames of each file under a folder, as a virus scanner does. Returns the files' new names. */
function scannerIn(folder: string) {
  const failures = new Map<string, number>();
  const held = new Set<string>();
  const { renameSync } = fs;
  function rename(from, to) {
    failures.set(from, (failures.get(from) ?? 0) + 1);
    if (!from.startsWith(folder) || failures.get(from) > 2) return renameSync(from, to);
    held.add(to.slice(folder.length + 1));
    throw Object.assign(new Error("EPERM: operation not permitted, rename"), { code: "EPERM", syscall: "rename" });
  }
  const spies = [
    vi.spyOn(fs, "renameSync").mockImplementation(rename),
    vi.spyOn(fs.promises, "rename").mockImplementation(async (from, to) => rename(from, to)),
  ];
  syncBuiltinESMExports();
  onTestFinished(() => {
    for (const spy of spies) spy.mockRestore();
    syncBuiltinESMExports();
  });
  return held;
}

test("a server starts, saves, bans and sets a world aside while a virus scanner holds each new file", async () => {
  const dataDir = emptyFolder();
  const held = scannerIn(dataDir);
  const options = { dataDir, port: 0, bind: "127.0.0.1" };
  const server = await serve(game, options);
  onTestFinished(() => server.close());
  await server.console("/save 3");
  await server.console("/ban Mallory");
  await server.close();
  await (await serve(game, { ...options, fresh: true })).close();
  const files = ["identity.key", "world.journal", "saves/3.save", "server-banlist.json"];
  expect([...held]).toEqual(expect.arrayContaining([...files, "aside/1"]));
  expect(fs.readFileSync(`${dataDir}/server-banlist.json`, "utf8")).toContain("Mallory");
});

test("the signal of a console that closes asks for a clean stop", async () => {
  const program = `
    Object.defineProperty(process, "platform", { value: "win32" });
    const { stopSignal } = await import("./src/cli/signals.ts");
    stopSignal().onabort = () => process.exit(7);
    process.kill(process.pid, "SIGHUP");
    setTimeout(() => {}, 30_000);`;
  const child = spawn(process.execPath, [
    "--import",
    "./test/support/source.mjs",
    "--input-type=module",
    "-e",
    program,
  ]);
  expect(await once(child, "exit")).toEqual([7, null]);
});
