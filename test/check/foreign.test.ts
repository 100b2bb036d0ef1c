import { defineGame } from "lockstride";
import { checkDeterminism } from "lockstride/testing";
import { describe, expect, test } from "vitest";

/** An engine that allows few worlds, and minds their being used or freed after they are gone. */
function engine(rules = {}, glue = {}) {
  const live = new Set();
  let made = 0;
  class World {
    serial = made++;
    constructor(public body = { x: 0, spin: 0 }) {
      if (live.add(this).size > 8) throw new Error("too many worlds");
    }
  }
  function save(world) {
    if (!live.has(world)) throw new Error("used after free");
    return { ...world.body };
  }
  function free(world) {
    if (!live.delete(world)) throw new Error("freed twice");
  }
  const game = defineGame({
    name: "engine",
    version: "1",
    classes: { World: { class: World, save, load: (body) => new World(body), free, ...glue } },
    setup: () => ({ world: new World(), n: 0 }),
    step: ({ world }) => world.body.x++,
    ...(typeof rules === "function" ? rules(World, free) : rules),
  });
  return { game, live };
}

describe("the check frees all that it makes", () => {
  let count = 0;
  const constants = { table: { n: 0 } };
  const marks = new WeakSet();
  let kept: { n: number };

  test.each([
    ["in a sound game", [], {}],
    ["over many matches", [], (World) => ({ step: (_, ctx) => ctx.tick === 3 && ctx.end(new World()) })],
    [
      "when the rules replace a world",
      [],
      (World, free) => ({
        step(state) {
          free(state.world);
          state.world = new World();
        },
      }),
    ],
    ["following a call", ["math"], { step: (state, { tick }) => (state.n = Math.sin(tick)) }],
    ["finding a counter", ["hidden-state"], { step: (state) => (state.n = count++) }],
    ["finding changed constants", ["changed-constants"], { constants, step: () => constants.table.n++ }],
    ["finding a bot that writes", ["changed-outside"], { testBot: (state) => void state.n++ }],
    ["when a rule throws", ["game-error"], { step: (_, { tick }) => tick === 30 && JSON.parse("") }],
    ["when a predicted tick throws", ["prediction"], { step: (_, { predicting }) => predicting && JSON.parse("") }],
    ["when the state cannot be saved", ["invalid-state"], { step: (state) => (state.n = Symbol()) }],
    [
      "when the rules need setup's objects",
      ["hidden-state"],
      (World) => ({
        setup() {
          const state = { world: new World(), n: 0 };
          marks.add(state);
          return state;
        },
        step: (state) => marks.has(state) && state.n++,
      }),
    ],
    [
      "when the rules change setup's objects",
      ["hidden-state"],
      (World) => ({ setup: () => (kept = { world: new World(), n: 0 }), step: () => kept.n++ }),
    ],
  ])("%s", async (_, kinds, rules) => {
    const { game, live } = engine(rules);
    const { findings } = await checkDeterminism(() => ({ ...game }), { ticks: 60 });
    expect([findings.map(({ kind }) => kind), live.size]).toEqual([kinds, 0]);
  });

  test("and names a free that throws", async () => {
    const { findings } = await checkDeterminism(engine({}, { free: () => JSON.parse("") }).game, { ticks: 9 });
    expect(findings).toMatchObject([{ kind: "game-error", message: expect.stringContaining("World.free failed") }]);
  });
});

describe("a class's hash", () => {
  const step = ({ world }, { tick }) => world.body[tick === 7 ? "spin" : "x"]++;
  const check = async (hash) => (await checkDeterminism(engine({ step }, { hash }).game, { ticks: 40 })).findings;

  test("passes if it covers all that changes", async () => {
    expect(await check(({ body }) => [body.x, body.spin])).toEqual([]);
  });

  test("is found to miss a change", async () => {
    expect(await check(({ body }) => body.x)).toMatchObject([{ kind: "hash", tick: 7, path: "world.save().spin" }]);
  });

  test("is found to differ after a load", async () => {
    const message = expect.stringContaining("classes.World.hash gives another value after load");
    expect(await check(({ body, serial }) => [body, serial])).toMatchObject([{ kind: "hash", path: "world", message }]);
  });
});

describe("inexact math in a class's load", () => {
  const check = async (field) => {
    const rules = (World) => ({
      deterministicGlobals: true,
      classes: {
        World: {
          class: World,
          save: ({ body }) => body.x,
          load: (x) => Object.assign(Object.create(World.prototype), { body: { x, spin: 1, [field]: Math.cos(0) } }),
        },
      },
      setup: () => ({ world: new World({ x: 0, spin: 1 }) }),
      step: ({ world: { body } }) => (body.x += body.spin),
    });
    return (await checkDeterminism(engine(rules).game, { ticks: 40 })).findings;
  };

  test("is found if it reaches the state, and only then", async () => {
    const message = expect.stringContaining("deterministicGlobals does not reach a class's save and load");
    const source = expect.stringContaining("foreign.test.ts");
    expect(await check("spin")).toMatchObject([{ kind: "math", path: "world.save()", message, source }]);
    expect(await check("shade")).toEqual([]);
  });
});
