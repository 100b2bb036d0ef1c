import { describe, expect, test } from "vitest";
import { diaryGame, dropsOf, longestGap, measureDelays, notesOf, range, Table } from "./harness.ts";

/** Each value that `read` takes over some time, without repeats in a row. */
async function history(table, ms, read) {
  const values = [read()];
  for (let passed = 0; passed < ms; passed += 100) {
    await table.advance(100);
    if (read() !== values.at(-1)) values.push(read());
  }
  return values;
}

async function ticksPerSecond(table, match, seconds = 4) {
  await table.advance(3000);
  const { tick } = match;
  await table.advance(seconds * 1000);
  return (match.tick - tick) / seconds;
}

describe("strict pacing", () => {
  test("a command runs one look-ahead after it was issued, for everyone, the master's player included", async () => {
    const table = new Table();
    table.machine("c", { latency: 120 });
    const matches = await table.seat(3, { pacing: "strict" });
    await table.advance(3000);
    const { lookAhead } = matches[0].stats;
    const issued = [];
    for (const n of range(30)) {
      const match = matches[n % 3];
      issued.push(match.tick + lookAhead);
      match.send("note", { n });
      await table.advance(37);
    }
    await table.advance(1000);
    expect(matches[0].state.notes.toSorted((x, y) => x.n - y.n).map(({ tick }) => tick)).toEqual(issued);
    expect(matches.map(dropsOf)).toEqual([{}, {}, {}]);
  });

  test.each([
    [1, 0],
    [2, 0],
    [3, 10],
  ])("eight players at 5%% loss stand still under 1%% of the time, within 6 ticks (seed %d)", async (seed, jitter) => {
    const table = new Table({ seed, loss: 0.05, jitter });
    const [a] = await table.seat(8, { pacing: "strict" });
    await table.advance(15_000);
    const { tick } = a;
    const lookAheads = await history(table, 60_000, () => a.stats.lookAhead);
    expect(a.tick - tick).toBeGreaterThan(1200 * 0.99);
    expect(Math.max(...lookAheads)).toBeLessThanOrEqual(6);
    expect(lookAheads.length).toBeLessThanOrEqual(2);
  });

  test("timing tightens at once when a link worsens, relaxes slowly, and loses no command", async () => {
    const table = new Table();
    const [a, b] = await table.seat(3, { pacing: "strict" });
    let sent = 0;
    const stop = b.on("tick", () => b.send("note", { n: sent++ }));
    table.machine("b").set({ latency: 450 });
    await table.until(() => a.stats.lookAhead >= 18, 6000);
    await table.advance(5000);
    expect(a.stats).toMatchObject({ period: 3, slowest: { seat: 1, cause: "link" } });
    expect(await ticksPerSecond(table, a)).toBeCloseTo(20, 0);

    const tight = a.stats.lookAhead;
    table.machine("b").set({ latency: 50 });
    expect(await history(table, 10_000, () => a.stats.lookAhead)).toEqual([tight]);
    const steps = await history(table, 50_000, () => a.stats.lookAhead);
    expect(steps).toEqual(steps.toSorted((x, y) => y - x));
    expect(a.stats).toMatchObject({ period: 1, lookAhead: 4, slowest: null });
    stop();
    await table.until(() => b.pending.length === 0);
    expect(notesOf(a, 1)).toEqual(range(sent));
  });

  test("an unbatched match changes its look-ahead only", async () => {
    const table = new Table({ latency: 400 });
    const [a] = await table.seat(2, { pacing: "strict", batched: false });
    expect(await ticksPerSecond(table, a)).toBe(20);
    expect(a.stats).toMatchObject({ period: 1, lookAhead: 18, tickRate: 20 });
    expect(dropsOf(a)).toEqual({});
  });

  test("the tick rate falls to what the slowest machine can simulate, and comes back", async () => {
    const table = new Table();
    const [a] = await table.seat(2, { pacing: "strict" });
    let tickMs = 1;
    await table.join(
      "c",
      {},
      a,
      table.slowGame("c", () => tickMs),
    );
    tickMs = 100;
    await table.advance(10_000);
    expect(a.stats).toMatchObject({ tickRate: 9, slowest: { seat: 2, cause: "cpu" } });
    const since = table.network.now;
    expect(await ticksPerSecond(table, a)).toBeCloseTo(9, 0);
    expect(longestGap(a, since)).toBeLessThan(130);
    tickMs = 1;
    await table.until(() => a.stats.tickRate === 20);
    await table.expectInSync();
  });

  test("the latency margin plans for more of the round trip", async () => {
    const table = new Table({ latency: 95 });
    const [a, b] = await table.seat(2, { pacing: "strict" });
    const lookAheads = [];
    for (const margin of [0, 1, 2, 3]) {
      b.setLatencyMargin(margin);
      await table.advance(2000);
      lookAheads.push(a.stats.lookAhead);
    }
    expect(lookAheads).toEqual([5, 7, 9, 13]);
  });

  test("the match waits for a silent seat, names it, and goes on when it is back", async () => {
    const table = new Table();
    const [a, b, c] = await table.seat(3, { pacing: "strict" });
    table.machine("c").disconnect();
    await table.advance(1000);
    const { tick } = a;
    await table.advance(30_000);
    for (const match of [a, b]) {
      expect(match).toMatchObject({ status: "waiting", waitingFor: [2], tick });
      expect(match.stats.slowest).toEqual({ seat: 2, cause: "link" });
    }
    table.machine("c").reconnect();
    await table.until(() => [a, b, c].every((match) => match.status === "running"), 2000);
    expect(a.waitingFor).toEqual([]);
    expect(a.stats.lookAhead).toBeLessThanOrEqual(6);
    await table.expectInSync();
  });

  test("the wait ends with the seat's hold", async () => {
    const table = new Table();
    const [a, b] = await table.seat(3, { pacing: "strict", seatHoldMs: 8000 });
    table.machine("c").crash();
    expect(await table.until(() => b.players.length === 2)).toBeLessThan(8500);
    expect(a.state.comings.at(-1)).toMatch("timed out 2");
    await table.expectInSync([a, b]);
  });

  test("nobody waits for a joiner", async () => {
    const table = new Table();
    const [a] = await table.seat(2, { pacing: "strict" });
    await table.join("c");
    await table.advance(2000);
    expect(longestGap(a)).toBeLessThan(55);
  });
});

