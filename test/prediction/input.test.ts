import { readFileSync } from "node:fs";
import { defineGame, openReplay, t } from "lockstride";
import { simulate } from "lockstride/testing";
import { describe, expect, test } from "vitest";
import guestBook from "../fixtures/guest-book.ts";
import { diary, Table } from "../match/harness.ts";
import { heroOf, playing, runner, runnerGame } from "./harness.ts";

describe("in simulate", () => {
  test("input holds until it is changed, and fields that are left out keep their value", () => {
    const world = simulate(runner, { players: 2 });
    world.as(1).setInput({ x: 1 });
    world.step(6);
    world.as(1).setInput({ aim: 90 });
    world.step(2);
    expect([heroOf(world, 0).x, heroOf(world, 1)]).toMatchObject([0, { x: 8, aim: 90 }]);
  });

  test("a press and a release between two ticks last one tick, and any other change counts as it ends", () => {
    const world = simulate(runner);
    for (const input of [
      { fire: true, x: 1 },
      { fire: false, aim: 5 },
      { x: -1, aim: 7 },
    ])
      world.as(0).setInput(input);
    world.step(3);
    expect(heroOf(world, 0)).toMatchObject({ shots: 1, x: -3, aim: 7 });
  });

  test("a player who is not connected holds nothing down", () => {
    const world = simulate(runner);
    world.as(0).setInput({ x: 1 });
    world.step(2);
    world.setConnected(0, false);
    world.step(5);
    world.setConnected(0, true);
    world.step(1);
    expect(heroOf(world, 0)).toMatchObject({ x: 3, awayTicks: 5 });
  });

  test("a bot gives input", () => {
    const world = simulate(runnerGame({ testBot: () => ({ input: { x: -1 } }) }), { bots: true });
    world.step(4);
    expect(heroOf(world, 0).x).toBe(-4);
  });

  test("the rules cannot change what is held", () => {
    const game = runnerGame({ step: (state, { players }) => (heroOf({ state }, 0).x += players[0].input.x++) });
    const world = simulate(game);
    world.step(3);
    expect(heroOf(world, 0).x).toBe(0);
  });
});

test("input that does not fit is refused by name, and an id cannot be held", async () => {
  const [, a] = await playing([false]);
  expect(() => a.setInput({ x: 2 })).toThrow("The input: x must be a whole number from -1 to 1, not 2.");
  expect(() => a.setInput({ fier: true })).toThrow('Did you mean "fire"?');
  expect(() => a.setInput("left")).toThrow("must be an object");
  const plain = await new Table({}, diary).host();
  expect(() => plain.setInput({ x: 1 })).toThrow('unknown key "x"');
  const withId = { name: "a", version: "1", input: { target: t.player() }, setup: () => ({}) };
  expect(() => defineGame(withId)).toThrow("input cannot hold an id");
});

test("a build with other input is refused", async () => {
  const [table] = await playing([false]);
  const joining = table.join("b", {}, undefined, runnerGame({ input: { x: t.int(-2, 2) } }));
  await expect(joining).rejects.toThrow("the input");
});

test("input travels only when it changes, and a mouse's changes are merged", async () => {
  const [table, a, b] = await playing([false, false]);
  const sentIn = async (act) => {
    const before = b.stats.bytes.sent;
    for (let ms = 0; ms < 2000; ms++) {
      act(ms);
      await table.advance(1);
    }
    return b.stats.bytes.sent - before;
  };
  b.setInput({ x: 1 });
  await table.advance(2000);
  const idle = await sentIn(() => {});
  expect(await sentIn(() => b.setInput({ x: 1 }))).toBeLessThan(idle * 1.05);
  expect(await sentIn((ms) => b.setInput({ aim: ms % 360 }))).toBeLessThan(10_000);
  await table.advance(300);
  expect(heroOf(a, 1).aim).toBe(1999 % 360);
});

test.each([false, true])("every tap lasts a tick, however short, with predict: %s", async (predict) => {
  const [table, a, b] = await playing([predict, predict], { conditions: { jitter: 10 } });
  for (let tap = 0; tap < 30; tap++) {
    for (const match of [a, b]) {
      for (let aim = 1; aim <= tap % 8; aim++) match.setInput({ aim });
      match.setInput({ fire: true });
      match.setInput({ fire: false });
    }
    await table.advance(103);
  }
  await table.advance(500);
  expect(heroOf(a, 0).shots).toBe(30);
  if (predict) expect(heroOf(a, 1).shots).toBe(30);
  else expect(heroOf(a, 1).shots).toBeGreaterThanOrEqual(30);
});

