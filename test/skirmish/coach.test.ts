import { expect, test } from "vitest";
import { adviceFor } from "../../examples/skirmish/page/hud/coach.ts";
import { RULES, SECOND, UNITS } from "../../examples/skirmish/rules/catalogue.ts";
import { checkPlace, spotNear } from "../../examples/skirmish/rules/placement.ts";
import { readyStructure } from "../../examples/skirmish/rules/production.ts";
import { buildingsOf, unitsOf } from "../../examples/skirmish/rules/things.ts";
import { arrange } from "./world.ts";

function adviceIn({ state, tick }, selection = new Set()) {
  const source = { state, tick, seat: 0, match: { status: "running", options: { mode: "battle" } } };
  return adviceFor({ source, tool: null, selection });
}

test.each([1, 2])("a slow player who does only what the coach says lives to fight for the Spire (seed %d)", (seed) => {
  const world = arrange({ seed, players: [{}, { computer: true }], options: {} });
  const { send } = world.as(0);
  const selection = new Set();
  let hasCaptured = false;
  while (world.tick < RULES.spireOpensAt) {
    const { button, place } = adviceIn(world, selection);
    const troops = unitsOf(world.state, 0).filter(({ kind }) => UNITS[kind].weapon);
    const fits = (at) => checkPlace(world.state, 0, button, at);
    if (readyStructure(world.army(0))) send("place", spotNear(world.army(0).home, fits));
    else if (button) send("produce", { type: button });
    else if (place?.owner === 0) selection.add(place.id);
    else if (place?.kind === "derrick") send("attack", { units: [...selection], target: place.id });
    else if (place) send("attack", { units: troops.map(({ id }) => id), target: place.id });
    world.step(5 * SECOND);
    hasCaptured ||= buildingsOf(world.state, 0, "derrick").length > 0;
  }
  const kinds = buildingsOf(world.state, 0).map(({ kind }) => kind);
  expect(kinds).toEqual(expect.arrayContaining(["headquarters", "refinery", "barracks", "factory"]));
  const { kills, losses } = world.state.scores.get(0);
  expect(kills).toBeGreaterThan(Math.max(10, losses));
  expect([hasCaptured, world.rejected]).toEqual([true, []]);
  expect(adviceIn(world).text).toMatch(/Spire/);
});

test("the coach points out a harvester that was told to stop", () => {
  const world = arrange();
  const harvester = unitsOf(world.state, 0).find(({ kind }) => kind === "harvester");
  expect(adviceIn(world).place).not.toBe(harvester);
  world.order(0, "stop", { units: [harvester.id] });
  expect(adviceIn(world).place).toBe(harvester);
});
