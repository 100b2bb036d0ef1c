import { describe, expect, test } from "vitest";
import { bigWorld, longestGap, notesOf, range, Table } from "./harness.ts";

describe.each([
  ["flow", {}],
  ["strict", { pacing: "strict" }],
  ["a dedicated server's flow", { dedicated: true }],
])("in %s pacing", (_, options) => {
  test("a player is back within 2 s of a 10 s outage, and commands sent meanwhile run once, in order", async () => {
    const table = new Table();
    const [a, b] = await table.seat(3, options);
    const { seat } = b;
    b.send("note", { n: 0 });
    await table.advance(60);
    table.machine("b").disconnect();
    for (const n of range(100)) {
      b.send("note", { n: n + 1 });
      await table.advance(100);
    }
    expect(b.status).toBe("reconnecting");
    table.machine("b").reconnect();
    await table.until(() => b.status === "running" && b.pending.length === 0, 2000);
    expect(notesOf(a, seat)).toEqual(range(101));
    expect(b).toMatchObject({ seat, heard: { reset: [], rejected: [] } });
    expect(a.state.comings.filter((line) => !line.startsWith("join"))).toEqual([]);
    await table.expectInSync();
  });

  test.each([{}, { host: "elsewhere" }])("a player whose router rebinds (%o) plays on", async (change) => {
    const table = new Table();
    const [a, b] = await table.seat(3, options);
    table.machine("b").rebind(change);
    b.send("note", { n: 1 });
    await table.until(() => b.pending.length === 0, 1000);
    expect(notesOf(a, b.seat)).toEqual([1]);
    expect(b.heard.status).not.toContain("reconnecting");
  });

  test("a restarted process takes its seat back with its identity alone", async () => {
    const table = new Table();
    const [a, b, c] = await table.seat(3, { ...options, password: "sesame", maxPlayers: options.dedicated ? 2 : 3 });
    b.send("note", { n: 0 });
    await table.advance(500);
    table.machine("b").crash();
    await table.advance(5000);
    const again = await table.join("b", { identity: "secret of b", name: "other" });
    again.send("note", { n: 1 });
    await table.expectInSync([a, again, c]);
    expect(notesOf(c, b.seat)).toEqual([0, 1]);
    expect(c.players.find(({ seat }) => seat === b.seat)).toMatchObject({ name: "b", connected: true });
  });

  test("everyone sees who is silent, for how long, and the countdown; a vote ends the wait", async () => {
    const table = new Table();
    const [a, b, c] = await table.seat(3, options);
    table.machine("c").crash();
    await table.advance(5000);
    for (const match of [a, b]) {
      const { connected, silentMs, holdMs } = match.players.at(-1);
      expect([connected, Math.round(silentMs / 500), Math.round(holdMs / 500)]).toEqual([false, 10, 110]);
    }
    b.voteKick(c.seat);
    if (!options.dedicated) {
      await table.until(() => a.players.at(-1).votes.length === 1, 500);
      await table.advance(1000);
      expect(b.players.at(-1)).toMatchObject({ name: "c", votes: [1] });
      a.voteKick(c.seat);
    }
    await table.until(() => b.state.comings.at(-1).startsWith(`voted out ${c.seat}`), 1000);
    await table.expectInSync([a, b]);
  });
});

