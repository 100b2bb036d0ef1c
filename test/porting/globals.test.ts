import { defineGame, math, openReplay, t } from "lockstride";
import { simulate } from "lockstride/testing";
import { expect, test } from "vitest";
import { Table } from "../match/harness.ts";

const named = { name: "globals", version: "1", deterministicGlobals: true };
const look = () => [Math.random, Math.sin, Math.log2, Date, Date.now, performance.now, Object.keys(performance).join()];

function during(read, ticks = 1) {
  const world = simulate(
    defineGame({ ...named, setup: () => ({ seen: null }), step: (state, ctx) => (state.seen = read(ctx)) }),
  );
  world.step(ticks);
  return world.state.seen;
}

test("Math.random draws from ctx.random", () => {
  expect(during(() => [Math.random(), Math.random()])).toEqual(
    during(({ random }) => [random.float(), random.float()]),
  );
});

test("the clocks follow the tick", () => {
  const read = () => [
    performance.now(),
    Date.now(),
    new Date().toISOString(),
    Date(),
    new Date(5).getTime(),
    new Date() instanceof Date,
  ];
  expect(during(read, 30)).toEqual([
    1500,
    1577836801500,
    "2020-01-01T00:00:01.500Z",
    "Wed, 01 Jan 2020 00:00:01 GMT",
    5,
    true,
  ]);
});

test("Math's functions are math's, and take what Math's take", () => {
  const names = Object.keys(math);
  expect(during(() => names.map((name) => Math[name](0.3, 0.7)))).toEqual(names.map((name) => math[name](0.3, 0.7)));
  expect(during(() => ["2" ** "3", Math.hypot("3", 4), Math.sin(), Math.exp(null)])).toEqual([8, 5, Number.NaN, 1]);
});

test("those that math lacks never change, because replays depend on them", () => {
  const names = ["acosh", "asinh", "atanh", "cosh", "expm1", "log1p", "log2", "log10", "sinh", "tanh"];
  const results = during(() => names.map((name) => Math[name](name === "acosh" ? 1.3 : 0.3)));
  for (const [index, name] of names.entries())
    expect(results[index]).toBeCloseTo(Math[name](name === "acosh" ? 1.3 : 0.3), 14);
  expect(during(() => [Math.log2(8), Math.log10(1000)])).toEqual([3, 3]);
  expect(results.join(" ")).toMatchInlineSnapshot(
    `"0.7564329108569596 0.29567304756342244 0.30951960420311175 1.0453385141288605 0.3498588075760031 0.26236426446749106 -1.7369655941662063 -0.5228787452803376 0.3045202934471426 0.2913126124515909"`,
  );
});

test("outside the rules the globals are untouched, also after a throw, and without the option inside them too", () => {
  const before = look();
  expect(() => during(() => JSON.parse("{"))).toThrow("The game failed");
  expect(look()).toEqual(before);
  let inside = [];
  simulate(
    defineGame({ ...named, deterministicGlobals: false, setup: () => ({}), step: () => (inside = look()) }),
  ).step();
  expect(inside).toEqual(before);
});

test("a game that uses them stays in sync through a late join, prediction and its replay", async () => {
  const game = defineGame({
    ...named,
    input: { x: t.int(0, 9) },
    setup: () => ({ sum: Math.random(), at: 0 }),
    onJoin: (state) => (state.sum += Math.random()),
    step(state, ctx) {
      state.sum += Math.tanh(Math.random() * ctx.players[0].input.x);
      state.at = Date.now() + performance.now();
    },
  });
  const table = new Table({}, game);
  const a = await table.host();
  const before = look();
  a.on("tick", (tick) => a.setInput({ x: tick % 10 }) ?? expect(look()).toEqual(before));
  await table.advance(1000);
  await table.join("b", { predict: true });
  await table.expectInSync();
  const replay = await openReplay(game, await a.replay());
  replay.seek(replay.length);
  expect([replay.state, table.warnings()]).toEqual([a.state, []]);
  const plain = defineGame({ ...game, deterministicGlobals: false });
  await expect(table.join("c", {}, a, plain)).rejects.toThrow("deterministicGlobals");
});
