import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { serve } from "lockstride/server";
import { Rcon } from "rcon-client";
import { expect, onTestFinished, test, vi } from "vitest";
import brittle from "../cli/games/brittle.ts";
import counter from "../cli/games/counter.ts";
import { plant } from "../support/probe-patches.ts";
import { folderWith, keyOf, LOCAL, serveCounter, until, warnings } from "./rig.ts";

const BANS = "server-banlist.json";
const ADMINS = "server-adminlist.json";
const isAdmin = (match: { players: readonly { name: string; admin: boolean }[] }, name: string) =>
  match.players.find((player) => player.name === name)?.admin;

test("with nothing set up it is an open game that runs while empty, and opens no other port", async () => {
  const warned = warnings();
  const server = await serveCounter();
  await until(() => server.match.tick > 1);
  expect((await server.enter("Ada")).players).toMatchObject([{ name: "Ada", admin: false }]);
  expect([server.rconPort, server.metricsPort, warned]).toEqual([null, null, []]);
  expect(await server.console("/config set autosave-interval 1")).toMatch(/--data-dir/);
});

test("a ban by RCON is on disk with its reply, covers the key, and outlasts a restart", async () => {
  const { folder, json } = folderWith();
  const first = await serveCounter({ dataDir: folder, rconPort: 0, rconPassword: "x" });
  const bo = await first.enter("Bo Jr");
  const told = new Promise((resolve) => bo.on("closed", resolve));
  const rcon = await Rcon.connect({ host: "127.0.0.1", port: first.rconPort!, password: "x", timeout: 30_000 });
  await rcon.send('/ban "Bo Jr" spawn camping');
  expect(json(BANS)).toEqual([{ username: "Bo Jr", reason: "spawn camping", scope: "guests", key: keyOf("Bo Jr") }]);
  expect(await told).toMatch(/spawn camping/);
  expect(await rcon.send("/quit")).not.toBe("");
  expect(await first.ended).toBeUndefined();
  await expect(first.console("/time")).rejects.toMatchObject({ code: "closed" });

  const second = await serveCounter({ dataDir: folder });
  const banned = { code: "banned", message: expect.stringContaining("spawn camping") };
  await expect(second.enter("BO JR")).rejects.toMatchObject(banned);
  await expect(second.enter("Other", { identity: "secret of Bo Jr" })).rejects.toMatchObject(banned);
  await second.console('/unban "bo jr"');
  expect(json(BANS)).toEqual([]);
  await second.enter("Bo Jr");
});

test("a name on the admin list grants nothing without a coordinator, and the start says so; a key does", async () => {
  const warned = warnings();
  const { folder, json } = folderWith({ [ADMINS]: ["Ada", { username: "Bo", key: keyOf("Bo") }] });
  const server = await serveCounter({ dataDir: folder });
  expect(warned).toEqual([expect.stringMatching(/admin list cannot take effect for "Ada":.*\/promote/)]);
  const [ada] = await Promise.all([server.enter("Ada"), server.enter("Bo")]);
  await until(() => isAdmin(server.match, "Bo"));
  expect(isAdmin(server.match, "Ada")).toBe(false);
  await ada.console("/quit");
  await server.console("/promote Ada");
  expect(json(ADMINS)).toContainEqual({ username: "Ada", key: keyOf("Ada") });
  await until(() => isAdmin(ada, "Ada"));
});

test("the whitelist admits those on it alone, and the console's switch and mutes outlast a restart", async () => {
  warnings();
  const { folder, json } = folderWith({ "server-whitelist.json": ["Bo", { username: "ada", key: keyOf("Ada") }] });
  const first = await serveCounter({ dataDir: folder });
  await expect(first.enter("Bo")).rejects.toMatchObject({ code: "not-allowed" });
  await first.enter("Ada");
  await first.console("/mute Ada");
  await first.console("/whitelist disable");
  await first.close();
  const second = await serveCounter({ dataDir: folder });
  await second.enter("Bo");
  expect(json("server-mutelist.json")).toHaveLength(1);
  await second.console("/unmute Ada");
  expect(json("server-mutelist.json")).toEqual([]);
});

