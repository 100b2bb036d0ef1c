import { defineGame, openReplay, t } from "lockstride";
import { simulate } from "lockstride/testing";
import { expect, test } from "vitest";
import { PROBATION_MS, Table } from "../match/harness.ts";

/** One machine's copy of an engine that must be told when a world is done with. */
function engine(changes = {}, glue = {}) {
  const live = new Set();
  const counts = { saves: 0 };
  class World {
    #x;
    constructor(x) {
      this.#x = x;
      live.add(this);
    }
    move(by) {
      if (!live.has(this)) throw new Error("used after free");
      this.#x += by;
      return this.#x;
    }
  }
  function free(world) {
    if (!live.delete(world)) throw new Error("freed twice");
  }
  const save = (world) => (counts.saves++ < 0 ? 0 : world.move(0));
  const game = defineGame({
    name: "engine",
    version: "1",
    input: { x: t.int(0, 9) },
    classes: { World: { class: World, save, load: (x) => new World(x), free, ...glue } },
    setup: () => ({ worlds: new Map([["main", new World(0)]]), padding: new Uint8Array(200_000) }),
    step: (state, { players }) => state.worlds.get("main").move(1 + (players[0]?.input.x ?? 0)),
    commands: (command) => ({ fail: command({ run: () => JSON.parse("{") }) }),
    ...changes,
  });
  return { game, live, counts };
}

test("a start, a load, a command that throws and a rematch free what they drop", async () => {
  const { game, live } = engine();
  const table = new Table({}, game);
  const a = await table.host();
  const sizes = [live.size];
  await a.save(1);
  for (const act of [() => table.network.run(a.load(1)), () => a.send("fail"), () => a.rematch(), () => a.start()]) {
    await act();
    await table.advance(300);
    sizes.push(live.size);
  }
  expect(sizes).toEqual([1, 1, 1, 0, 1]);
});

test("a repair and its report free what they drop, on the master too", async () => {
  const engines = [engine(), engine(), engine()];
  const table = new Table({}, engines[0].game);
  const a = await table.host();
  const b = await table.join("b", {}, a, engines[1].game);
  await table.join("c", {}, a, engines[2].game);
  await table.advance(PROBATION_MS);
  for (const match of [b, a]) {
    const resets = match.heard.reset.length;
    match.state.worlds.get("main").move(5);
    await table.until(() => match.heard.reset.length > resets);
    await table.advance(PROBATION_MS);
  }
  expect([a.heard.desync.length, engines.map(({ live }) => live.size)]).toEqual([2, [1, 1, 1]]);
});

test("rollbacks free their copies, and so does leaving", async () => {
  const { game, live } = engine();
  const table = new Table({}, engine().game);
  const a = await table.host();
  const b = await table.join("b", { predict: true }, a, game);
  a.on("tick", (tick) => a.setInput({ x: tick % 10 }));
  await table.advance(2000);
  expect([b.stats.prediction.rollbacks > 5, live.size]).toEqual([true, 2]);
  await table.network.run(b.leave());
  expect([[...live], table.warnings()]).toEqual([[b.state.worlds.get("main")], []]);
});

test("seeks free what they drop, and so do simulate and migrate", async () => {
  const table = new Table({}, engine().game);
  const a = await table.host();
  await table.advance(2000);
  const { game, live } = engine();
  const replay = await openReplay(game, await a.replay());
  for (let round = 0; round < 20; round++) for (const tick of [20, 1]) replay.seek(tick);
  expect(live.size).toBe(1);
  simulate(game).step();
  expect(live.size).toBe(2);
  const newer = engine({ version: "2", migrate: (old) => old });
  table.game = newer.game;
  await table.host({ save: await a.save(), lobby: false }, "b");
  expect(newer.live.size).toBe(1);
});

test("hash spares the save of each checksum, and still finds a desync", async () => {
  const glue = { hash: (world) => world.move(0) };
  const { game, counts } = engine({}, glue);
  const table = new Table({}, engine({}, glue).game);
  const a = await table.host();
  const b = await table.join("b", {}, a, game);
  await table.advance(PROBATION_MS);
  expect(counts.saves).toBeLessThan(b.tick / 10);
  b.state.worlds.get("main").move(5);
  await table.until(() => a.heard.desync.length > 0);
});

test("a hash or a free that is no function is refused, and one that throws is named", () => {
  expect(() => engine({}, { free: true })).toThrow("classes.World must be a class, or");
  expect(() => simulate(engine({}, { free: () => JSON.parse("{") }).game)).toThrow("classes.World.free failed");
});
