import { type AnyGame, defineGame, t } from "lockstride";
import { checkDeterminism } from "lockstride/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import minimal from "../../examples/minimal/game.ts";
import skirmish from "../../examples/skirmish/game.ts";
import { findExponentiations } from "../../src/testing/check/find-exponentiations.ts";
import { listHazards } from "../../src/testing/check/hazards.ts";
import draw from "./games/draw.ts";
import sound from "./games/sound.ts";
import { FAULTS, FAULTS_OF_COPIES } from "./planted.ts";

const ticks = 200;
const named = { name: "planted", version: "1" };
const load = (name: string): Promise<{ default: AnyGame }> => import(`./games/${name}.ts`);

describe("planted faults", () => {
  test.each(Object.entries(FAULTS))("%s", async (name, faults) => {
    const options = { ticks, draw: name === "meddling" ? (draw as (state: unknown) => void) : undefined };
    const { ok, findings } = await checkDeterminism((await load(name)).default, options);
    // Only the command, which compiles the game, can lie to an operator and see where that leads.
    const expected = faults.map(({ path, ...rest }) =>
      path === "damage" || path === "gold" ? rest : { path, ...rest },
    );
    expect(findings).toMatchObject(expected);
    expect(ok).toBe(faults.length === 0);
  });

  test.each(Object.entries(FAULTS_OF_COPIES))("%s, given a loader", async (name, faults) => {
    vi.doMock("lockstride", () => ({ defineGame }));
    onTestFinished(() => vi.doUnmock("lockstride"));
    const { findings, copies } = await checkDeterminism(() => vi.resetModules() && load(name), { ticks });
    expect(findings).toMatchObject(faults);
    expect(copies).toBeGreaterThan(2);
  });

  test("content that the rules write to, in a copy of the caller's", async () => {
    const content = { map: new Uint8Array(4) };
    const game = defineGame({
      ...named,
      setup: () => ({}),
      step: (_, ctx) => ctx.tick === 5 && ctx.content.map![2]!++,
    });
    const { findings } = await checkDeterminism(game, { ticks, content });
    expect(findings).toMatchObject([{ kind: "changed-constants", tick: 5, path: "content.map[2]" }]);
    expect(content.map[2]).toBe(0);
  });

  test("what setup leaves in a module", async () => {
    const { findings } = await checkDeterminism(
      () => {
        let map: number[];
        function setup() {
          map = [1];
          return { sum: 0 };
        }
        return defineGame({ ...named, setup, step: (state) => (state.sum += map[0]!) });
      },
      { ticks },
    );
    expect(findings).toMatchObject([{ kind: "hidden-state", tick: 1, message: expect.stringContaining("failed") }]);
  });

  test("a WeakMap that setup fills", async () => {
    const speeds = new WeakMap<object, number>();
    function setup() {
      const unit = { x: 0 };
      speeds.set(unit, 1);
      return { unit };
    }
    const game = defineGame({ ...named, setup, step: ({ unit }) => (unit.x += speeds.get(unit) ?? 0) });
    const message = expect.stringContaining("What setup returned got 1 where the host got 0");
    expect((await checkDeterminism(game, { ticks })).findings).toMatchObject([{ tick: 1, path: "unit.x", message }]);
  });

  test("a typed array that the rules reach through its module, which is left as it was", async () => {
    const x = new Float32Array(1);
    const game = defineGame({ ...named, setup: () => ({ x }), step: () => x[0]!++ });
    const { findings } = await checkDeterminism(game, { ticks });
    expect(findings).toMatchObject([{ kind: "hidden-state", tick: 1, path: "x[0]" }]);
    expect(x[0]).toBe(0);
  });

  test("rules that read a buffer past the state's view of it", async () => {
    const game = defineGame({
      ...named,
      setup: () => ({ head: Uint8Array.of(1, 2).subarray(0, 1), next: 0 }),
      step: (state) => (state.next = new Uint8Array(state.head.buffer)[1]!),
    });
    expect((await checkDeterminism(game, { ticks })).findings).toMatchObject([{ kind: "hidden-state", path: "next" }]);
  });

  test("a view of Node's pool that the rules make, whose place differs between machines", async () => {
    function step(state: { map?: Uint8Array }) {
      const { buffer, byteOffset, length } = Buffer.from([1, 2]);
      state.map = new Uint8Array(buffer, byteOffset, length);
    }
    const { findings } = await checkDeterminism(defineGame({ ...named, setup: () => ({}), step }), { ticks: 8 });
    expect(findings[0]).toMatchObject({ kind: "hidden-state", tick: 1, path: "map.byteOffset" });
  });

  test("a getter far into a long array", async () => {
    const setup = () => ({ grid: new Array(5000).fill(0) });
    const step = ({ grid }: { grid: number[] }) => Object.defineProperty(grid, 4999, { get: () => 0 });
    const { findings } = await checkDeterminism(defineGame({ ...named, setup, step }), { ticks: 20 });
    expect(findings).toMatchObject([{ kind: "invalid-state", path: "grid" }]);
  });

  test("constants that differ on each load", async () => {
    const loader = () => defineGame({ ...named, constants: { salt: Math.random() }, setup: () => ({}) });
    const { findings } = await checkDeterminism(loader, { ticks });
    expect(findings).toMatchObject([{ kind: "changed-constants", path: "constants.salt" }]);
  });

  test("a fault in onLeave or for a returning player, and one that only a trace shows", async () => {
    let visits = 0;
    const game = defineGame({
      ...named,
      setup: () => ({}),
      onLeave: () => Math.random(),
      onJoin: (_, { returning }, ctx) => returning && ctx.trace(visits++),
    });
    const { findings } = await checkDeterminism(game, { ticks, players: 1 });
    expect(findings).toMatchObject([{ kind: "random" }, { kind: "hidden-state", path: "ctx.trace" }]);
  });

  test("a cache behind a clock, a command that no bot gives, and a rare line behind a busy one", async () => {
    let calls = 0;
    const game = defineGame({
      ...named,
      setup: () => ({ now: 0, calls: 0 }),
      step(state, { tick }) {
        for (let i = 0; i < 50; i++) state.now = Date.now();
        if (tick === 150) Date.now();
      },
      commands: (command) => ({
        wait: command({ run() {} }),
        count: command({ run: (state) => (state.calls = calls++) }),
      }),
      testBot: (_state) => ["wait"],
    });
    const { findings } = await checkDeterminism(game, { ticks });
    expect(findings).toMatchObject([{ kind: "clock" }, { kind: "hidden-state", path: "calls" }, { tick: 150 }]);
  });

  test("a class whose load loses something", async () => {
    class Purse {
      constructor(public coins = 0) {}
    }
    const classes = { Purse: { class: Purse, save: (purse: Purse) => purse.coins, load: () => new Purse() } };
    const game = defineGame({ ...named, classes, setup: () => ({ purse: new Purse() }), step: (s) => s.purse.coins++ });
    const { findings } = await checkDeterminism(game, { ticks });
    expect(findings).toMatchObject([{ kind: "invalid-state", path: "purse.save()" }]);
  });

  test("drawing code that uses the match's generator", async () => {
    let roll = () => 0;
    const game = defineGame({ ...named, setup: () => ({}), step: (_, ctx) => (roll = ctx.random.float) });
    const { findings } = await checkDeterminism(game, { ticks, draw: () => roll() });
    expect(findings).toMatchObject([{ kind: "changed-outside", message: expect.stringContaining("random.float") }]);
  });

  test("** in the rules themselves, where there is no Node", async () => {
    const spy = vi.spyOn(process, "getBuiltinModule").mockReturnValue(undefined);
    onTestFinished(() => spy.mockRestore());
    const game = defineGame({ ...named, setup: () => ({ x: 2 }), onJoin: () => 2 ** 10, step: ({ x }) => x ** 0.3 });
    const { findings } = await checkDeterminism(game, { ticks });
    expect(findings).toMatchObject([{ kind: "math", message: expect.stringContaining("In step") }]);
  });
});

