// Whom a name, a right or a ban reaches when seats change hands.

import { expect, test } from "vitest";
import { MAX_FORMER_SEATS, newSeat, Roster } from "../../src/lockstep/session/roster.ts";
import { Table } from "../match/harness.ts";
import { Site } from "../server/store/rig.ts";
import { probe } from "../support/probe.ts";

const asking = (table, match) => (line) => table.network.run(match.console(line));
const names = (match) => match.players.map(({ name }) => name);

test.each([true, false])(
  "a name takes no seat, and one that is handed over brings no rights (dedicated: %s)",
  async (dedicated) => {
    const table = new Table();
    const a = await table.host({ dedicated });
    const ask = asking(table, a);
    const b = await table.join("b");
    const { seat } = b;
    await ask("/promote b");
    await ask("/save 1");
    await table.network.run(b.leave());
    await table.advance(500);
    await ask("/load 1");
    // Any ban has the lists enforced on the held seats.
    await ask("/ban nobody");
    const stranger = await table.join("x", { name: "b" });
    expect(stranger.seat).not.toBe(seat);
    await ask(`/handover #${seat} #${stranger.seat}`);
    await table.advance(500);
    expect(stranger.seat).toBe(seat);
    expect(await asking(table, stranger)("/bans")).toBe("Only an admin may use /bans.");
  },
);

test("a name takes no seat from its own player, who missed a clean stop and is back", async () => {
  const site = new Site();
  await site.start();
  const a = await site.enter("a", { identity: undefined });
  await site.advance(500);
  await site.store.close();
  site.machine("server").crash();
  await site.start();
  await site.until(() => site.server.players[0].connected && a.tick > site.server.tick - 5 && a.status === "running");
  await site.advance(5000);
  const stranger = await site.enter("x", { name: "a" });
  expect([stranger.seat, names(stranger), a.status]).toEqual([1, ["a", "a (2)"], "running"]);
});

test("a guest who watches goes by one name in chat and at the console, and it is nobody else's", async () => {
  const table = new Table();
  const server = await table.host({ dedicated: true, name: undefined });
  const ask = asking(table, server);
  const b = await table.join("b");
  const watchers = [];
  for (const name of ["b", "b", "server"])
    watchers.push(await table.join(`w${watchers.length}`, { name, spectate: true }));
  for (const watcher of watchers) watcher.chat("hello");
  await table.advance(500);
  expect(b.heard.chat.map(({ name }) => name).sort()).toEqual(["b (2)", "b (3)", "server (2)"]);
  await ask('/mute "b (2)"');
  await ask('/kick "b (3)"');
  await table.advance(500);
  expect([b, ...watchers].map((match) => match.closedWith)).toEqual([undefined, undefined, "kicked", undefined]);
  expect(await ask("/players")).toContain("b (2) (online) spectator, muted");
});

test("a guest who watches keeps that name when a namesake leaves, and gives it up to a player", async () => {
  const table = new Table();
  const a = await table.host();
  const watchers = [];
  for (const name of ["a", "a", "b"]) watchers.push(await table.join(`w${watchers.length}`, { name, spectate: true }));
  await table.network.run(watchers.shift().leave());
  await table.join("b");
  for (const watcher of watchers) watcher.chat("hello");
  await table.advance(500);
  expect([names(a), a.heard.chat.map(({ name }) => name).sort()]).toEqual([
    ["a", "b"],
    ["a (3)", "b (2)"],
  ]);
});

test.each([true, false])("every machine is told who is muted, a later one too (dedicated: %s)", async (dedicated) => {
  const table = new Table();
  const a = await table.host({ dedicated });
  const mutedOf = (players) => players.filter(({ muted }) => muted).map(({ name }) => name);
  const [b, c] = [await table.join("b"), await table.join("c")];
  await table.advance(500);
  const told = [];
  c.on("players", (players) => told.push(mutedOf(players)));
  await asking(table, a)("/mute b");
  const watcher = await table.join("w", { spectate: true });
  const seen = () => [a, b, c, watcher].map(({ players }) => mutedOf(players));
  await table.advance(500);
  expect(seen()).toEqual([["b"], ["b"], ["b"], ["b"]]);
  await asking(table, a)("/unmute b");
  await table.advance(500);
  expect(seen()).toEqual([[], [], [], []]);
  expect(told).toEqual([["b"], []]);
});

test("a numbered name does not bring a guest the ban or the mute of one who had it before", async () => {
  const table = new Table();
  const a = await table.host();
  const ask = asking(table, a);
  await table.join("x", { name: "a" });
  const muted = await table.join("y", { name: "a" });
  await ask('/ban --name "a (2)"');
  await ask('/mute "a (3)"');
  await table.network.run(muted.leave());
  await table.advance(500);
  const innocent = await table.join("z", { name: "a" });
  await ask("/ban nobody");
  innocent.chat("hello");
  await table.advance(500);
  expect(a.heard.chat).toMatchObject([{ name: "a (3)", text: "hello" }]);
});

