import { describe, expect, test } from "vitest";
import { PROBATION_MS, range, Table } from "../match/harness.ts";
import { probe } from "../support/probe.ts";
import {
  afterTicks,
  expectEachTickOnce,
  follow,
  heroOf,
  hold,
  paceOf,
  playing,
  run,
  runner,
  runnerGame,
  TICK_MS,
} from "./harness.ts";

test("without predict, predicted shows the confirmed game", async () => {
  const [table, a, b] = await playing([false, undefined]);
  a.send("grab");
  await table.advance(500);
  expect(b.predicted.state).toBe(b.state);
  expect([b.predicted.tick, b.predicted.alpha, b.seen.ticks.at(-1).tick]).toEqual([b.tick, b.alpha, b.tick]);
  expect(b.seen.events).toEqual([{ kind: "grabbed", seat: 0, id: 1 }]);
  expect(b.stats.prediction).toEqual({ ahead: 0, rollbacks: 0, time: 0, delay: 0 });
  await expect(table.join("c", { predict: "yes" })).rejects.toThrow('true or false, or "commands"');
});

describe.each([
  ["flow", {}],
  ["strict", { pacing: "strict" }],
  ["batched flow", { sendPeriod: 2 }],
])("in %s pacing", (_, options) => {
  test.each([0, 1])("seat %i's input shows in the next tick, and a hold of N ticks is N ticks", async (seat) => {
    const [table, ...matches] = await playing([true, true], { options });
    const match = matches[seat];
    for (let round = 1; round <= 12; round++) {
      await table.advance(round * 1.3);
      const { x } = heroOf(match.predicted, seat);
      let shown = 0;
      match.setInput({ x: 1 });
      afterTicks(match, 1, () => (shown = heroOf(match.predicted, seat).x));
      afterTicks(match, round, () => match.setInput({ x: 0 }));
      await table.advance(700);
      expect([shown, ...matches.map((other) => heroOf(other, seat).x)]).toEqual([x + 1, x + round, x + round]);
    }
    expect([match.seen.wrongTicks, match.seen.corrections, match.stats.prediction.rollbacks]).toEqual([0, 0, 0]);
    expectEachTickOnce(match);
  });
});

test("a player runs ahead by what the link needs, and a command runs on the tick that was predicted", async () => {
  const [table, a, b] = await playing([false, true]);
  expect(b.stats.prediction.ahead).toBeGreaterThanOrEqual(6);
  expect(b.stats.prediction.ahead).toBeLessThanOrEqual(8);
  const tick = b.predicted.tick + 1;
  b.send("note", { n: 7 });
  await table.advance(TICK_MS + 1);
  expect([b.predicted.state.notes, b.state.notes]).toEqual([[[1, 7, tick, 0]], []]);
  expect(b.pending).toHaveLength(1);
  await table.advance(500);
  expect([a.state.notes, b.pending]).toEqual([[[1, 7, tick, 0]], []]);
});

test("another player's input is corrected, and nobody goes out of sync", async () => {
  const [table, a, b, c] = await playing([false, true, true]);
  await hold(table, c, 30);
  expect(b.seen.corrections).toBe(2);
  expect(b.stats.prediction.rollbacks).toBeGreaterThan(0);
  expect(heroOf(b.predicted, 2).x).toBe(30);
  expectEachTickOnce(b);
  await table.expectInSync([a, b, c]);
});

test("a rollback that changes nothing is no correction", async () => {
  const [table, a, b] = await playing([false, true]);
  a.send("grab");
  await table.advance(300);
  a.send("grab");
  await table.advance(300);
  expect(b.seen.corrections).toBe(1);
});