describe("sound games", () => {
  // A fortress has the superweapon from the start.
  test.each([
    { name: "minimal", game: minimal as AnyGame, options: {} },
    { name: "skirmish", game: skirmish as AnyGame, options: { opening: "fortress" } },
  ])("$name passes", async ({ game, options }) => {
    const result = await checkDeterminism(game, { ticks: 500, options });
    expect(result).toMatchObject({ ok: true, findings: [], ticks: 500 });
    expect(result.restores).toBeGreaterThan(5);
    expect(Object.values(result.commands)).not.toContain(0);
  });

  test("a setup that returns a module's objects passes, and they are left as they were", async () => {
    const make = () => ({ list: [1, 2], byId: new Map([[1, { hp: 1 }]]), bytes: new Uint8Array(2), a: 1, b: 2 });
    const start = make();
    const game = defineGame({
      ...named,
      constants: { [Symbol.toStringTag]: "rules", nested: { [Symbol()]: 1 } },
      setup: () => start,
      step(state, ctx) {
        state.list.push(state.list.shift()!, 0);
        state.byId.get(1)!.hp++;
        state.byId.set(ctx.tick + 1, { hp: state.bytes[1]!++ });
        Reflect.deleteProperty(state, "a");
        if (ctx.tick === 30) ctx.end();
      },
    });
    expect((await checkDeterminism(game, { ticks })).findings).toEqual([]);
    expect(Object.entries(start)).toEqual(Object.entries(make()));
  });

  test("invented commands carry ids that exist and are owned, and a seed repeats", async () => {
    const { commands } = await checkDeterminism(sound, { ticks, seed: 1 });
    expect(Math.min(commands.move!, commands.point!)).toBeGreaterThan(20);
    expect(commands.never).toBe(0);
    expect((await checkDeterminism(sound, { ticks, seed: "1" })).commands).toEqual(commands);
  });

  test("a match that ends is followed by another, with the options given", async () => {
    const options = { length: t.int(0, 9) };
    const setup = vi.fn(() => ({}));
    const game = defineGame({
      ...named,
      options,
      setup,
      step: (_, ctx) => ctx.tick === ctx.options.length && ctx.end(),
    });
    expect(await checkDeterminism(game, { ticks, options: { length: 5 } })).toMatchObject({ ok: true, ticks });
    expect(setup).toHaveBeenCalledTimes(ticks / 5);
  });
});

