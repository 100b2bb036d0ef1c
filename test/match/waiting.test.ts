// A save waits for its players, and a seat for one who is silent.

import { describe, expect, test } from "vitest";
import { diaryGame, notesOf, Table } from "./harness.ts";

const own = (name) => ({ identity: `secret of ${name}` });
const leavings = (match) => match.state.comings.filter((line) => !/^(join|back)/.test(line));
const refusal = (words) => expect.objectContaining({ code: "not-allowed", message: expect.stringContaining(words) });

async function saveOf(count) {
  const table = new Table();
  const [a] = await table.seat(count, own("a"));
  return { save: await a.save(), tick: a.tick };
}

describe("a save with other players", () => {
  test.each(["flow", "strict"])(
    "waits in the lobby however long, and goes on when all have come: %s",
    async (pacing) => {
      const { save, tick } = await saveOf(3);
      const table = new Table();
      const a = await table.host({ ...own("a"), save, pacing, seatHoldMs: 3000 });
      const b = await table.join("b", own("b"));
      await table.advance(20_000);
      for (const match of [a, b]) {
        expect(match).toMatchObject({ status: "lobby", tick, absent: [{ seat: 2, name: "c" }], objection: null });
      }
      expect(() => a.setOptions({ size: 1 })).toThrow(refusal("save"));
      expect(() => b.setProfile({ team: 1 })).toThrow(refusal("save"));
      const c = await table.join("c", own("c"));
      await table.expectInSync();
      expect([c.status, c.seat, c.absent, leavings(c), c.state.units.length]).toEqual(["running", 2, [], [], 3]);
    },
  );

  test("starts without them when told to, and only then counts their hold", async () => {
    const table = new Table();
    const a = await table.host({ ...own("a"), save: (await saveOf(2)).save, seatHoldMs: 5000 });
    await table.advance(20_000);
    a.start();
    expect(a.status).toBe("running");
    await table.advance(4500);
    expect(leavings(a)).toEqual([]);
    await table.advance(1000);
    expect([leavings(a).length, a.absent]).toEqual([1, []]);
  });

  test("goes on waiting under a successor, who can start it", async () => {
    const { save, tick } = await saveOf(3);
    const table = new Table();
    await table.host({ ...own("a"), save, seatHoldMs: 5000 });
    const b = await table.join("b", own("b"));
    await table.advance(1000);
    table.machine("a").crash();
    await table.until(() => b.master === 1);
    await table.advance(20_000);
    expect([b.status, b.tick, b.players.length]).toEqual(["lobby", tick, 3]);
    b.start();
    await table.until(() => b.tick > tick);
  });

  test.each([
    ["a", "flow"],
    ["b", "flow"],
    ["a", "strict"],
    ["b", "strict"],
  ])("keeps the seat of %s, who leaves its lobby, and waits for them again: %s", async (name, pacing) => {
    const { save, tick } = await saveOf(3);
    const table = new Table();
    const a = await table.host({ ...own("a"), save, pacing, seatHoldMs: 3000 });
    const b = await table.join("b", own("b"));
    const [leaver, stayer] = name === "a" ? [a, b] : [b, a];
    const left = [];
    stayer.on("notice", (notice) => notice.kind === "left" && left.push(notice.name));
    await table.advance(1000);
    await table.network.run(leaver.leave());
    await table.advance(1000);
    const c = await table.join("c", own("c"), stayer);
    await table.advance(10_000);
    expect([c.status, c.tick, leavings(c), left]).toEqual(["lobby", tick, [], [name]]);
    const back = await table.join(name, own(name), stayer);
    await table.expectInSync([stayer, back, c]);
    expect([back.status, back.seat, leavings(back)]).toEqual(["running", leaver.seat, []]);
  });

  test("keeps no seat for a newcomer who leaves its lobby, nor after the start for a player who left", async () => {
    const table = new Table();
    const a = await table.host({ ...own("a"), save: (await saveOf(3)).save });
    await table.advance(1000);
    for (const name of ["x", "b"]) await table.network.run((await table.join(name, own(name))).leave());
    await table.advance(2000);
    expect(a.players.map(({ name }) => name)).toEqual(["a", "b", "c"]);
    a.start();
    await table.advance(1000);
    expect([a.status, a.players.map(({ name }) => name)]).toEqual(["running", ["a", "c"]]);
  });

  test("is its host's to start again soon after that host is back", async () => {
    const table = new Table();
    await table.host({ ...own("a"), save: (await saveOf(3)).save, seatHoldMs: 5000 });
    const b = await table.join("b", own("b"));
    await table.advance(1000);
    table.machine("a").crash();
    await table.until(() => b.master === 1);
    const back = await table.join("a2", own("a"), b);
    await table.until(() => back.master === 0 && b.master === 0, 5000);
    expect([back.status, back.absent.length]).toEqual(["lobby", 1]);
    back.start();
    await table.expectInSync([back, b]);
  });

  test("waits after load too, and for start in a match that has a lobby", async () => {
    const table = new Table();
    const [a, b, c] = await table.seat(3, { lobby: true, seatHoldMs: 3000 });
    for (const match of [b, c]) match.ready();
    await table.advance(500);
    a.start();
    await table.advance(1000);
    await a.save(1);
    await table.network.run(c.leave());
    await table.advance(1000);
    await table.network.run(a.load(1));
    await table.advance(10_000);
    expect(b).toMatchObject({ status: "lobby", absent: [{ seat: 2, name: "c" }] });
    const back = await table.join("c", own("c"));
    b.ready();
    await table.advance(2000);
    expect(() => a.start()).toThrow(refusal("Not ready: c."));
    back.ready();
    await table.advance(500);
    a.start();
    await table.expectInSync([a, b, back]);
    expect(leavings(back)).toEqual([]);
  });

  test("on a dedicated server starts once those who have come are ready", async () => {
    const table = new Table();
    const server = await table.host({ dedicated: true, save: (await saveOf(2)).save, seatHoldMs: 3000 }, "server");
    await table.advance(10_000);
    const b = await table.join("b", own("b"));
    await table.advance(1000);
    expect([server.status, b.absent]).toEqual(["lobby", [{ seat: 0, name: "a" }]]);
    b.ready();
    await table.until(() => b.status === "running");
  });

  test("names the absent in a lobby that was asked for, and does not wait without one", async () => {
    const { save } = await saveOf(2);
    const table = new Table();
    const a = await table.host({ ...own("a"), save, lobby: true });
    expect(a.absent).toEqual([{ seat: 1, name: "b" }]);
    expect((await table.join("b", own("b"))).absent).toEqual([]);
    expect((await new Table().host({ ...own("a"), save, lobby: false })).status).toBe("running");
    expect((await new Table().host({ ...own("a"), save: (await saveOf(1)).save })).status).toBe("running");
  });
});

