import { readdirSync, readFileSync } from "node:fs";
import { simulate } from "lockstride/testing";
import { describe, expect, test } from "vitest";
import march from "../../examples/minimal/game.ts";
import skirmish from "../../examples/skirmish/game.ts";
import { constants } from "../../examples/skirmish/rules/constants.ts";
import { distance } from "../../examples/skirmish/rules/geometry.ts";

describe("the minimal game", () => {
  test("has at most 40 lines, page included", () => {
    const folder = new URL("../../examples/minimal/", import.meta.url);
    const files = readdirSync(folder).filter((name) => /\.(ts|html)$/.test(name));
    const text = files.map((name) => readFileSync(new URL(name, folder), "utf8")).join("");
    expect(text.trimEnd().split("\n").length).toBeLessThanOrEqual(40);
  });

  test("marches the sender's unit", () => {
    const world = simulate(march, { players: 2 });
    world.as(1).send("move", { to: 9 });
    world.step(100);
    expect([...world.state.units.values()].map((unit) => unit.x)).toEqual([50, 9]);
  });
});

describe("Skirmish", () => {
  const start = (players: number, bots = false, seed = 1) => simulate(skirmish, { seed, players, bots });
  type World = ReturnType<typeof start>;
  const unitsOf = (world: World, seat: number) => [...world.state.units.values()].filter((unit) => unit.owner === seat);
  const idsOf = (world: World, seat: number) => unitsOf(world, seat).map((unit) => unit.id);

  test.each([
    [800, 450],
    [0, 0],
  ])("units gather around %d, %d and come to rest", (x, y) => {
    const world = start(1);
    const group = unitsOf(world, 0);
    world.as(0).send("move", { units: idsOf(world, 0), x, y });
    world.step(400);
    for (const unit of group) {
      expect(distance(unit, { x, y })).toBeLessThan(130);
      expect(unit.goal).toBeNull();
    }
  });

  test("stop halts a unit", () => {
    const world = start(1);
    const unit = unitsOf(world, 0)[0]!;
    world.as(0).send("move", { units: [unit.id], x: 1500, y: 450 });
    world.step(100);
    const { x } = unit;
    world.as(0).send("stop", { units: [unit.id] });
    world.step(20);
    expect(x).toBeGreaterThan(400);
    expect(unit.x).toBe(x);
  });

  test("an attack hunts its target down, and the defenders fire back unbidden", () => {
    const world = start(2);
    const [target] = idsOf(world, 1);
    Object.assign(world.state.units.get(target!)!, { x: 700, y: 450, goal: null });
    const attackers = unitsOf(world, 0);
    world.as(0).send("attack", { units: idsOf(world, 0), target: target! });
    world.step(300);
    expect(world.state.units.has(target!)).toBe(false);
    expect(world.state.armies.get(0)!.kills).toBe(1);
    expect(attackers.some((unit) => unit.hp < constants.kinds[unit.kind].hp)).toBe(true);
    expect(world.events).toContainEqual(expect.objectContaining({ type: "destroyed" }));
  });

  test("nobody orders another's units or attacks their own", () => {
    const world = start(2);
    world.as(0).send("stop", { units: idsOf(world, 1) });
    world.as(0).send("attack", { units: idsOf(world, 0), target: idsOf(world, 0)[0]! });
    world.step();
    expect(world.rejected.map(({ rule }) => rule)).toEqual(["C3", "C4"]);
  });

  test("players come and go in mid-battle, and each has a base of their own", () => {
    const world = start(16, true);
    for (let seat = 0; seat < 30; seat++) {
      world.step(10);
      world.leave(seat);
      world.join();
      expect(unitsOf(world, seat)).toEqual([]);
      expect(new Set([...world.state.armies.values()].map((army) => army.base)).size).toBe(16);
    }
  });

  test("bots keep fighting, within bounds, and a seed repeats their match", () => {
    const [world, twin, other] = [start(4, true), start(4, true), start(4, true, 2)];
    for (const each of [world, twin, other]) each.step(2000);
    expect(twin.checksum).toBe(world.checksum);
    expect(other.checksum).not.toBe(world.checksum);
    world.events.length = 0;
    world.step(500);
    expect(world.events.filter((event) => event.type === "destroyed").length).toBeGreaterThan(10);
    for (const [seat, army] of world.state.armies) {
      expect(unitsOf(world, seat)).toHaveLength(army.size);
      expect(army.size).toBeLessThanOrEqual(constants.maxUnits);
    }
    for (const { x, y } of world.state.units.values()) {
      expect(x > 0 && x < constants.width && y > 0 && y < constants.height).toBe(true);
    }
  });
});
