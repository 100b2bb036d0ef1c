import { t } from "lockstride";
import { expect, test } from "vitest";
import { afterTicks, heroOf, playing, run, runnerGame, TICK_MS } from "./harness.ts";

function tap(match) {
  match.setInput({ fire: true });
  match.setInput({ fire: false });
}

const withStep = (step) =>
  runnerGame({
    step(state, ctx) {
      run(state, ctx);
      step(state, ctx);
    },
  });

test("an own event is raised in the next tick, once, and the confirmed one follows apart", async () => {
  const [table, , b] = await playing([false, true]);
  tap(b);
  await table.advance(TICK_MS + 1);
  expect([b.seen.events.length, b.heard.event.length]).toEqual([1, 0]);
  await table.advance(1000);
  expect([b.seen.events.length, b.heard.event.length, b.seen.cancelled]).toEqual([1, 1, []]);
});

test("another player's event is raised once, when it is known, through any number of rollbacks", async () => {
  const [table, a, b, c] = await playing([false, true, true]);
  for (let round = 0; round < 20; round++) {
    tap(a);
    tap(b);
    for (const x of [1, 0, -1, 0]) {
      c.setInput({ x });
      await table.advance(31);
    }
  }
  await table.advance(1000);
  expect([b.seen.events.length, new Set(b.seen.events.map(({ id }) => id)).size, b.seen.cancelled]).toEqual([
    40,
    40,
    [],
  ]);
});

test.each([true, "commands"])("an event that does not come true is cancelled, with predict: %s", async (mode) => {
  const [table, a, b] = await playing([false, mode]);
  b.send("grab");
  a.send("grab");
  await table.advance(1000);
  expect(b.seen.events).toMatchObject([{ seat: 1 }, { seat: 0 }]);
  expect(b.seen.cancelled).toEqual([b.seen.events[0]]);
});

test.each([
  ["x", (x) => ({ x })],
  ["position", (x) => ({ position: [x, 0] })],
  ["a fraction", (x) => ({ loudness: 1 / (x + 3) })],
])("an event that a rollback moves in %s is not raised again", async (_, place) => {
  const game = withStep((state, ctx) => {
    if (ctx.tick % 30 === 0) ctx.emit({ kind: "beat", ...place(state.heroes.get(0).x) });
  });
  const [table, a, b] = await playing([false, true], { game });
  for (let change = 0; change < 100; change++) {
    a.setInput({ x: change % 2 });
    await table.advance(47);
  }
  await table.until(() => b.tick % 30 === 15);
  expect(b.seen.events.map(({ id, ...event }) => event)).not.toEqual(b.heard.event.slice(-b.seen.events.length));
  expect([b.seen.events.length, b.seen.cancelled]).toEqual([
    Math.floor(b.predicted.tick / 30) - Math.floor((b.seen.ticks[0].tick - 1) / 30),
    [],
  ]);
});

test("an event that a rollback puts off by a few ticks is not raised again", async () => {
  const game = withStep((state, ctx) => {
    if (state.heroes.get(0).x === 30 && ctx.players[0].input.x === 1) ctx.emit({ kind: "goal" });
  });
  const [table, a, b] = await playing([false, true], { game });
  a.setInput({ x: 1 });
  afterTicks(a, 28, () => a.setInput({ x: 0 }));
  afterTicks(a, 31, () => a.setInput({ x: 1 }));
  await table.advance(2000);
  expect([b.seen.events.length, b.seen.cancelled, b.seen.corrections]).toEqual([1, [], 3]);
});

test("an event that differs in a whole number is another one", async () => {
  const game = withStep((state, ctx) => {
    if (ctx.tick === 400) ctx.emit({ kind: "won", seat: state.prize ?? 9 });
  });
  const [table, a, b] = await playing([false, true], { game });
  await table.until(() => a.tick >= 398);
  a.send("grab");
  await table.advance(1000);
  expect(b.seen.events.filter(({ kind }) => kind === "won")).toMatchObject([{ seat: 9 }, { seat: 0 }]);
  expect(b.seen.cancelled).toMatchObject([{ kind: "won", seat: 9 }]);
});

test.each([
  ["a load", (table, a) => table.network.run(a.load(1))],
  ["the end", (_, a) => a.send("win")],
  ["leaving", (table, _, b) => table.network.run(b.leave())],
])("%s cancels the events that it cuts off", async (_, cut) => {
  const [table, a, b] = await playing([false, true]);
  await a.save(1);
  afterTicks(b, 1, () => b.setInput({ fire: true }));
  afterTicks(b, 4, () => b.setInput({ fire: false }));
  await table.until(() => b.seen.events.length >= 1);
  await cut(table, a, b);
  await table.advance(1000);
  expect(b.seen.cancelled.length).toBeGreaterThan(0);
  expect(b.seen.events.length - b.seen.cancelled.length).toBe(b.heard.event.length);
});

test.each([
  ["the match's generator", (_hero, ctx) => ctx.random, true],
  ["a generator of their own", (hero) => hero.random, false],
])("one player's draws from %s spoil another's prediction: %s", async (_, generator, isSpoilt) => {
  const game = runnerGame({
    input: { fire: t.bool() },
    onJoin: (state, { seat }, { random }) => state.heroes.set(seat, { luck: 0, random: random.fork() }),
    step(state, ctx) {
      for (const { seat, input } of ctx.players) {
        const hero = state.heroes.get(seat);
        if (input.fire) hero.luck = generator(hero, ctx).int(0, 1_000_000);
      }
    },
  });
  const [table, a, b] = await playing([false, true], { game });
  tap(b);
  tap(a);
  await table.advance(TICK_MS + 1);
  const { luck } = heroOf(b.predicted, 1);
  await table.advance(1000);
  expect([luck > 0, heroOf(a, 1).luck !== luck]).toEqual([true, isSpoilt]);
  await table.expectInSync([a, b, await table.join("c")]);
});