test("a command sees the input that was set before it", async () => {
  const [table, a, b] = await playing([false, false]);
  for (let aim = 1; aim <= 20; aim++) b.setInput({ aim });
  b.send("note", { n: 1 });
  await table.advance(500);
  expect(a.state.notes[0][3]).toBe(20);
});

test("silence releases the keys on the same tick everywhere, and what is still held counts on return", async () => {
  const [table, a, b, c] = await playing([false, false, false]);
  b.setInput({ x: 1 });
  await table.advance(500);
  const start = heroOf(a, 1).x;
  table.network.partition(["b"], ["a", "c"]);
  await table.advance(10_000);
  const stop = heroOf(a, 1).x;
  expect(stop - start).toBeLessThan(2.3 * 60);
  expect(heroOf(a, 1).awayTicks).toBeGreaterThan(7.5 * 60);
  table.network.heal();
  await table.advance(5000);
  const { x, awayTicks } = heroOf(a, 1);
  await table.advance(1000);
  expect(heroOf(a, 1)).toMatchObject({ x: x + 60, awayTicks });
  await table.expectInSync([a, b, c]);
  expect(b.heard.rejected).toEqual([]);
});

test("a lost host's keys are released, and the others' stay down through the takeover", async () => {
  const [table, a, b, c] = await playing([false, false, false]);
  a.setInput({ x: 1 });
  c.setInput({ x: 1 });
  await table.advance(500);
  table.machine("a").crash();
  await table.until(() => b.master !== 0 && c.status === "running");
  await table.advance(1000);
  const [host, other] = [heroOf(b, 0).x, heroOf(b, 2).x - b.tick];
  await table.advance(1000);
  expect([heroOf(b, 0).x, heroOf(b, 2).x - b.tick, heroOf(b, 2).awayTicks]).toEqual([host, other, 0]);
});

test("a late joiner and a replay get the keys that are down", async () => {
  const [table, a, b] = await playing([false, true]);
  b.setInput({ x: 1 });
  await table.advance(500);
  const c = await table.join("c");
  await table.expectInSync([a, b, c]);
  const replay = await openReplay(runner, await c.replay());
  replay.seek(replay.length);
  expect(heroOf(replay, 1)).toEqual(heroOf(c, 1));
});

test("a replay of version 1 verifies although its rules keep the players, who have more fields today", async () => {
  const replay = await openReplay(guestBook, readFileSync("test/fixtures/v1/guest-book.replay"));
  while (replay.step());
  expect([replay.tick, replay.checksum, replay.state.entries.length]).toEqual([40, 361988544, 7]);
  expect(Object.keys(simulate(guestBook).state.entries[0])).toEqual(expect.arrayContaining(["input", "connected"]));
});

test("a save holds no keys, and a load takes those that are down now", async () => {
  const [table, a, b] = await playing([false, false]);
  b.setInput({ x: 1 });
  await table.advance(500);
  await a.save(1);
  const saved = heroOf(a, 1).x;
  b.setInput({ x: 0, aim: 45 });
  await table.advance(500);
  await table.network.run(a.load(1));
  await table.advance(1500);
  expect(heroOf(a, 1)).toMatchObject({ x: saved, aim: 45 });
});

test("what is set in the lobby holds from the first tick, and a tap there is not kept", async () => {
  const table = new Table({}, runner);
  const a = await table.host({ lobby: true });
  a.setInput({ x: 1, fire: true });
  a.setInput({ fire: false });
  a.start();
  await table.advance(1000);
  expect(heroOf(a, 0)).toMatchObject({ x: a.tick, shots: 0 });
});

test("a long pause with a moving mouse fills no queue", async () => {
  const [table, a, b] = await playing([false, false]);
  a.pause();
  for (let step = 0; step < 6000; step++) {
    b.setInput({ aim: step % 360 });
    await table.advance(50);
  }
  b.send("note", { n: 1 });
  b.resume();
  await table.advance(1000);
  expect([heroOf(a, 1).aim, a.state.notes.length, b.heard.rejected]).toEqual([5999 % 360, 1, []]);
});
