import { host } from "lockstride";
import { describe, expect, test } from "vitest";
import { diary, longestGap, notesOf, range, Table } from "./harness.ts";

const adminsOf = (match) => match.players.filter(({ admin }) => admin).map(({ seat }) => seat);

async function reunite(table, master, matches = table.matches) {
  table.network.heal();
  const isBack = (match) =>
    match.master === master && match.status === "running" && match.players.length === matches.length;
  await table.until(() => matches.every(isBack), 10_000);
  await table.expectInSync(matches);
}

describe("a guest who is cut off", () => {
  test.each([
    ["sits out the hold", () => {}],
    ["votes the host out", (guest) => guest.voteKick(0)],
  ])("and %s takes nothing from the host, and is offered its own game as a save", async (_, act) => {
    const table = new Table();
    const a = await table.host({ seatHoldMs: 8000 });
    const b = await table.join("b", { dataDir: "data" });
    table.network.partition(["a"], ["b"]);
    await table.advance(3000);
    act(b);
    await table.until(() => b.master === 1);
    for (const n of range(20)) {
      for (const match of [a, b]) match.send("note", { n });
      await table.advance(1000);
    }
    await reunite(table, 0);
    expect(a.heard).toMatchObject({ reset: [], rejected: [], undone: [] });
    expect([notesOf(b, 0), notesOf(b, 1), adminsOf(b)]).toEqual([range(20), [], [0]]);
    expect(b.heard.rejected).toHaveLength(20);

    const [{ save, tick }] = b.heard.undone;
    const kept = await table.network.run(table.machine("b").openStorage("data").read("undone/00000001.save"));
    expect(kept).toEqual(save);
    const again = await table.network.run(host(diary, { save, platform: table.machine("x") }));
    expect([again.tick, notesOf(again, 1)]).toEqual([tick, range(20)]);
  });

  test("in two tabs is one voice, and wins nothing either", async () => {
    const table = new Table();
    const a = await table.host();
    const tabs = [await table.join("b"), await table.join("b", { name: "b2" })];
    await table.advance(1500);
    table.network.partition(["a"], ["b"]);
    await table.until(() => tabs[1].master === 1);
    a.send("note", { n: 1 });
    await table.advance(5000);
    await reunite(table, 0);
    expect([a.heard.reset, notesOf(tabs[1], 0)]).toEqual([[], [1]]);
  });

  test("does not add up with another who was cut off apart", async () => {
    const table = new Table();
    const [a, b, c] = await table.seat(3, { seatHoldMs: 4000 });
    table.network.partition(["a"], ["b", "c"]);
    table.network.partition(["b"], ["c"]);
    await table.advance(30_000);
    expect([b.master, c.master]).toEqual([1, 2]);
    table.network.heal();
    table.network.partition(["a"], ["b", "c"]);
    await table.advance(1500);
    await reunite(table, 0);
    expect(a.heard.reset).toEqual([]);
  });
});

