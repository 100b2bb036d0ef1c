import { describe, expect, test } from "vitest";
import { diaryGame, notesOf, range, Table } from "./harness.ts";

const rejectedOf = (match) => match.heard.rejected.map(({ name, args }) => args.n ?? name);
const linesOf = (match) => match.heard.chat.map(({ text }) => text);

describe.each(["flow", "strict"])("in %s pacing, an order never runs in another game", (pacing) => {
  test.each([0, 30, 60, 110])("when it is %d ms on its way as a save is loaded", async (underWayMs) => {
    const table = new Table();
    const [a, b] = await table.seat(2, { pacing });
    await table.network.run(a.save(1));
    for (const match of [a, b]) match.send("note", { n: 1, padding: new Uint8Array(underWayMs * 40) });
    await table.advance(underWayMs);
    const ran = [0, 1].map((seat) => notesOf(a, seat));
    await table.network.run(a.load(1));
    b.send("note", { n: 2 });
    a.send("note", { n: 3 });
    await table.until(() => b.heard.reset.length === 1);
    b.send("note", { n: 4 });
    await table.expectInSync();
    expect([notesOf(b, 0), notesOf(a, 1)]).toEqual([[3], [4]]);
    expect([ran[0].concat(rejectedOf(a)), ran[1].concat(rejectedOf(b))]).toEqual([[1], [1, 2]]);
  });

  test.each([
    ["by turns", 1000],
    ["by snapshot", 150_000],
  ])("when its sender was away, and returns %s", async (_, awayMs) => {
    const table = new Table();
    const [a, b, c] = await table.seat(3, { pacing, seatHoldMs: 200_000 });
    await table.network.run(a.save(1));
    table.machine("c").disconnect();
    c.send("note", { n: 1 });
    c.pause();
    await table.advance(3000);
    for (const match of [a, b]) match.voteKick(2);
    await table.advance(500);
    await table.network.run(a.load(1));
    await table.advance(awayMs);
    table.machine("c").reconnect();
    await table.until(() => c.heard.reset.length > 0 && c.status === "running");
    c.send("note", { n: 2 });
    await table.expectInSync();
    expect([notesOf(a, 2), rejectedOf(c), c.pending]).toEqual([[2], [1, "pause"], []]);
  });

  test("when it waited in a pause, and a load forgot its sender while they were away", async () => {
    const table = new Table();
    // In this save, others have the first three seats.
    const earlier = await table.host({ dataDir: "saves" });
    const guests = [await table.join("x"), await table.join("y")];
    await table.network.run(earlier.save(1));
    for (const match of [...guests, earlier]) await table.network.run(match.leave());
    const a = await table.host({ dataDir: "saves", pacing });
    const [b, c] = [await table.join("b", {}, a), await table.join("c", {}, a)];
    c.send("note", { n: 1 });
    await table.until(() => notesOf(c, 2).length > 0);
    c.pause();
    await table.until(() => c.status === "paused");
    c.send("note", { n: 2 });
    await table.advance(1000);
    table.machine("c").disconnect();
    await table.advance(3000);
    for (const match of [a, b]) match.voteKick(2);
    await table.advance(500);
    await table.network.run(a.load(1));
    await table.until(() => b.status === "lobby");
    b.ready();
    await table.advance(500);
    a.start();
    // Long enough that it returns by snapshot.
    await table.advance(150_000);
    table.machine("c").reconnect();
    await table.until(() => c.heard.reset.length > 0 && c.seat !== null);
    await table.advance(1000);
    expect([rejectedOf(c), c.pending]).toEqual([[2], []]);
  });

  test("when a rematch has begun while its sender was away", async () => {
    const table = new Table();
    const [a, b] = await table.seat(2, { pacing });
    table.machine("b").disconnect();
    b.send("win");
    await table.advance(3000);
    a.voteKick(1);
    a.rematch();
    await table.until(() => a.status === "lobby" && a.players.length === 1);
    a.start();
    table.machine("b").reconnect();
    await table.advance(3000);
    expect([a.status, b.status, rejectedOf(b)]).toEqual(["running", "running", ["win"]]);
  });
});

