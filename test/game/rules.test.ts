import { describe, expect, test } from "vitest";
import { defineGame } from "../../src/game/define.ts";
import { t } from "../../src/game/fields.ts";
import { simulate } from "../../src/testing/simulate.ts";

const game = defineGame({
  name: "rules",
  version: "1",
  options: { gold: t.int(0, 99).default(10) },
  profile: { side: t.enum(["red", "blue"]) },
  events: t.type<string>(),
  result: t.type<number>(),
  // Object 0 and 1 are seat 0's, 2 is seat 1's, and 3 is nobody's.
  setup: (ctx) => ({ owners: [0, 0, 1, null], gold: ctx.options.gold, ran: [] as unknown[] }),
  onJoin: (_, { seat, profile, returning }, ctx) => ctx.emit(`join ${seat} ${profile.side} ${returning}`),
  onLeave: (_, { seat, reason }, ctx) => ctx.emit(`leave ${seat} ${reason}, ${ctx.players.length} left`),
  ownerOf: (state, id) => state.owners[id],
  commands: (command) => ({
    use: command({
      args: {
        ally: t.optional(t.player()),
        target: t.optional(t.entity()),
        unit: t.optional(t.owned()),
        units: t.optional(t.list(t.owned(), 9)),
        pairs: t.optional(t.list(t.object({ from: t.list(t.owned(), 9), to: t.entity() }), 9)),
      },
      run: (state, args) => state.ran.push(args),
    }),
    give: command({
      args: { unit: t.owned(), to: t.player() },
      run: (state, { unit, to }) => (state.owners[unit] = to),
    }),
    buy: command({
      args: { cost: t.int(0, 99) },
      check: (state, { cost }) => cost <= state.gold || "too dear",
      run: (state, { cost }) => (state.gold -= cost),
    }),
    win: command({ admin: true, run: (_, __, ctx) => ctx.end(ctx.player.seat) }),
  }),
});

const start = () => simulate(game, { players: 2 });
type World = ReturnType<typeof start>;

function expectRefused(world: World, rule: string, reason: string): void {
  const { checksum } = world;
  world.step();
  expect(world.rejected.splice(0)).toMatchObject([{ rule, reason: expect.stringContaining(reason) }]);
  expect(world.checksum).toBe(checksum);
}

function expectRan(world: World, args: object): void {
  world.step();
  expect(world.rejected).toEqual([]);
  expect(world.state.ran.splice(0)).toEqual([args]);
}

describe("when a command runs", () => {
  test("C1: its sender holds a seat", () => {
    const world = start();
    world.as(1).send("use");
    expectRan(world, {});
    world.as(2).send("use");
    expectRefused(world, "C1", "seat 2");
    world.as(1).send("use");
    world.leave(1);
    expectRefused(world, "C1", "seat 1");
  });

  test("C2: a player is seated, and an entity exists", () => {
    const world = start();
    world.as(0).send("use", { ally: 1, target: 3 });
    expectRan(world, { ally: 1, target: 3 });
    world.as(0).send("use", { ally: 2 });
    expectRefused(world, "C2", "nobody holds seat 2");
    world.as(0).send("use", { target: 4 });
    expectRefused(world, "C2", "object 4 does not exist");
  });

  test.each([
    [2, "not owned"],
    [3, "not owned"],
    [4, "does not exist"],
  ])("C3: object %d is not the sender's", (unit, reason) => {
    const world = start();
    world.as(0).send("use", { unit });
    expectRefused(world, "C3", reason);
  });

  test("C3: ownership counts at the moment of running, and the turn goes on after a refusal", () => {
    const world = start();
    world.as(0).send("give", { unit: 0, to: 1 });
    world.as(0).send("use", { unit: 0 });
    world.as(1).send("use", { unit: 0 });
    world.step();
    expect(world.rejected).toMatchObject([{ seat: 0, name: "use", args: { unit: 0 }, rule: "C3" }]);
    expect(world.state.ran).toEqual([{ unit: 0 }]);
  });

  test("C3: a list loses its repeats and failing elements, and must not be emptied by that", () => {
    const world = start();
    world.as(0).send("use", { units: [1, 2, 0, 1, 9] });
    expectRan(world, { units: [1, 0] });
    const pairs = [[0, 2], [2], [1]].map((from, index) => ({ from, to: index + 2 }));
    world.as(0).send("use", { pairs });
    expectRan(world, { pairs: [{ from: [0], to: 2 }] });
    world.as(0).send("use", { units: [] });
    expectRan(world, { units: [] });
    world.as(0).send("use", { units: [2, 9] });
    expectRefused(world, "C3", "object 9");
  });

  test("C4: its check passes", () => {
    const world = start();
    world.as(1).send("buy", { cost: 11 });
    expectRefused(world, "C4", "too dear");
    world.as(1).send("buy", { cost: 10 });
    world.step();
    expect(world.state.gold).toBe(0);
  });

  test("C4: an admin command comes from an admin", () => {
    const world = start();
    world.as(1).send("win");
    expectRefused(world, "C4", "admin");
    expect(world.ended).toBe(false);
    world.as(0).send("win");
    world.as(0).send("buy", { cost: 1 });
    world.step(10);
    expect(world).toMatchObject({ ended: true, result: 0, tick: 2, rejected: [{ reason: "the match has ended" }] });
  });
});

describe("simulate", () => {
  test("takes options and profiles, and lets players come and go", () => {
    const world = simulate(game, { options: { gold: 3 }, players: [{ profile: { side: "blue" } }] });
    expect(world.join()).toBe(1);
    world.leave(0, "kicked");
    world.rejoin(0);
    expect(world.events).toEqual([
      "join 0 blue false",
      "join 1 red false",
      "leave 0 kicked, 1 left",
      "join 0 blue true",
    ]);
    expect(world.players.map((player) => player.seat)).toEqual([0, 1]);
    expect(world.state.gold).toBe(3);
  });

  test.each<[() => unknown, string, string]>([
    [() => start().as(0).send("buy", { cost: 100 }), "invalid-command", 'The command "buy": cost must be'],
    [() => simulate(game, { options: { gold: 100 } }), "invalid-option", "The options: gold must be"],
    [() => simulate(game, { players: -1 }), "invalid-option", "players must be"],
    [() => simulate(game, { sead: 1 } as never), "invalid-option", 'Did you mean "seed"?'],
    [() => simulate(game, { bots: true }), "invalid-option", "testBot"],
    [() => start().step(0.5), "invalid-option", "whole number"],
    [() => start().leave(5), "invalid-option", "seat 5"],
    [() => simulate(defineGame({ name: "a", version: "1", setup: () => ({ on() {} }) })), "invalid-state", "on"],
  ])("refuses bad input (%#)", (act, code, message) => {
    expect(act).toThrow(expect.objectContaining({ code, message: expect.stringContaining(message) }));
  });
});