describe("of two sides with as many seats", () => {
  test("the host's loses if the host was suspended", async () => {
    const table = new Table();
    const [a, b] = await table.seat(2, { seatHoldMs: 5000 });
    table.machine("a").freeze(20_000);
    table.network.partition(["a"], ["b"]);
    b.send("note", { n: 1 });
    await table.advance(30_000);
    await reunite(table, 1);
    expect([b.heard.reset, notesOf(a, 1), adminsOf(a)]).toEqual([[], [1], [0]]);
  });

  test.each([
    ["before", 0],
    ["after", 15_000],
  ])("but not for a suspension long %s the split", async (when, delayMs) => {
    const table = new Table();
    const [a] = await table.seat(2, { seatHoldMs: 5000 });
    if (when === "after") table.network.partition(["a"], ["b"]);
    await table.advance(delayMs);
    table.machine("a").freeze(3000);
    await table.advance(10_000);
    table.network.partition(["a"], ["b"]);
    await table.advance(10_000);
    await reunite(table, 0);
    expect(a.heard.reset).toEqual([]);
  });

  test("nor for one while a strict match still waits for the guest", async () => {
    const table = new Table();
    const [a] = await table.seat(2, { pacing: "strict", seatHoldMs: 15_000 });
    table.network.partition(["a"], ["b"]);
    await table.advance(8000);
    table.machine("a").freeze(2500);
    await table.advance(20_000);
    await reunite(table, 0);
    expect(a.heard.reset).toEqual([]);
  });

  test("the host's wins although the host has handed it on", async () => {
    const table = new Table();
    const [a, b, c] = await table.seat(3, { seatHoldMs: 5000 });
    table.network.partition(["a", "c"], ["b"]);
    await table.advance(10_000);
    await table.network.run(a.leave());
    await table.advance(2000);
    await reunite(table, 2, [b, c]);
    expect(c.heard.reset).toEqual([]);
  });

  test("the one that a majority elected wins, although some of that majority have left", async () => {
    const table = new Table();
    const [a, b, c] = await table.seat(3);
    table.network.partition(["a"], ["b", "c"]);
    await table.advance(5000);
    await table.network.run(c.leave());
    await table.advance(2000);
    await reunite(table, 1, [a, b]);
    expect(b.heard.reset).toEqual([]);
  });
});

describe.each(["flow", "strict"])("a host's outage in %s pacing", (pacing) => {
  async function cutOffHost(options, forMs) {
    const table = new Table();
    const [a, b, c] = await table.seat(3, { pacing, ...options });
    table.network.partition(["a"], ["b", "c"]);
    for (const n of range(10)) {
      a.send("note", { n });
      if (n === 4) a.send("hurt", { units: [1] });
      await table.advance(forMs / 10);
    }
    return { table, a, b, c };
  }

  test("within the hold only delays its orders: each runs once, in order, and nobody becomes an admin", async () => {
    const { table, a, b, c } = await cutOffHost({}, 20_000);
    expect([b.master, adminsOf(b)]).toEqual([1, [0]]);
    expect(await table.network.run(b.console("/ban a"))).toMatch(/Only an admin/);
    await reunite(table, 1);
    expect([notesOf(c, 0), adminsOf(c), c.heard.reset]).toEqual([range(10), [0], []]);
    expect(a.heard.rejected.map(({ name }) => name)).toEqual(["hurt"]);
  });

  test("past the hold rejects what ran meanwhile, and the successor is an admin only until the host is back", async () => {
    const { table, a, b, c } = await cutOffHost({ seatHoldMs: 4000 }, 30_000);
    expect(adminsOf(b)).toEqual([1]);
    await reunite(table, 1);
    expect([notesOf(c, 0), adminsOf(c), notesOf(a, 0)]).toEqual([[], [0], []]);
    expect([a.heard.rejected.length, a.heard.undone.length]).toEqual([11, 1]);
  });
});