describe("a seat", () => {
  test.each([
    ["the lobby", { lobby: true }, () => {}],
    ["play", {}, () => {}],
    ["a pause", {}, (match) => match.pause()],
    ["an ended match", {}, (match) => match.send("win")],
  ])(
    "is taken back at once in %s while the old link is open, which is told so and stays away",
    async (_, options, act) => {
      const table = new Table();
      const [a, b] = await table.seat(2, options);
      act(a);
      const since = table.network.now;
      const again = await table.join("b2", { identity: "secret of b" });
      expect(table.network.now - since).toBeLessThan(800);
      await table.advance(10_000);
      expect(b).toMatchObject({ status: "closed", closedWith: "replaced" });
      expect(again).toMatchObject({ seat: 1, status: a.status });
      expect(a.players).toHaveLength(2);
    },
  );

  test("is not taken back by a replaced machine that was away at the time", async () => {
    const table = new Table();
    const [, b] = await table.seat(2);
    table.machine("b").disconnect();
    const again = await table.join("b2", { identity: "secret of b" });
    await table.advance(5000);
    table.machine("b").reconnect();
    await table.advance(5000);
    expect([b.closedWith, again.status]).toEqual(["replaced", "running"]);
  });

  test("is removed when its hold runs out, and its player may return to it", async () => {
    const table = new Table();
    const [a, b] = await table.seat(2, { dedicated: true, seatHoldMs: 5000 });
    table.machine("b").disconnect();
    b.send("note", { n: 1 });
    expect(await table.until(() => a.players.length === 0)).toBeGreaterThan(4900);
    await table.join("c");
    table.machine("b").reconnect();
    await table.until(() => b.pending.length === 0);
    expect(b.state.comings.map((line) => line.split(" at")[0])).toEqual(["join 0", "timed out 0", "join 1", "back 0"]);
    expect(notesOf(a, 0)).toEqual([1]);
  });

  test("is given up by leave, after the last commands, on the same tick for players and spectators", async () => {
    const table = new Table();
    const [a, b, c] = await table.seat(3);
    const watcher = await table.join("w", { spectate: true });
    for (const n of range(100)) b.send("note", { n });
    await table.network.run(b.leave());
    await table.advance(500);
    expect(notesOf(c, 1)).toEqual(range(100));
    expect(a.state.comings.at(-1)).toMatch(/^left 1 at/);
    for (const match of [c, watcher]) expect(match.state.comings).toEqual(a.state.comings);
    expect((await table.join("b", { identity: "secret of b" })).state.comings.at(-1)).toMatch(/^back 1 at/);
  });

  test.each([0, 2])("when seat %d leaves, each of its last commands runs or is rejected", async (seat) => {
    const table = new Table();
    const matches = await table.seat(3);
    const leaver = matches[seat];
    for (const n of range(600)) leaver.send("note", { n });
    await table.network.run(leaver.leave());
    await table.advance(1000);
    expect([...notesOf(matches[1], seat), ...leaver.heard.rejected.map(({ args }) => args.n)]).toEqual(range(600));
  });

  test("is lost for five minutes by a player who is voted out while connected", async () => {
    const table = new Table();
    const [a, b, c] = await table.seat(3);
    a.voteKick(2);
    b.voteKick(2);
    await table.until(() => c.status === "closed", 1000);
    expect(c.heard.closed).toEqual([expect.stringContaining("voted out")]);
    await expect(table.join("c", { identity: "secret of c" })).rejects.toMatchObject({ code: "kicked" });
    await table.advance(300_000);
    expect((await table.join("c", { identity: "secret of c" })).seat).toBe(2);
  });
});

test("coming back in the second hour is as quick as in the first minute, and a long gap takes a snapshot", async () => {
  const table = new Table();
  const [a, b] = await table.seat(2, { dedicated: true, seatHoldMs: 7_200_000 });
  const returnAfter = async (outageMs) => {
    table.machine("b").disconnect();
    await table.advance(outageMs);
    table.machine("b").reconnect();
    return table.until(() => b.status === "running");
  };
  const early = await returnAfter(10_000);
  expect(await returnAfter(3_700_000)).toBeLessThan(2000);
  expect(b.heard.reset).toHaveLength(1);
  expect(await returnAfter(10_000)).toBeLessThanOrEqual(early + 250);
  await table.expectInSync([a, b]);
});

test("a machine that would take long to run the turns that it missed gets a snapshot instead", async () => {
  const table = new Table();
  const a = await table.host();
  const b = await table.join("b", {}, a, table.slowGame("b", 20));
  await table.advance(1000);
  table.machine("b").disconnect();
  await table.advance(30_000);
  table.machine("b").reconnect();
  expect(await table.until(() => b.status === "running")).toBeLessThan(2000);
  expect(b.heard.reset).toHaveLength(1);
});