describe("a silent player's hold", () => {
  test("stands still in a pause, also across a takeover, and runs on afterwards", async () => {
    const table = new Table();
    const [a, b, c] = await table.seat(4, { seatHoldMs: 10_000 });
    table.machine("d").crash();
    await table.advance(4000);
    b.pause();
    await table.advance(30_000);
    await table.network.run(a.leave());
    await table.advance(30_000);
    expect(c.players.at(-1).holdMs).toBeCloseTo(6000, -3);
    b.resume();
    await table.advance(5000);
    expect(c.players.at(-1).seat).toBe(3);
    await table.advance(2000);
    expect(c.players.at(-1).seat).toBe(2);
  });

  test("grows when another player waits longer, up to a limit, and for that absence only", async () => {
    const table = new Table();
    const [a, b] = await table.seat(3, { seatHoldMs: 5000 });
    table.machine("c").crash();
    await table.advance(3000);
    b.waitLonger(2);
    await table.advance(20_000);
    for (const match of [a, b]) expect(match.players[2].holdMs).toBeCloseTo(102_000, -3);
    for (let times = 0; times < 8; times++) {
      a.waitLonger(2);
      await table.advance(200);
    }
    expect(b.players[2].holdMs).toBeCloseTo(600_000, -3.3);
    expect(() => b.waitLonger(1)).toThrow(refusal("another player"));
    await table.join("c", own("c"));
    await table.advance(500);
    table.machine("c").crash();
    await table.advance(6000);
    expect(leavings(a)).toHaveLength(1);
  });

  test("of a strict match is extended only by those who may pause", async () => {
    const table = new Table();
    const [a, b] = await table.seat(3, { pacing: "strict", controls: "admins", seatHoldMs: 5000 });
    table.machine("c").crash();
    await table.advance(3000);
    expect(() => b.waitLonger(2)).toThrow(refusal("may pause"));
    a.waitLonger(2);
    await table.advance(10_000);
    expect([b.status, b.waitingFor]).toEqual(["waiting", [2]]);
  });

  test("keeps a silent host in charge for as long as any of the others waits", async () => {
    const table = new Table();
    const [a, b, c, d] = await table.seat(4, { seatHoldMs: 5000 });
    for (const match of [a, d]) match.impair({ loss: 1 });
    await table.advance(3000);
    a.pause();
    c.waitLonger(0);
    b.send("note", { n: 1 });
    await table.advance(30_000);
    expect([b.status, b.master, b.outage]).toEqual(["reconnecting", 0, "host"]);
    expect(b.players[0].holdMs).toBeCloseTo(92_000, -3);
    a.impair({});
    await table.until(() => b.status === "paused");
    a.resume();
    await table.until(() => notesOf(b, 1).length === 1);
    expect([b.master, b.outage]).toEqual([0, null]);
  });
});

test("a player who hears nobody does not blame the host", async () => {
  const table = new Table();
  const [, b] = await table.seat(3);
  b.impair({ loss: 1 });
  await table.advance(5000);
  expect([b.status, b.outage]).toEqual(["reconnecting", "unknown"]);
});

test("everyone can read the listing, and why the rules would refuse a start", async () => {
  const checkStart = (_, { size }) => size === 3 || (size === 4 && "Four is too large.");
  const table = new Table({}, diaryGame({ checkStart }));
  const a = await table.host({ lobby: true, title: "Sunday", password: "oak", options: { size: 4 } });
  const watcher = await table.join("w", { password: "oak", spectate: true });
  expect(watcher.listing).toMatchObject({ title: "Sunday", visibility: "lan", hasPassword: true });
  expect([a.objection, watcher.objection]).toEqual(["Four is too large.", "Four is too large."]);
  a.setOptions({ size: 5 });
  expect(a.objection).toBe("The game does not start with these players and settings.");
  a.setOptions({ size: 3 });
  await a.console('/config set password ""');
  await table.advance(500);
  expect([watcher.objection, watcher.listing.hasPassword]).toEqual([null, false]);
});