describe("a host who was away", () => {
  async function deposed(options = {}) {
    const table = new Table();
    const [a, b, c] = await table.seat(3, options);
    if (!options.lobby) for (const match of [a, b]) await table.network.run(match.save(1));
    table.network.partition(["a"], ["b", "c"]);
    await table.until(() => c.master === 1);
    return { table, a, b, c };
  }

  test("leads again once its link has held for a while, and nothing is lost on the way", async () => {
    const { table, a, b, c } = await deposed();
    await expect(b.load(1)).rejects.toMatchObject({ code: "not-allowed" });
    expect(() => b.addComputer()).toThrow(/Only an admin/);
    await reunite(table, 1);
    const since = table.network.now;
    for (const n of range(350)) {
      for (const match of [a, b, c]) match.send("note", { n });
      await table.advance(100);
    }
    await reunite(table, 0);
    expect(range(3).map((seat) => notesOf(c, seat))).toEqual(range(3).map(() => range(350)));
    expect([b.heard.reset, c.heard.reset, b.heard.undone]).toEqual([[], [], []]);
    expect(longestGap(c, since)).toBeLessThan(500);
    await table.network.run(a.load(1));
  });

  test("leads a lobby again at once", async () => {
    const { table, a, b, c } = await deposed({ lobby: true });
    for (const match of [b, c]) match.ready();
    table.network.heal();
    await table.until(() => a.master === 1);
    await table.until(() => [a, b, c].every(({ master, status }) => master === 0 && status === "lobby"), 4000);
    a.start();
    await table.expectInSync();
  });

  test("does not while a player cannot reach it", async () => {
    const { table, c } = await deposed();
    table.network.heal();
    table.network.partition(["a"], ["c"]);
    await table.advance(1000);
    const { epoch } = c.stats;
    await table.advance(70_000);
    expect([c.master, c.status, c.stats.epoch]).toEqual([1, "running", epoch]);
  });

  test("loses its rights to no vote, and is kept out by nothing that was done meanwhile", async () => {
    const { table, a, b, c } = await deposed({ seatHoldMs: 10_000 });
    for (const match of [b, c]) match.voteKick(0);
    await table.advance(3000);
    expect([b.players.length, adminsOf(b)]).toEqual([2, []]);
    await table.advance(6000);
    expect(await table.network.run(b.console("/promote b"))).toMatch(/only while the host is away/);
    for (const line of ["/ban a", "/config set password new", "/whitelist enable"])
      await table.network.run(b.console(line));
    await reunite(table, 1);
    expect([adminsOf(c), a.status]).toEqual([[0], "running"]);
  });

  test("hears which of its orders as the master were undone", async () => {
    const { table, a } = await deposed();
    a.addComputer({ name: "Robo" });
    await table.network.run(a.console("/mute c"));
    await reunite(table, 1);
    expect(a.heard.rejected).toMatchObject([{ name: "addComputer" }, { name: "console", args: { line: "/mute c" } }]);
  });
});

test("a host who leaves hands its rights on", async () => {
  const table = new Table();
  const [a, , c] = await table.seat(3);
  await table.network.run(a.leave());
  await table.advance(500);
  expect(adminsOf(c)).toEqual([1]);
});

describe("a master that was frozen seals nothing until it knows that it still leads", () => {
  test.each([
    [6000, "not-allowed", 1],
    [1700, undefined, 0],
  ])("nor a load, after %d ms", async (frozenMs, code, master) => {
    const table = new Table();
    const [a, b] = await table.seat(3);
    await table.network.run(a.save(1));
    // The call comes before any timer has told the process that time has passed.
    table.machine("a").spend(frozenMs);
    const loading = a.load(1).catch((error) => error.code);
    expect(await table.network.run(loading)).toBe(code);
    await table.advance(3000);
    await table.expectInSync();
    expect([a.master, b.heard.reset.length, a.heard.undone]).toEqual([master, code ? 0 : 1, []]);
  });

  test("nor a start, a computer or a choice in the lobby", async () => {
    const table = new Table();
    const [a, b, c] = await table.seat(3, { lobby: true });
    for (const match of [b, c]) match.ready();
    await table.advance(500);
    table.machine("a").spend(6000);
    a.addComputer();
    a.setProfile({ team: 2 });
    a.start();
    expect([a.players.length, a.players[0].profile.team, a.heard.reset]).toEqual([3, 0, []]);
    await table.advance(10_000);
    expect([a.master, a.status, b.players[0].profile.team]).toEqual([0, "lobby", 2]);
  });

  test("nor a last turn as it leaves, and says which orders that cost", async () => {
    const table = new Table();
    const [a] = await table.seat(3);
    table.machine("a").freeze(6000);
    await table.advance(6001);
    a.send("note", { n: 1 });
    await table.network.run(a.leave());
    expect(a.heard.rejected).toMatchObject([{ name: "note" }]);
  });
});
