import { browse } from "lockstride";
import { expect, test } from "vitest";
import { AccessLists, NO_LISTS } from "../../src/lockstep/shared/access-lists.ts";
import { hostMatch } from "../../src/match/host.ts";
import { bigWorld, diary, measureDelays, Table } from "../match/harness.ts";

async function server(settings, game = diary) {
  const table = new Table({}, game);
  const match = await table.host({ dedicated: true });
  const ask = (line, asker = match) => table.network.run(asker.console(line));
  for (const setting of settings) await ask(`/config set ${setting}`);
  return { table, match, ask };
}

test("/config takes the console's keys and the file's, and says what is wrong", async () => {
  const { table, ask } = await server(['name "The Old Mill"', 'tags pvp "long game"', "max_players 4"]);
  const find = () => table.network.run(browse(diary, { lan: true, platform: table.machine("x") }));
  expect(await find()).toMatchObject([{ title: "The Old Mill", tags: ["pvp", "long game"], maxPlayers: 4 }]);
  expect(await ask("/config set visibility.lan off")).toBe("visibility-lan: false");
  await table.advance(300);
  expect(await find()).toEqual([]);
  expect(await ask("/config get max-player")).toBe('There is no such setting. Did you mean "max-players"?');
  expect(await ask("/config get weather")).toBe("There is no such setting. /config get lists them all.");
  expect(await ask("/config set max-players -1")).toMatch(/^The value must be a whole number from 0 to 4000/);
  expect(await ask("/config set visibility-public true")).toMatch(/no coordinator/);
  expect(await ask("/config set require-user-verification true")).toMatch(/no coordinator/);
  expect(await ask("/config set game_password hunter2")).toBe("password: set");
  expect(await ask('/config set password ""')).toBe("password: none");
});

test("a line that was meant to set the password is not said in chat", async () => {
  const { table, ask } = await server([]);
  const heard = [];
  (await table.join("b")).on("chat", ({ text }) => heard.push(text));
  const command = "/config set password hunter2";
  const misread = Buffer.from(`\ufeff${command}`, "utf16le").toString();
  for (const line of [misread, `"${command}"`, `C:/Program Files/Git${command}`, `\u200b${command}`, command.slice(1)])
    expect(await ask(line)).toMatch(/^That line seems to hold a password/);
  await ask("The password has changed.");
  await table.advance(300);
  expect(heard).toEqual(["The password has changed."]);
});

test("a full match admits admins, and returning players when told to", async () => {
  const { table, ask } = await server(["max-players 2"]);
  const boss = await table.join("boss", { identity: "boss" });
  const regular = await table.join("regular", { identity: "regular" });
  await ask("/promote boss");
  await table.network.run(Promise.all([boss.leave(), regular.leave()]));
  await table.advance(300);
  await table.join("b");
  await table.join("c");
  await table.join("boss", { identity: "boss" });
  await expect(table.join("regular", { identity: "regular" })).rejects.toMatchObject({ code: "full" });
  await ask("/config set ignore_player_limit_for_returning_players true");
  expect((await table.join("regular", { identity: "regular" })).seat).toBe(1);
  await expect(table.join("d")).rejects.toMatchObject({ code: "full" });
});

test("auto-pause stops the game while no player is connected, and leaves an admin's pause alone", async () => {
  const { table, match, ask } = await server(["auto-pause true"]);
  await table.join("w", { spectate: true });
  const { tick } = match;
  await table.advance(3000);
  expect([match.status, match.tick]).toEqual(["paused", tick]);
  const b = await table.join("b");
  expect(b.status).toBe("running");
  b.impair({ loss: 1 });
  await table.until(() => match.status === "paused", 4000);
  await ask("/pause");
  b.impair({});
  await table.advance(3000);
  expect(b.status).toBe("paused");
  await ask("/resume");
  await table.expectInSync();
});

test("auto-pause-when-players-connect holds the game during a download", async () => {
  const { table, match } = await server(["auto-pause-when-players-connect true", "max-upload-speed 100"], bigWorld);
  const { tick } = match;
  const startedAt = table.network.now;
  const b = await table.join("b");
  expect(table.network.now - startedAt).toBeGreaterThan(1500);
  expect([match.tick - tick < 10, b.status]).toEqual([true, "running"]);
});