describe("chat arrives once and in order", () => {
  test.each([
    ["a guest's", "b"],
    ["the host's", "a"],
  ])("through %s outage, in both directions", async (_, name) => {
    const table = new Table();
    const matches = await table.seat(3);
    const away = matches.find(({ machineName }) => machineName === name);
    const c = matches[2];
    away.chat("out 0");
    await table.advance(500);
    table.machine(name).disconnect();
    for (const n of range(8)) {
      away.chat(`out ${n + 1}`, n === 3 ? [2] : undefined);
      c.chat(`in ${n}`, n === 5 ? [away.seat] : undefined);
      await table.advance(900);
    }
    table.machine(name).reconnect();
    await table.advance(5000);
    for (const match of matches) {
      const isParty = match === away || match === c;
      const from = (prefix) => linesOf(match).flatMap((line) => (line.startsWith(prefix) ? Number(line.slice(3)) : []));
      expect(from("out")).toEqual(range(9).filter((n) => isParty || n !== 4));
      expect(from("in")).toEqual(range(8).filter((n) => isParty || n !== 5));
    }
  });

  test("when the master dies after passing a line on to some", async () => {
    const table = new Table();
    const [, b, c, d] = await table.seat(4);
    table.network.partition(["a"], ["b", "d"]);
    c.chat("one");
    await table.until(() => c.heard.chat.length === 1);
    table.machine("a").crash();
    c.chat("two");
    await table.advance(5000);
    for (const match of [b, c, d]) expect(linesOf(match)).toEqual(["one", "two"]);
  });

  test("when the master changes before a private line's reader is back", async () => {
    const table = new Table();
    const [a, b, c, d] = await table.seat(4);
    table.machine("d").disconnect();
    c.chat("psst", [3]);
    await table.advance(8000);
    c.chat("hello");
    await table.advance(500);
    await table.network.run(a.leave());
    await table.advance(2000);
    table.machine("d").reconnect();
    await table.advance(10_000);
    expect([b, c, d].map((match) => linesOf(match).sort())).toEqual([["hello"], ["hello", "psst"], ["hello", "psst"]]);
  });

  test("when a host that was cut off has said more than a master takes at once", async () => {
    const table = new Table();
    const [a, , c] = await table.seat(3);
    table.machine("a").disconnect();
    for (const n of range(100)) {
      a.chat(`${n}`);
      await table.advance(250);
    }
    table.machine("a").reconnect();
    await table.advance(20_000);
    expect(linesOf(c)).toEqual(range(100).map(String));
  });

  test("and a newcomer reads nothing from before it came", async () => {
    const table = new Table();
    const a = await table.host();
    a.chat("early");
    const b = await table.join("b");
    await table.advance(1000);
    expect(linesOf(b)).toEqual([]);
  });
});

test("a private line that crosses a load goes to nobody, since its seats may be others' now", async () => {
  const table = new Table();
  const [a, b, c] = await table.seat(3);
  await table.network.run(a.save(1));
  b.chat("secret", [2]);
  await table.network.run(a.load(1));
  await table.advance(1000);
  expect([linesOf(b), linesOf(c)]).toEqual([[expect.stringContaining("nobody saw it")], []]);
});

test.each([0, 2])("stats.slowest names seat %d, whose time goes into a listener", async (seat) => {
  const table = new Table();
  const matches = await table.seat(3, { pacing: "strict" });
  matches[seat].on("tick", () => table.machine(matches[seat].machineName).spend(70));
  await table.advance(10_000);
  expect(matches[1].stats.slowest).toEqual({ seat, cause: "cpu" });
});

test("closed fires when onJoin throws in start()", async () => {
  const table = new Table({}, diaryGame({ onJoin: () => JSON.parse("{") }));
  const a = await table.host({ lobby: true });
  expect(() => a.start()).toThrow(/onJoin/);
  await Promise.resolve();
  expect(a.closedWith).toBe("game-error");
});

test.each([undefined, "saves"])(
  "a load gets the save that was asked for just before it (dataDir %s)",
  async (dataDir) => {
    const table = new Table();
    const a = await table.host({ dataDir });
    await table.network.run(a.save(1));
    a.send("note", { n: 1 });
    await table.until(() => notesOf(a, 0).length > 0);
    await table.network.run(Promise.all([a.save(1), a.load(1)]));
    expect(notesOf(a, 0)).toEqual([1]);
  },
);