test("/banlist does what Factorio's does", async () => {
  const table = new Table();
  const ask = asking(table, await table.host());
  await ask("/banlist add Eve spam");
  await ask("/banlist add Zed");
  await ask("/banlist remove zed");
  for (const line of ["/banlist", "/banlist get"]) expect(await ask(line)).toBe("Banned players (1):\n  Eve: spam");
  expect(await ask("/banlist ad Bo")).toMatch(/Usage: \/banlist get/);
});

test("a ban holds at the door while it is being stored, and play goes on meanwhile", async () => {
  const table = new Table();
  const server = await table.host({ dedicated: true });
  const b = await table.join("b");
  let finishWrite: () => void;
  probe(server).storeListsWith(() => new Promise((resolve) => (finishWrite = resolve)));
  const replies = [];
  void server.console("/ban b").then((reply) => replies.push(reply));
  await expect(table.join("x", { name: "B" })).rejects.toMatchObject({ code: "banned" });
  await table.expectInSync([server, b]);
  expect(replies).toEqual([]);
  finishWrite();
  await table.advance(500);
  expect([replies, b.closedWith]).toEqual([["b was banned."], "banned"]);
});

test("joining reads no ban but the joiner's own, so a long ban list does not slow it", async () => {
  const table = new Table();
  const { addBan } = probe(await table.host({ dedicated: true }));
  const read = new Set();
  const watched = (ban) => new Proxy(ban, { get: (_, field) => read.add(ban.name) && ban[field] });
  for (const name of ["Eve", "Mallory", "Zed"]) addBan(watched({ name, reason: "" }));
  read.clear();
  await table.join("b");
  await expect(table.join("x", { name: "mALLORY" })).rejects.toMatchObject({ code: "banned" });
  expect([...read]).toEqual(["Mallory"]);
});

test("passing guests, however many, push out neither an account's seat nor a regular's", () => {
  const seats = Array.from({ length: MAX_FORMER_SEATS + 1 }, (_, n) => ({
    ...newSeat(n, `p${n}`, {}),
    ...{ fingerprint: `key ${n}`, reserved: n === 0, lasting: n === 1, held: n === MAX_FORMER_SEATS },
  }));
  const roster = new Roster(seats);
  roster.release(roster.held[0]);
  expect([0, 1, 2, 3].map((n) => roster.at(n)?.name)).toEqual(["p0", "p1", undefined, "p3"]);
});

test("a kicked spectator stays out for five minutes, also as a player and after a load and a takeover", async () => {
  const table = new Table();
  const [a, b] = await table.seat(2);
  await table.join("w", { identity: "w", spectate: true });
  for (const line of ["/save 1", "/kick w", "/load 1"]) await asking(table, a)(line);
  const enter = (at, spectate) => table.join("w", { identity: "w", spectate }, at);
  for (const spectate of [true, false]) await expect(enter(a, spectate)).rejects.toMatchObject({ code: "kicked" });
  await table.network.run((await table.join("x", { name: "w", spectate: true })).leave());
  await table.network.run(a.leave());
  await table.until(() => b.master === b.seat);
  await table.advance(285_000);
  await expect(enter(b, true)).rejects.toMatchObject({ code: "kicked" });
  await table.advance(15_000);
  expect((await enter(b, true)).status).toBe("running");
});

test("kicks outlast a server's crash, and its next stop", async () => {
  const site = new Site();
  await site.start();
  const guests = [() => site.enter("p"), () => site.enter("w", { spectate: true })];
  for (const enter of guests) await enter();
  for (const line of ["/kick p", "/kick w"]) await site.network.run(site.server.console(line));
  await site.advance(500);
  for (const isClean of [false, true]) {
    if (isClean) await site.store.close();
    await site.kill();
    await site.start();
    for (const enter of guests) await expect(enter()).rejects.toMatchObject({ code: "kicked" });
  }
});

test("a save does not bring back the seat of a player who has been banned since", async () => {
  const table = new Table();
  const [a] = await table.seat(2);
  for (const line of ["/save 1", "/ban b", "/load 1"]) await asking(table, a)(line);
  await table.advance(1000);
  expect(names(a)).toEqual(["a"]);
  expect(a.state.comings.at(-1)).toMatch(/^banned 1/);
});

test("the whitelist is also switched by on and off, and shown by list", async () => {
  const table = new Table();
  const ask = asking(table, await table.host());
  for (const [word, state] of [
    ["on", "enabled"],
    ["list", "enabled"],
    ["off", "disabled"],
  ]) {
    expect(await ask(`/whitelist ${word}`)).toContain(`is ${state}`);
  }
});

test.each(["\u0410lic\u0435", "A1ice", "AIice", "\u0391LICE"])(
  "a guest called %s is numbered where Alice has played",
  (name) => {
    const roster = new Roster([{ ...newSeat(0, "Alice", {}), held: false, reserved: true }]);
    expect([name, "Alicia", "Алиса"].map((it) => roster.freeName(it))).toEqual([`${name} (2)`, "Alicia", "Алиса"]);
  },
);