test.each([
  ["twice a tick while nothing is mispredicted", () => {}, 2, 2],
  ["once for each tick of the lead if the rules ask whether they are predicted", (ctx) => ctx.predicting, 7, 10],
])("step runs %s", async (_, look, least, most) => {
  let runs = 0;
  const counted = runnerGame({
    step(state, ctx) {
      runs++;
      look(ctx);
      run(state, ctx);
    },
  });
  const table = new Table({}, runner);
  await table.host();
  const b = await table.join("b", { predict: true }, undefined, counted);
  await table.advance(3000);
  runs = 0;
  await hold(table, b, 60);
  const ticks = [...b.ticks.values()].filter(({ at }) => at > table.network.now - 1900 - TICK_MS).length;
  expect(runs / ticks).toBeGreaterThan(least - 0.05);
  expect(runs / ticks).toBeLessThan(most + 0.05);
});

test("what the rules leave out of a prediction is never confirmed", async () => {
  const seats = new Set();
  const game = runnerGame({
    step(state, ctx) {
      seats.add(ctx.predicting?.seat);
      if (!ctx.predicting) run(state, ctx);
    },
  });
  const [table, a, b] = await playing([false, true], { game });
  await hold(table, b, 10);
  expect([heroOf(a, 1).x, heroOf(b.predicted, 1).x, seats]).toEqual([10, 10, new Set([undefined, 1])]);
  await table.expectInSync([a, b]);
});

test("99% of a lone mover's ticks prove right at 5% loss and 10 ms jitter", async () => {
  const [table, , b] = await playing([false, true], { conditions: { loss: 0.05, jitter: 10 } });
  for (let change = 0; change < 300; change++) {
    b.setInput({ x: change % 2 });
    await table.advance(203);
  }
  expect(b.seen.wrongTicks / b.seen.ticks.length).toBeLessThan(0.01);
  expectEachTickOnce(b);
});

test("a change of latency is followed by small changes of pace", async () => {
  const [table, , b] = await playing([false, true]);
  for (const [latency, ahead] of [
    [90, 12],
    [20, 3],
  ]) {
    table.network.set({ latency });
    await table.advance(8000);
    expect(Math.abs(b.stats.prediction.ahead - ahead)).toBeLessThanOrEqual(1);
  }
  const { least, most } = paceOf(b);
  expect(least).toBeGreaterThan(0.88);
  expect(most).toBeLessThan(1.12);
  expectEachTickOnce(b);
});

test("past the bound a player gets input delay, and holds stay exact", async () => {
  const [table, a, b] = await playing([false, true], { conditions: { latency: 300 } });
  await table.advance(5000);
  let most = 0;
  b.predicted.on("tick", (tick) => (most = Math.max(most, tick - b.tick)));
  for (const ticks of [1, 6, 20]) await hold(table, b, ticks);
  expect([heroOf(a, 1).x, b.seen.wrongTicks]).toEqual([27, 0]);
  expect(most).toBeLessThanOrEqual(16);
  expect(b.stats.prediction.delay).toBe(22);
});

test("in an outage the prediction stops at its bound, and the master waits for nobody", async () => {
  const [table, a, b] = await playing([false, true]);
  const { tick } = a;
  table.network.partition(["a"], ["b"]);
  await table.advance(1500);
  expect([a.tick - tick, b.predicted.tick - b.tick]).toEqual([90, 18]);
  table.network.heal();
  await table.advance(3000);
  await hold(table, b, 6);
  expect(heroOf(a, 1).x).toBe(6);
  expectEachTickOnce(b);
});

test("a machine that cannot afford to run each tick twice shows the confirmed game, and keeps up", async () => {
  const table = new Table({}, runner);
  const a = await table.host();
  const slow = runnerGame({
    step(state, ctx) {
      run(state, ctx);
      table.machine("b").spend(10);
    },
  });
  const b = await table.join("b", { predict: true }, undefined, slow);
  await table.advance(10_000);
  await hold(table, b, 6);
  expect([b.status, b.stats.prediction.ahead, heroOf(a, 1).x]).toEqual(["running", 0, 6]);
});