test("an idle player is kicked, a busy or paused one is not, and may come back at once", async () => {
  const { table, ask } = await server(["afk-auto-kick 0.1"]);
  await table.advance(10_000);
  table.network.set({ latency: 0 });
  const [idle, busy, chatty] = [await table.join("b", { identity: "b" }), await table.join("c"), await table.join("d")];
  await ask("/pause");
  await table.advance(10_000);
  expect(idle.status).toBe("paused");
  await ask("/resume");
  for (let n = 0; n < 4; n++) {
    busy.send("note", { n });
    chatty.chat("still here");
    await table.advance(2000);
  }
  expect([idle.closedWith, busy.status, chatty.status]).toEqual(["kicked", "running", "running"]);
  expect((await table.join("b", { identity: "b" })).seat).toBe(0);
});

test("minimum-latency-in-ticks holds commands back", async () => {
  const { table, ask } = await server([]);
  const b = await table.join("b");
  await table.advance(2000);
  expect((await measureDelays(table, b, 10)).at(-1)).toBeLessThan(200);
  await ask("/config set minimum-latency-in-ticks 10");
  const delays = await measureDelays(table, b, 10);
  expect([delays[0] >= 450, delays.at(-1) <= 520]).toEqual([true, true]);
});

test("only-admins-can-pause leaves the speed with the admins", async () => {
  const { table, ask } = await server(["only_admins_can_pause_the_game false"]);
  const b = await table.join("b");
  b.pause();
  b.setSpeed("fast");
  await table.advance(500);
  expect([b.status, b.speed, b.heard.rejected.map(({ name }) => name)]).toEqual(["paused", "normal", ["speed"]]);
  expect([await ask("/help pause"), await ask("/help speed")].map((line) => line.endsWith("(admin)"))).toEqual([
    false,
    true,
  ]);
  expect(await ask("/resume", b)).toBe("The game goes on.");
});

test("a server's lists are stored before anyone hears, and its log has every admin action and no password", async () => {
  const table = new Table();
  const bans = Array.from({ length: 100_000 }, (_, n) => ({ name: `Griefer ${n}`, reason: "" }));
  const lists = new AccessLists({ ...NO_LISTS, bans, admins: [{ name: "b" }] });
  const log = [];
  lists.keep = async (list) => {
    log.push(`kept ${list}`);
    if (list === "muted") throw new Error("the disk is full");
  };
  const record = ({ kind, name, by, line, outcome, reason }) =>
    log.push([kind, name, by, line, outcome, kind === "left" && reason].filter(Boolean).join(" "));
  const options = { dedicated: true, platform: table.machine("a") };
  const match = await table.network.run(hostMatch(diary, options, options.platform, { lists, record }));
  const at = { machineName: "a", port: match.port };
  const ask = (line, asker = match) => table.network.run(asker.console(line));

  await expect(table.join("x", { name: "GRIEFER 99999" }, at)).rejects.toMatchObject({ code: "banned" });
  const b = await table.join("b", {}, at);
  await ask("/kick b", b);
  for (const line of ["/players", "/speed", "/speed fast"]) await ask(line, b);
  for (const line of ["set password hunter2", "set pasword hunter2", "sett password hunter2", "hunter2"]) {
    expect(await ask(`/config ${line}`)).not.toContain("hunter2");
  }
  expect(await ask("/mute b")).toBe("b was muted. That holds for now, but could not be stored: the disk is full");
  await ask("/ban b rude");
  expect(log.filter((line) => !line.includes("/config"))).toEqual([
    "refused GRIEFER 99999",
    "joined b",
    "command b /kick b refused",
    "command b /speed fast refused",
    "kept muted",
    "command match.console /mute b done",
    "kept bans",
    "left b banned",
    "command match.console /ban b rude done",
  ]);
  expect(log.filter((line) => line.includes("/config"))).toHaveLength(4);
  expect(log.join()).not.toContain("hunter2");
  expect((await ask("/bans")).split("\n")).toHaveLength(501);
  expect(await ask("/bans RUDE")).toBe("Banned players (1):\n  b: rude");
});
