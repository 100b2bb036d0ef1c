import { readdirSync, writeFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { browse, host, join } from "lockstride";
import { serve, startCoordinator } from "lockstride/server";
import { expect, onTestFinished, test, vi } from "vitest";
import counter from "./games/counter.ts";
import { emptyFolder, lockstride, ON_A_FREE_PORT, ON_LOOPBACK, verdicts } from "./processes.ts";

const COUNTER = "test/cli/games/counter.ts";
const UNRULY = "test/cli/games/unruly.ts";
const CODE = "K7QM-2XPD-9RTA";
const STACK_FRAME = /^\s+at /m;

async function serveCounter(options: { password?: string } = {}) {
  const server = await serve(counter, { port: 0, bind: "127.0.0.1", ...options });
  onTestFinished(() => server.close());
  return { server, address: `127.0.0.1:${server.port}` };
}

async function coordinatorUrl(): Promise<string> {
  const coordinator = await startCoordinator({ port: 0, bind: "127.0.0.1", login: "optional" });
  onTestFinished(() => coordinator.close());
  return coordinator.url;
}

test("serve takes its flags, logs joins, chat and leaves, and stops on SIGINT", async () => {
  const dataDir = emptyFolder();
  const flags = ["--password", "secret", "--max-players", "1", "--data-dir", dataDir];
  const server = lockstride("serve", COUNTER, ...ON_A_FREE_PORT, ...flags);
  const address = await server.address();
  const enter = (password: string) => join(counter, address, { name: "Ada", password, bind: "127.0.0.1" });
  await expect(enter("guess")).rejects.toMatchObject({ code: "wrong-password" });
  const match = await enter("secret");
  onTestFinished(() => match.leave());
  await expect(enter("secret")).rejects.toMatchObject({ code: "full" });
  match.chat("hello");
  await server.printed(/\[chat\] Ada: hello\n/);
  await match.leave();
  await server.printed(/\[join\] Ada \(seat 0\): guest.*\[leave\] Ada \(seat 0\): left\n/s);
  expect(await server.stop("SIGINT")).toMatchObject({ code: 0, stderr: "" });
  expect(readdirSync(dataDir)).not.toEqual([]);
});

test("bots play by testBot, and print the server's own checksum for one tick", async () => {
  const { server, address } = await serveCounter({ password: "secret" });
  const truth = new Set<string>();
  server.match.on("tick", (tick) => truth.add(`tick ${tick} checksum ${server.match.checksum}`));
  const flags = ["--count", "3", "--seconds", "1", "--password", "secret", ...ON_LOOPBACK];
  const { code, stdout, stderr } = await lockstride("bot", COUNTER, address, ...flags).ended;
  expect([code, stderr]).toEqual([0, ""]);
  const [first] = verdicts(stdout);
  expect(verdicts(stdout)).toEqual([first, first, first]);
  expect(truth).toContain(first);
  expect(server.match.state.total).toBeGreaterThan(0);
});

test("bots and the Skirmish server stop cleanly on SIGTERM", async () => {
  const server = lockstride("serve", "skirmish", ...ON_A_FREE_PORT);
  const bots = lockstride("bot", "skirmish", await server.address(), "--count", "2", ...ON_LOOPBACK);
  await bots.printed(/bot-2 joined/);
  await new Promise((resolve) => setTimeout(resolve, 500));
  const { code, stdout } = await bots.stop();
  expect([code, verdicts(stdout).length]).toEqual([0, 2]);
  await server.printed(/\[leave\] bot-2/);
  expect((await server.stop()).code).toBe(0);
});

test("serve prints its invite code, is listed only when public, and bots join by the code", async () => {
  const coordinator = await coordinatorUrl();
  async function codeOf(...flags: string[]): Promise<string> {
    const server = lockstride("serve", COUNTER, ...ON_A_FREE_PORT, "--coordinator", coordinator, ...flags);
    return (await server.printed(/invite code (\w{4}-\w{4}-\w{4})\n/))[1]!;
  }
  const [unlisted, invite] = await Promise.all([codeOf(), codeOf("--visibility", "public", "--title", "Tally")]);
  expect(await browse(counter, { coordinator })).toMatchObject([{ title: "Tally", invite }]);
  const flags = ["--coordinator", coordinator, "--count", "2", "--seconds", "1", ...ON_LOOPBACK];
  const { code, stdout, stderr } = await lockstride("bot", COUNTER, unlisted.toLowerCase(), ...flags).ended;
  expect([code, stderr, verdicts(stdout).length]).toEqual([0, "", 2]);
});

test("a bot joins a player's match by link, and plays on when someone else is repaired", async () => {
  const options = { coordinator: await coordinatorUrl(), bind: "127.0.0.1" };
  const ada = await host(counter, { ...options, port: 0 });
  onTestFinished(() => ada.leave());
  const bo = await join(counter, ada.invite!, options);
  onTestFinished(() => bo.leave());
  const link = `${options.coordinator}/?join=${ada.invite}`;
  const bot = lockstride("bot", COUNTER, link, "--coordinator", options.coordinator, ...ON_LOOPBACK);
  await bot.printed(/bot-1 joined/);

  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const reported = new Promise((resolve) => ada.on("desync", ({ seats }) => resolve(seats)));
  bo.state.total += 1_000_000;
  expect(await reported).toEqual([bo.seat]);
  const { total } = ada.state;
  await vi.waitUntil(() => ada.state.total > total + 100, { timeout: 30_000 });
  expect(await bot.stop()).toMatchObject({ code: 0, stderr: "" });
});

test("a desync of their own fails the bots", async () => {
  const server = lockstride("serve", UNRULY, ...ON_A_FREE_PORT);
  const { code, stderr } = await lockstride("bot", UNRULY, await server.address(), ...ON_LOOPBACK).ended;
  expect([code, stderr]).toEqual([1, expect.stringMatching(/comes out differently.*total|went out of sync/)]);
});

test("an exception in the rules stops the server, with the tick named and the text made harmless", async () => {
  const { code, stderr } = await lockstride("serve", "test/cli/games/brittle.ts", ...ON_A_FREE_PORT).ended;
  expect([code, stderr]).toEqual([1, expect.stringMatching(/tick 5.*snapped/is)]);
  expect(stderr).not.toContain("\u001b");
});

test("failures exit with 1 and a message without a stack trace", async () => {
  const { server, address } = await serveCounter({ password: "secret" });
  const folder = emptyFolder();
  const serveModule = (name: string, text: string) => {
    writeFileSync(joinPath(folder, name), text);
    return lockstride("serve", joinPath(folder, name), ...ON_A_FREE_PORT);
  };
  const cases = [
    [lockstride("serve", COUNTER, "--port", `${server.port}`, ...ON_LOOPBACK), /Port \d+ is in use/],
    [lockstride("bot", COUNTER, address, ...ON_LOOPBACK), /password/],
    [
      lockstride("bot", COUNTER, CODE, "--coordinator", await coordinatorUrl(), ...ON_LOOPBACK),
      /No match has the invite/,
    ],
    [serveModule("named.ts", "export const game: number = 1;"), /named\.ts has no default export/],
    [serveModule("broken.ts", "export default {"), /Cannot load .*broken\.ts/],
  ] as const;
  for (const [run, message] of cases) {
    const { code, stderr } = await run.ended;
    expect([code, stderr]).toEqual([1, expect.stringMatching(message)]);
    expect(stderr).not.toMatch(STACK_FRAME);
  }
});

test.each([
  [[], /Usage: lockstride/],
  [["serve", "skirmish", "--port", "70000"], /0 to 65535/],
  [["serve", COUNTER, "--visibility", "secret"], /lan, invite, public/],
  [["serve", COUNTER, "--visibility", "public", ...ON_A_FREE_PORT], /needs .*coordinator/],
  [["bot", COUNTER, CODE, ...ON_LOOPBACK], /needs .*coordinator/],
  [["serve", "missing.ts"], /no game module at .*missing\.ts/],
  [["bot", "skirmish", "127.0.0.1:port", ...ON_LOOPBACK], /127\.0\.0\.1:port/],
])("wrong usage exits with 2: %j", async (args, message) => {
  const { code, stderr } = await lockstride(...args).ended;
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});

test("help exits with 0", async () => {
  const { code, stdout } = await lockstride("demo", "--help").ended;
  expect([code, stdout]).toEqual([0, expect.stringMatching(/--port.*7340.*--bind/s)]);
});