test("a player who hears the master but is not heard shows as reconnecting, and recovers", async () => {
  const table = new Table();
  const [a, b] = await table.seat(3);
  table.network.partition(["b"], ["a"], { oneWay: true });
  await table.until(() => b.status === "reconnecting", 2500);
  await table.advance(10_000);
  table.network.heal();
  await table.expectInSync();
  expect([a.master, b.master]).toEqual([0, 0]);
});

describe("when a match cannot go on, closed says why, and the last state can be saved", () => {
  test.each([
    ["shuts down", (_table, server) => void server.leave(), "closed", "shut down"],
    ["dies", (table) => table.machine("a").crash(), "unreachable", "has not answered"],
  ])("a dedicated server %s", async (_, fault, code, words) => {
    const table = new Table();
    const [server, b, c] = await table.seat(3, { dedicated: true, seatHoldMs: 5000 });
    fault(table, server);
    await table.until(() => b.status === "closed" && c.status === "closed");
    expect(b).toMatchObject({ closedWith: code, master: null, heard: { closed: [expect.stringContaining(words)] } });
    const resumed = await table.host({ save: await b.save(), identity: "secret of b" }, "b");
    expect(resumed).toMatchObject({ tick: b.tick, checksum: b.checksum, state: b.state, seat: 0 });
  });
});

test("the players of a dedicated server never hear of each other", async () => {
  const table = new Table();
  const ends = new Set();
  table.network.tap(({ from, to }) => ends.add([from[0], to[0]].sort().join("")));
  await table.seat(3, { dedicated: true });
  table.machine("a").crash();
  await table.advance(10_000);
  expect([...ends].sort()).toEqual(["ab", "ac"]);
});

describe("spectators", () => {
  test("hold no seat, have a limit of their own, and may chat but neither command nor vote", async () => {
    const table = new Table();
    const [a] = await table.seat(2, { maxPlayers: 2, maxSpectators: 1 });
    const watcher = await table.join("w", { spectate: true, name: "A" });
    expect(watcher).toMatchObject({ seat: null, status: "running" });
    expect(a.players).toHaveLength(2);
    await expect(table.join("x", { spectate: true })).rejects.toMatchObject({ code: "full" });
    for (const call of [() => watcher.send("win"), () => watcher.pause(), () => watcher.voteKick(1)]) {
      expect(call).toThrow(expect.objectContaining({ code: "not-allowed" }));
    }
    watcher.chat("gg");
    await table.expectInSync();
    expect(a.heard.chat).toEqual([{ seat: null, name: "A (2)", text: "gg", to: null }]);
    await table.network.run(watcher.leave());
    await table.join("x", { spectate: true });
  });

  test("can be refused, and need the password", async () => {
    const table = new Table();
    await table.host({ maxSpectators: 1, password: "sesame" });
    await expect(table.join("w", { spectate: true })).rejects.toMatchObject({ code: "wrong-password" });
    const closed = new Table();
    await closed.host({ maxSpectators: 0, password: "sesame" });
    await expect(closed.join("w", { spectate: true, password: "sesame" })).rejects.toMatchObject({
      code: "not-allowed",
    });
  });

  test("never slow a strict match or its start", async () => {
    const table = new Table({}, bigWorld);
    const [a, b] = await table.seat(2, { pacing: "strict", lobby: true });
    table.machine("w", { latency: 400, bandwidth: 50_000 });
    const watcher = await table.join("w", { spectate: true });
    b.ready();
    await table.advance(300);
    a.start();
    await table.until(() => a.tick > 0, 2000);
    expect(watcher.status).toBe("lobby");
    table.machine("w").crash();
    await table.advance(4000);
    expect(longestGap(a)).toBeLessThan(55);
    expect(a.stats.lookAhead).toBeLessThanOrEqual(5);
  });
});