describe.each(["flow", "strict"])("time in %s pacing", (pacing) => {
  test.each(range(10).map((n) => n + 1))("a send period of %d", async (sendPeriod) => {
    const table = new Table();
    const [a, b] = await table.seat(2, { pacing, sendPeriod });
    await table.advance(5000);
    let datagrams = 0;
    const since = table.network.now;
    const stop = table.network.tap(() => datagrams++);
    const delays = await measureDelays(table, b, 40);
    stop();
    const ticks = (table.network.now - since) / 50;
    if (sendPeriod > 1) expect(datagrams / ticks).toBeLessThan(2 / sendPeriod + 0.15);
    expect(delays.at(-1)).toBeLessThanOrEqual(200 + 150 * sendPeriod);
    expect(longestGap(b, since)).toBeLessThan(65);
    expect(b.stats.period).toBe(sendPeriod);
    expect([dropsOf(a), dropsOf(b)]).toEqual([{}, {}]);
  });

  test("the seven speeds scale wall time, within 1 to 60 ticks a second", async () => {
    const speeds = ["slowest", "slower", "slow", "normal", "fast", "faster", "fastest"];
    for (const [tickRate, expected] of [
      [20, [5, 10, 15, 20, 30, 40, 60]],
      [2, [1, 1, 1.5, 2, 3, 4, 6]],
      [40, [10, 20, 30, 40, 60, 60, 60]],
    ]) {
      const table = new Table({}, diaryGame({ tickRate }));
      const [a, b] = await table.seat(2, { pacing });
      for (const [index, speed] of speeds.entries()) {
        b.setSpeed(speed);
        await table.until(() => a.speed === speed);
        expect(Math.abs((await ticksPerSecond(table, b)) - expected[index])).toBeLessThanOrEqual(0.25);
      }
      await table.expectInSync();
    }
  });

  test("commands that wait in a pause are rejected when a hook ends the game", async () => {
    const table = new Table({}, diaryGame({ onLeave: (_state, _player, ctx) => ctx.end({ winner: 0 }) }));
    const [a, b] = await table.seat(2);
    a.pause();
    await table.advance(300);
    a.send("note", { n: 1 });
    void b.leave();
    await table.advance(500);
    expect(a).toMatchObject({ status: "ended", pending: [], heard: { rejected: [{ name: "note" }] } });
  });

  test("a pause stops the ticks on the same one everywhere; chat and joining go on, and commands wait", async () => {
    const table = new Table();
    const [a, b] = await table.seat(2, { pacing });
    b.pause();
    await table.advance(1000);
    const { tick } = a;
    b.send("note", { n: 1 });
    b.send("note", { n: 2 });
    b.chat("brb");
    const c = await table.join("c");
    await table.advance(120_000);
    for (const match of [a, b, c]) expect(match).toMatchObject({ status: "paused", tick, checksum: a.checksum });
    expect(a.state).toMatchObject({ notes: [], comings: [expect.anything(), expect.anything(), `join 2 at ${tick}`] });
    expect(b.pending.map(({ args }) => args.n)).toEqual([1, 2]);
    expect(a.heard.chat).toMatchObject([{ text: "brb" }]);

    c.resume();
    await table.expectInSync();
    expect(c.state.notes).toEqual([1, 2].map((n) => ({ seat: 1, n, tick: tick + 1 })));
    expect(b.heard.status).toEqual(["paused", "running"]);
    expect(b.pending).toEqual([]);
  });
});

test.each([
  [{ controls: "admins" }, "running"],
  [{ dedicated: true }, "running"],
  [{ dedicated: true, controls: "everyone" }, "paused"],
])("with %o, a player's pause leaves the match %s", async (options, status) => {
  const table = new Table();
  const [a, b] = await table.seat(2, options);
  b.pause();
  await table.advance(500);
  expect(a.status).toBe(status);
  expect(b.heard.rejected.map(({ name }) => name)).toEqual(status === "paused" ? [] : ["pause"]);
  a.pause();
  await table.until(() => b.status === "paused", 500);
});