test("the globals come back after a game's error, a loader's error and checks that overlap", async () => {
  const globals = () => listHazards().map(({ holder, key }) => Object.getOwnPropertyDescriptor(holder, key));
  const before = globals();
  const brittle = defineGame({ ...named, setup: () => ({}), step: (_, { tick }) => tick === 4 && JSON.parse("") });
  const results = await Promise.allSettled([
    checkDeterminism(brittle),
    checkDeterminism(() => Promise.reject(new Error("no such module"))),
    checkDeterminism(async () => minimal, { ticks }),
  ]);
  expect(results).toMatchObject([
    {
      value: {
        ticks: 3,
        findings: [{ kind: "game-error", tick: 4, source: expect.stringContaining("function.test") }],
      },
    },
    { reason: { message: "no such module" } },
    { value: { ok: true, copies: 1 } },
  ]);
  expect(globals()).toEqual(before);
});

test.each([{ ticks: 0 }, { players: 1.5 }, { tick: 5 }, { seed: {} }, { content: { a: 1 } }, { draw: 1 }, null])(
  "refuses the options %j",
  (options) => expect(checkDeterminism(minimal, options as never)).rejects.toMatchObject({ code: "invalid-option" }),
);

test.each([
  ["a.b[i + 1] ** -c.d * 2", [["a.b[i + 1]", "-c.d"]]],
  [
    "return (a - b)**2 ** n;",
    [
      ["(a - b)", "2 ** n"],
      ["2", "n"],
    ],
  ],
  ["x **= 1 + y; z", [["x", "1 + y"]]],
  ["f(x) ** 2; i++ ** 2", [undefined, undefined]],
  [["`$", "{ {a}.a ** 0.5 } ** `"].join(""), [expect.anything()]],
  ["2 ** 10; 10 ** 3; 2 ** -8; 3n ** 99n; 10 ** 40", [["10", "40"]]],
  ["'a ** b'; /a ** b/; /** a ** b */ // a ** b", []],
])("reads the powers of %s", (source, operands) => {
  expect(findExponentiations(source).map((power) => power.operands)).toEqual(operands);
});

describe("rollbacks", () => {
  const input = { x: t.int(-1, 1) };

  test("find a rule that fails in predicted ticks alone, and pass one that only leaves work out", async () => {
    const check = (skips) =>
      checkDeterminism(
        defineGame({
          ...named,
          setup: () => ({ sum: 0 }),
          step(state, { predicting }) {
            if (!predicting) state.sum++;
            else if (!skips) throw new Error("too far");
          },
        }),
        { ticks },
      );
    expect((await check(false)).findings).toMatchObject([
      { kind: "prediction", message: expect.stringContaining("too far") },
    ]);
    expect((await check(true)).findings).toEqual([]);
  });

  test("find a class whose save hands out what the copy then changes", async () => {
    const shared = new Map();
    class Body {
      constructor(readonly cell: { x: number }) {}
    }
    const load = (x) => {
      shared.set("cell", Object.assign(shared.get("cell") ?? {}, { x }));
      return new Body(shared.get("cell"));
    };
    const game = defineGame({
      ...named,
      classes: { Body: { class: Body, save: (body) => body.cell.x, load } },
      setup: () => ({ body: new Body({ x: 0 }) }),
      step: (state) => state.body.cell.x++,
    });
    expect((await checkDeterminism(game, { ticks })).findings.map(({ kind }) => kind)).toContain("prediction");
  });

  test("the check gives input and silences players by itself", async () => {
    const seen = new Set();
    const game = defineGame({
      ...named,
      input,
      setup: () => ({}),
      step(_, { players }) {
        for (const player of players) seen.add(`${player.connected} ${player.input.x}`);
      },
    });
    expect((await checkDeterminism(game, { ticks: 500 })).ok).toBe(true);
    expect(seen).toEqual(new Set(["true -1", "true 0", "true 1", "false 0"]));
  });
});