test("a pause stops the prediction where it is, and a hold across it is exact", async () => {
  const [table, a, b] = await playing([false, true]);
  await hold(table, b, 20);
  b.setInput({ x: 1 });
  const from = b.predicted.tick;
  await table.advance(40);
  a.pause();
  await table.advance(1000);
  const { tick } = b.predicted;
  b.setInput({ x: 0 });
  await table.advance(1000);
  expect([b.status, b.predicted.tick]).toEqual(["paused", tick]);
  b.resume();
  await table.advance(1500);
  expect([heroOf(a, 1).x, b.seen.wrongTicks, b.seen.corrections]).toEqual([20 + tick - from, 0, 0]);
  expectEachTickOnce(b);
});

test("prediction goes on at another speed", async () => {
  const [table, a, b] = await playing([false, true]);
  a.setSpeed("slower");
  await table.advance(4000);
  const since = table.network.now;
  await hold(table, b, 6);
  a.setSpeed("normal");
  expect(paceOf(b, since, 2 * TICK_MS).least).toBeGreaterThan(0.9);
  await table.advance(2000);
  await hold(table, b, 6);
  expect([heroOf(a, 1).x, b.seen.wrongTicks]).toEqual([12, 0]);
  expectEachTickOnce(b);
});

test("after a load the prediction is of the loaded game", async () => {
  const [table, a, b] = await playing([true, true]);
  await a.save(1);
  const saved = a.tick;
  await hold(table, b, 30);
  const atReset = [];
  b.on("reset", () => atReset.push([b.predicted.tick, heroOf(b.predicted, 1).x]));
  await table.network.run(a.load(1));
  await table.advance(1000);
  expect(atReset).toEqual([[saved, 0]]);
  await hold(table, b, 6);
  expect([heroOf(a, 1).x, heroOf(b.predicted, 1).x]).toEqual([6, 6]);
});

test("prediction goes on after a takeover, for the new host and the others", async () => {
  const [table, , b, c] = await playing([true, true, true]);
  table.machine("a").crash();
  await table.until(() => b.master !== 0 && c.status === "running");
  await table.advance(6000);
  await hold(table, b, 6);
  await hold(table, c, 9);
  expect([heroOf(c, 1).x, heroOf(b, 2).x]).toEqual([6, 9]);
  expect([b, c].map((match) => match.stats.prediction.ahead > 0)).toEqual([b.master !== 1, b.master !== 2]);
  for (const match of [b, c]) expectEachTickOnce(match);
});

test("prediction goes on after a repair, from the repaired state", async () => {
  const [table, a, b, c] = await playing([false, true, false]);
  await table.advance(PROBATION_MS);
  heroOf(b, 0).x = 500;
  await table.until(() => b.heard.reset.length > 0);
  await table.advance(3000);
  await hold(table, b, 6);
  expect([heroOf(b.predicted, 0).x, heroOf(a, 1).x]).toEqual([0, 6]);
  await table.expectInSync([a, b, c]);
});

test("when the game ends, the prediction is the last confirmed state", async () => {
  const [table, a, b] = await playing([false, true]);
  b.setInput({ x: 1 });
  a.send("win");
  await table.advance(1000);
  expect([b.status, b.predicted.tick]).toEqual(["ended", b.tick]);
  expect(b.predicted.state).toBe(b.state);
});

test("the last commands of a player who leaves still run", async () => {
  const [table, a, b] = await playing([false, true], { conditions: { latency: 5 } });
  for (const n of range(3)) b.send("note", { n });
  await table.network.run(b.leave());
  await table.advance(500);
  expect(a.state.notes.map((note) => note[1])).toEqual([0, 1, 2]);
});

test("a spectator's prediction is the confirmed game", async () => {
  const [table] = await playing([false]);
  const watcher = follow(table, await table.join("b", { predict: true, spectate: true }));
  await table.advance(1000);
  expect(watcher.predicted.state).toBe(watcher.state);
  expect(watcher.seen.ticks.at(-1).tick).toBe(watcher.tick);
  expect(() => watcher.setInput({ x: 1 })).toThrow("holds no seat");
});