test("a ban that is added to the file removes a player who is in", async () => {
  const { folder, write } = folderWith();
  const bo = await (await serveCounter({ dataDir: folder })).enter("Bo");
  write(BANS, [{ username: "bo", reason: "by hand" }]);
  expect(await new Promise((resolve) => bo.on("closed", resolve))).toMatch(/by hand/);
});

test("/config reads and changes the autosaves", async () => {
  const { folder, path } = folderWith({ "server-settings.json": { autosave_slots: 3, auto_pause: false } });
  const server = await serveCounter({ dataDir: folder });
  expect(await server.console("/config get autosave_slots")).toMatch(/\b3\b/);
  expect(await server.console("/config set autosave-slots 0")).toMatch(/1 to 99/);
  expect(await server.console("/config set autosave-interval soon")).toMatch(/minutes/);
  await server.console("/config set autosave-interval 0.001");
  expect(await server.console("/config get autosave-interval")).toMatch(/0\.001/);
  await until(() => readdirSync(folder).includes("saves") && readdirSync(path("saves")).includes("901.save"));
});

test("/healthz fails while a list cannot be kept, and the admin is told", async () => {
  warnings();
  const { folder, write } = folderWith();
  const server = await serveCounter({ dataDir: folder, metricsPort: 0 });
  const get = (path: string) => fetch(`http://127.0.0.1:${server.metricsPort}${path}`);
  expect([(await get("/healthz")).status, (await get("/")).status]).toEqual([200, 404]);
  write(BANS, "[oops");
  expect(await server.console("/ban Eve")).toMatch(/server-banlist.json, line 1/);
  expect((await get("/healthz")).status).toBe(503);
  await server.enter("Ada");
  await expect(server.enter("Eve")).rejects.toMatchObject({ code: "banned" });
  const metrics = await (await get("/metrics")).text();
  for (const line of ["healthy 0", "joins_total 1", 'refusals_total{code="banned"} 1']) expect(metrics).toContain(line);
  await expect(server.close()).rejects.toThrow(/could not save a list/);
});

test("a start that fails gives back its folder and ports", async () => {
  const { folder, path } = folderWith();
  const other = await serveCounter({ rconPort: 0, rconPassword: "x" });
  const options = { dataDir: folder, rconPassword: "x", rconPort: 0 };
  await expect(serveCounter({ ...options, rconPort: other.rconPort! })).rejects.toThrow(/RCON cannot start.*in use/);
  await expect(serveCounter({ ...options, port: other.port })).rejects.toMatchObject({ code: "port-in-use" });
  await expect(serveCounter({ ...options, startServer: path("no.save") })).rejects.toThrow(/no\.save/);
  await serveCounter(options);
  await expect(serveCounter(options)).rejects.toThrow(folder);
});

test("wrong options are named, and a secret is not quoted", async () => {
  const start = (options: object) => serve(counter, { port: 0, ...LOCAL, ...options });
  await expect(start({ rconPasword: "x" })).rejects.toThrow(/serve has no option.*"rconPassword"/);
  await expect(start({ rconPassword: 4711 })).rejects.toThrow(/^(?!.*4711).*rconPassword/);
  await expect(start({ serverSettings: "missing.json" })).rejects.toThrow(/no settings file at .*missing\.json/);
});

test("an internal error ends the server with that error, and a disk's error in a command does not", async () => {
  const warned = warnings();
  const { folder } = folderWith();
  const server = await serveCounter({ dataDir: folder });
  await server.console("/save 1");
  await server.console("/load 1");
  rmSync(join(folder, "saves/1.save"));
  mkdirSync(join(folder, "saves/1.save"));
  await expect(server.console("/restore 1").catch(String)).resolves.toMatch(/The host's log has the cause/);
  expect([server.match.status === "closed", warned.join()]).toEqual([
    false,
    expect.stringContaining("/restore failed"),
  ]);

  onTestFinished(() => void vi.restoreAllMocks());
  plant.masterThrowsOnce();
  expect(await server.ended).toMatchObject({ code: "closed", cause: { message: "planted" } });
});

test("an exception in the rules ends the server with that error", async () => {
  warnings();
  const server = await serve(brittle, { port: 0, ...LOCAL, rconPort: 0, rconPassword: "x" });
  expect(await server.ended).toMatchObject({ code: "game-error" });
  await expect(Rcon.connect({ host: "127.0.0.1", port: server.rconPort!, password: "x" })).rejects.toThrow(/REFUSED/);
});
