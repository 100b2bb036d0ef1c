// The default data folders, with real processes in a working directory of their own.

import { execFileSync } from "node:child_process";
import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { signIn, signUp } from "lockstride";
import { expect, test } from "vitest";
import { entering, until } from "../server/rig.ts";
import { AS_INSTALLED, CLI, emptyFolder, ON_A_FREE_PORT, ON_LOOPBACK, start } from "./processes.ts";

const SERVE = ["serve", resolve("test/cli/games/counter.ts")];

function project() {
  const cwd = emptyFolder();
  const run = (...args: string[]) =>
    start(process.execPath, [CLI, ...args], cwd, { ...AS_INSTALLED, LOCKSTRIDE_EPHEMERAL: undefined });
  return { cwd, run };
}

const folderOf = async (server) => (await server.printed(/data folder (.*)\n/))[1];

test("two servers from one folder both run, and each finds its own world again in any order", async () => {
  const { cwd, run } = project();
  const serve = (title) => run(...SERVE, ...ON_A_FREE_PORT, "--title", title);
  const servers = [serve("a"), serve("b")];
  for (const [index, server] of servers.entries()) {
    const ada = await entering(await server.address())("Ada");
    ada.send("add", { amount: index + 1 });
    await until(() => ada.state.total === index + 1);
  }
  await Promise.all([servers[0].stop(), servers[1].stop("SIGKILL")]);
  for (const [title, total] of [
    ["b", 2],
    ["a", 1],
  ]) {
    expect((await entering(await serve(title).address())("Ada")).state.total).toBe(total);
  }
  expect(statSync(await folderOf(servers[0])).mode & 0o077).toBe(0);
  expect(execFileSync("sh", ["-c", "git init -q && git status --porcelain"], { cwd, encoding: "utf8" })).toBe("");
});

test("--ephemeral and a start that fails leave nothing, and a folder that cannot be written stops the start", async () => {
  const { cwd, run } = project();
  const server = run(...SERVE, ...ON_A_FREE_PORT, "--ephemeral");
  const port = (await server.address()).split(":")[1];
  expect(await run(...SERVE, ...ON_LOOPBACK, "--port", port).ended).toMatchObject({ code: 1 });
  expect(await server.stop()).toMatchObject({ code: 0 });
  expect(readdirSync(cwd)).toEqual([]);
  writeFileSync(join(cwd, ".lockstride"), "in the way");
  const both = run(...SERVE, "--ephemeral", "--data-dir", "x");
  expect(await run("coordinator", ...ON_A_FREE_PORT).ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Cannot use the data folder.*--ephemeral/),
  });
  expect(await both.ended).toMatchObject({ code: 2 });
});

test("a coordinator keeps its accounts, and its page does not give them away", async () => {
  const { cwd, run } = project();
  writeFileSync(join(cwd, "index.html"), "the game");
  const person = { username: "Ada", password: "a long enough password" };
  const first = run("coordinator", ...ON_A_FREE_PORT);
  await signUp({ coordinator: `http://${await first.address()}`, ...person });
  await first.stop();
  const second = run("coordinator", ...ON_A_FREE_PORT, "--page", ".");
  const coordinator = `http://${await second.address()}`;
  expect(await signIn({ coordinator, ...person })).toMatchObject({ username: "Ada" });
  const secret = `${(await folderOf(second)).slice(cwd.length)}/secret.json`;
  expect(statSync(cwd + secret).isFile()).toBe(true);
  expect((await fetch(coordinator + secret)).status).toBe(404);
});