describe("prediction harms nothing", () => {
  test("when the page changes the predicted state", async () => {
    const [table, a, b] = await playing([false, true]);
    b.predicted.on("tick", () => heroOf(b.predicted, 0).x++);
    await hold(table, a, 10);
    await table.expectInSync([a, b]);
    expect(b.heard.desync).toEqual([]);
  });

  test("when a command throws: the rest is still predicted", async () => {
    const [table, a, b] = await playing([false, true]);
    b.send("fail");
    b.send("note", { n: 1 });
    await table.advance(2 * TICK_MS);
    expect([b.predicted.state.prize, b.predicted.state.notes.length]).toEqual([null, 1]);
    await table.expectInSync([a, b]);
    expect(b.heard.rejected).toMatchObject([{ name: "fail" }]);
    expectEachTickOnce(b);
  });

  test("when step throws in predicted ticks alone: the confirmed game is shown, with one warning", async () => {
    const game = runnerGame({
      step(state, ctx) {
        run(state, ctx);
        if (ctx.predicting) throw new Error("far away");
      },
    });
    const [table, a, b] = await playing([false, true], { game });
    b.setInput({ x: 1 });
    await table.expectInSync([a, b]);
    expect(b.predicted.state).toBe(b.state);
    expect(table.warnings()).toEqual([expect.stringMatching(/A prediction failed.*far away/)]);
    expectEachTickOnce(b);
  });
});

describe('predict: "commands"', () => {
  test("shows own commands at once on the confirmed state, and runs no step", async () => {
    let runs = 0;
    const counted = runnerGame({
      step(state, ctx) {
        runs++;
        run(state, ctx);
      },
    });
    const table = new Table({}, runner);
    const a = await table.host();
    const b = follow(table, await table.join("b", { predict: "commands" }, undefined, counted));
    a.setInput({ x: 1 });
    await table.advance(1000);
    expect(b.predicted.state).toBe(b.state);
    const before = runs - b.tick;
    const shown = new Set();
    b.on("tick", () =>
      shown.add(
        `${b.predicted.tick - b.tick} ${heroOf(b.predicted, 0).x - heroOf(b, 0).x} ${b.predicted.state.notes.length}`,
      ),
    );
    b.send("note", { n: 1 });
    b.send("note", { n: 2 });
    expect([b.predicted.state.notes.length, b.state.notes.length]).toEqual([2, 0]);
    await table.advance(500);
    expect([shown, runs - b.tick]).toEqual([new Set(["0 0 2"]), before]);
    expect(b.predicted.state).toBe(b.state);
    expectEachTickOnce(b);
  });

  test("shows them in a pause, and takes back one that is refused", async () => {
    const [table, a, b] = await playing([false, "commands"]);
    a.pause();
    await table.advance(100);
    a.send("grab");
    await table.advance(500);
    b.send("grab");
    await table.advance(1000);
    expect([b.predicted.state.prize, b.state.prize]).toEqual([1, null]);
    a.resume();
    await table.advance(1000);
    expect([b.predicted.state.prize, b.seen.cancelled]).toMatchObject([0, [{ kind: "grabbed", seat: 1 }]]);
  });
});

test("a command cannot name a tick more than 64 ahead, and none overtakes one that waits", async () => {
  const [table, a] = await playing([false]);
  const note = (n, ticksEarly) =>
    probe(a).issue({ kind: "game", index: 2, args: { n }, tick: a.tick + 1 + ticksEarly });
  const next = a.tick + 1;
  for (const [n, ticksEarly] of [65, -5, 64, 0].entries()) note(n, ticksEarly);
  await table.advance(1500);
  expect(a.state.notes.map(([, n, tick]) => [n, tick - next])).toEqual([
    [0, 0],
    [1, 0],
    [2, 64],
    [3, 64],
  ]);
});

test("only the master may say who is silent", async () => {
  const [table, a, b] = await playing([false, false]);
  probe(b).issue({ kind: "silence", seat: 0, silent: true });
  await table.advance(500);
  expect([heroOf(a, 0).awayTicks, b.heard.rejected.length]).toEqual([0, 1]);
});
