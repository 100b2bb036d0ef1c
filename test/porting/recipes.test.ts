import { openReplay } from "lockstride";
import { checkDeterminism } from "lockstride/testing";
import { describe, expect, test } from "vitest";
import { PROBATION_MS, Table } from "../match/harness.ts";
import { compileRecipe } from "./recipe-copies.ts";

/**
 * `spoil` changes the library's world behind the rules' back. `flaw` takes a part of the glue away, and `found` is what
 * the check must then say.
 */
const RECIPES = [
  {
    name: "bitecs",
    spoil: ({ ecs }) => ecs.components.Position.x.fill(1e6),
    flaw: [/(?<=components\)\])\.sort\(.*/, ""],
    found: "prediction",
  },
  {
    name: "koota",
    spoil: ({ ecs }) => ecs.spawn(),
    flaw: ["Position, Fuse).sort(byId)", "Position, Fuse)"],
    found: "hidden-state",
  },
  {
    name: "miniplex",
    spoil: ({ world }) => world.add({ x: 1 }),
    flaw: ["query.world.entities.filter((entity) => query.has(entity))", "[...query]"],
    found: "prediction",
  },
  {
    name: "matter",
    spoil: ({ engine }) => engine.gravity.y++,
    flaw: ["Object.assign(Common, counters.common);", ""],
    found: "hidden-state",
  },
  {
    name: "rapier",
    spoil: ({ world }) => world.step(),
    flaw: ["crates.push(crate.handle)", "crates.push(crate)"],
    found: "invalid-state",
  },
  {
    name: "immer",
    spoil: (state) => Object.assign(state, { sky: { sparks: [{ x: 1, fuse: 1000 }] } }),
    flaw: ["state.sky = reduce(state.sky, action);", "return { sky: reduce(state.sky, action) };"],
    found: "returned-state",
  },
  {
    name: "wasm",
    spoil: ({ engine }) => engine.exports.add(4, 1),
    flaw: ["new Uint8Array(memory.buffer).set(bytes);", ""],
    found: "invalid-state",
  },
];

describe.each(RECIPES)("$name", ({ name, spoil, flaw, found }) => {
  test("stays in sync through a late join, prediction, a repair and seeks, and frees what it drops", async () => {
    const copy = await compileRecipe(name);
    const copies = [await copy(), await copy(), await copy(), await copy()];
    const worlds = Object.keys(copies[0].game.classes).length;
    const table = new Table({}, copies[0].game);
    const checksums = [];
    function play(match) {
      const own = new Map();
      checksums.push(own);
      match.on("tick", (tick) => {
        own.set(tick, match.checksum);
        if (tick % 9 === match.seat) match.setInput({ wind: (tick % 2) * 2 - 1 });
        if (tick % 17 === match.seat) match.send("spawn");
      });
      return match;
    }
    const a = play(await table.host());
    const b = play(await table.join("b", {}, a, copies[1].game));
    await table.advance(PROBATION_MS);
    expect(a.heard.desync).toEqual([]);

    copies[1].own(spoil)(b.state);
    const resets = b.heard.reset.length;
    await table.until(() => b.heard.reset.length > resets);
    const joinedAt = a.tick;
    const c = play(await table.join("c", { predict: true }, a, copies[2].game));
    await table.advance(2000);
    expect(a.heard.desync).toMatchObject([{ seats: [1] }]);
    expect(c.stats.prediction.rollbacks).toBeGreaterThan(0);
    const tick = Math.min(b.tick, c.tick);
    expect(tick).toBeGreaterThan(joinedAt + 30);
    expect(checksums.map((own) => own.get(tick))).toEqual(Array(3).fill(checksums[0].get(tick) ?? "none"));

    const replay = await openReplay(copies[3].game, await a.replay());
    // More often than koota has worlds.
    const ticks = [tick, ...Array.from({ length: 20 }, (_, index) => 20 - index)];
    for (const target of ticks) {
      replay.seek(target);
      if (checksums[0].has(target)) expect(replay.checksum).toBe(checksums[0].get(target));
    }
    // The one who predicts has the predicted world too.
    expect(copies.map(({ live }) => live.size)).toEqual([worlds, worlds, 2 * worlds, worlds]);
  });

  test("passes the check, which frees all that it makes", async () => {
    const { game, live } = await (await compileRecipe(name))();
    const { findings, commands } = await checkDeterminism(game, { ticks: 120 });
    expect([findings, live.size]).toEqual([[], 0]);
    expect(commands.spawn).toBeGreaterThan(6);
  });

  test("fails the check without its glue", async () => {
    const copy = await compileRecipe(name, (code) => code.replace(...flaw));
    const { game, live } = await copy();
    const { findings } = await checkDeterminism(game, { ticks: 120 });
    expect([findings[0]?.kind, live.size]).toEqual([found, 0]);
  });
});

test.each(["exclusive: true,", 'autoDestroy: "source",'])("koota's relations stay exact with %s", async (option) => {
  const copy = await compileRecipe("koota", (code) => {
    expect(code).toContain("{ store: { pull");
    return code
      .replace("{ store: { pull", `{ ${option} store: { pull`)
      .replace("position.x += wind", "if (!entity.isAlive()) return; $&");
  });
  const { game } = await copy();
  expect((await checkDeterminism(game, { ticks: 200 })).findings).toEqual([]);
});
