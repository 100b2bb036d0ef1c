import { describe, expect, test } from "vitest";
import game from "../../examples/skirmish/game.ts";
import { RULES, SECOND } from "../../examples/skirmish/rules/catalogue.ts";
import { distance } from "../../examples/skirmish/rules/geometry.ts";
import { buildingsOf, handOver, unitsOf } from "../../examples/skirmish/rules/things.ts";
import { arrange, quiet } from "./world.ts";

const onTeams = (...teams) => teams.map((team) => ({ profile: { team } }));
const behead = (world, seat) => world.state.buildings.delete(world.owned(seat, "headquarters").id);

test("a lobby starts with 2 to 8 players, unless all are one team", () => {
  const verdict = (...teams) => game.checkStart(onTeams(...teams), {});
  expect([verdict("none", "none"), verdict("A", "A", "B"), verdict(...Array(8).fill("none"))]).toEqual([
    true,
    true,
    true,
  ]);
  for (const teams of [["none"], ["A", "A"], Array(9).fill("none")]) expect(verdict(...teams)).toBeTypeOf("string");
});

test.each([2, 3, 4, 5, 6, 7, 8])("each of %d players finds the same things at the same distances", (players) => {
  const world = arrange({ players, seed: players });
  const { island, buildings, units, armies } = world.state;
  const views = [...armies.values()].map(({ home }) =>
    [island.rocks, island.fields, [...buildings.values()], [...units.values()]].flatMap((things) =>
      things.map((thing) => distance(thing, home)).sort((a, b) => a - b),
    ),
  );
  expect(views).toHaveLength(players);
  // Places are whole numbers, so they differ by the rounding.
  for (const view of views) expect(Math.max(...view.map((away, i) => Math.abs(away - views[0][i])))).toBeLessThan(6);
});

describe("a match is won", () => {
  test("by the last team with a headquarters or a crawler", () => {
    const world = quiet({ players: onTeams("A", "B", "A", "B") });
    const crawler = world.spawn(3, "crawler", world.front(3));
    for (const seat of [1, 3]) behead(world, seat);
    world.step(2 * SECOND);
    expect([[...world.state.armies.keys()], buildingsOf(world.state, 1), world.ended]).toEqual([[0, 2, 3], [], false]);
    world.state.units.delete(crawler.id);
    world.step(SECOND);
    expect(world.result).toEqual({ winners: [0, 2], by: "conquest" });
  });

  test("by holding the Spire, with allies' times added up", () => {
    const world = quiet({ players: onTeams("A", "none", "A") });
    world.army(2).heldTicks = RULES.holdToWin - 2 * SECOND;
    handOver(world.landmark("spire"), world.army(0));
    world.step(SECOND);
    expect(world.ended).toBe(false);
    world.step(SECOND);
    expect(world.result).toEqual({ winners: [0, 2], by: "spire" });
  });

  test("at the time limit, by time at the Spire before kills", () => {
    const world = quiet({ players: 3 });
    world.state.startedAt -= RULES.timeLimit;
    world.state.scores.get(0).kills = 500;
    world.army(1).heldTicks = world.army(2).heldTicks = SECOND;
    world.state.scores.get(2).kills = 1;
    world.step(SECOND);
    expect(world.result).toEqual({ winners: [2], by: "time" });
  });
});

test("a latecomer to a match gets a spare site, and a beaten player no second base", () => {
  const world = quiet();
  const seat = world.join();
  expect(buildingsOf(world.state, seat, "headquarters")).toHaveLength(1);
  behead(world, 0);
  world.disarm();
  world.step(SECOND);
  world.leave(0);
  world.rejoin(0);
  world.step(RULES.breakTicks + SECOND);
  expect([...world.state.armies.keys()]).toEqual([1, seat]);
});

describe("an open table", () => {
  test("seats eight as they come and go, and the ninth when a site is free", () => {
    const world = arrange({ players: 0, bots: true, options: {} });
    for (let i = 0; i < 9; i++) world.join();
    expect(world.state.armies.has(8)).toBe(false);
    for (let seat = 0; seat < 20; seat++) {
      world.leave(seat);
      world.step(SECOND);
      expect([unitsOf(world.state, seat), buildingsOf(world.state, seat)]).toEqual([[], []]);
      const armies = [...world.state.armies.values()];
      expect(new Set(armies.map(({ colour }) => colour)).size).toBe(8);
      expect(new Set(armies.map(({ home }) => JSON.stringify(home))).size).toBe(8);
      world.join();
    }
  });

  test("gives a beaten player a new base, and follows a won round with another", () => {
    const world = quiet({ players: 1 });
    world.join();
    world.join();
    behead(world, 1);
    world.stepUntil(() => !world.state.armies.has(1));
    world.stepUntil(() => world.state.armies.has(1), RULES.breakTicks + SECOND);
    const { island } = world.state;
    for (const seat of [1, 2]) behead(world, seat);
    world.step(SECOND);
    expect(world.state.outcome).toMatchObject({ winners: [0], by: "conquest" });
    world.step(RULES.breakTicks);
    expect([world.ended, world.state.outcome, world.state.armies.size]).toEqual([false, null, 3]);
    expect(world.state.island).not.toEqual(island);
  });
});

test("a computer player builds, takes derricks, and has none of its orders refused", () => {
  const world = arrange({ players: [{ computer: true }, {}], options: {} });
  world.step(90 * SECOND);
  const kinds = buildingsOf(world.state, 0).map(({ kind }) => kind);
  expect(kinds).toEqual(expect.arrayContaining(["barracks", "factory", "turret", "derrick"]));
  expect(world.army(0).size).toBeGreaterThan(world.army(1).size + 5);
  expect(world.rejected).toEqual([]);
});

test.each(["easy", "normal"])(
  "a computer on %s raids early, with no more than the first troops can beat",
  (computers) => {
    const world = arrange({ players: [{ computer: true }, {}], options: { computers } });
    world.step(100 * SECOND);
    const { kills, losses } = world.state.scores.get(1);
    expect(kills).toBeGreaterThan(losses);
  },
);

test("a horde has 10,000 units, and one order moves half of them", () => {
  const world = arrange({ options: { mode: "horde" } });
  world.step(20);
  expect(world.state.units.size).toBe(RULES.hordeSize);
  const horde = unitsOf(world.state, 0);
  world.order(0, "move", { units: horde.map(({ id }) => id), x: 0, y: 0 });
  expect(horde.filter(({ task }) => task === "move")).toHaveLength(RULES.hordeSize / 2);
});
