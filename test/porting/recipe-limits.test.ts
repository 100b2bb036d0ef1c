// What the recipes for entity systems cannot save must never go missing in silence.

import * as bitecs from "bitecs";
import * as koota from "koota";
import { defineGame } from "lockstride";
import { checkDeterminism, simulate } from "lockstride/testing";
import { describe, expect, test } from "vitest";
import bitecsGame from "../../examples/recipes/bitecs.ts";
import kootaGame from "../../examples/recipes/koota.ts";

/** The recipe's glue under other rules. */
const withStep = ({ classes, setup }, step) =>
  defineGame({ name: "limits", version: "1", classes, setup: () => ({ ...setup(), count: 0 }), step });

async function expectRefused(recipe, change, words: string) {
  const game = withStep(recipe, ({ ecs }, { tick }) => tick === 3 && void change(ecs));
  const { findings } = await checkDeterminism(game, { ticks: 10 });
  expect(findings).toMatchObject([{ kind: "invalid-state", tick: 3, message: expect.stringContaining(words) }]);
  const run = simulate(game);
  expect(() => run.step(10)).toThrow(words);
}

async function expectFound(recipe, step) {
  const { findings } = await checkDeterminism(withStep(recipe, step), { ticks: 60 });
  expect(findings).toContainEqual(expect.objectContaining({ kind: "hidden-state", path: "count" }));
}

describe("bitecs", () => {
  const { addEntity, addPrefab, createRelation, observe, onAdd } = bitecs;
  const ChildOf = createRelation();

  test.each([
    ["a relation", ({ world }) => addEntity(world, ChildOf(addEntity(world)))],
    ["a prefab", ({ world }) => addPrefab(world)],
    ["an unlisted component", ({ world }) => addEntity(world, { hp: [] })],
  ])("refuses %s", (_, change) => expectRefused(bitecsGame, change, "cannot be saved"));

  test("the check finds an observer that changes the state", () =>
    expectFound(bitecsGame, (state, { tick }) => {
      const { world, components } = state.ecs;
      if (tick === 1) observe(world, onAdd(components.Fuse), () => state.count++);
      addEntity(world, components.Fuse);
    }));
});

describe("koota", () => {
  const { createAdded, createChanged, createRemoved, relation, trait } = koota;
  const [Unlisted, ChildOf] = [trait({ hp: 0 }), relation()];
  /** The recipe exports none of its traits. */
  const idTrait = ({ world }) => [...world.traits].find(({ schema }) => "id" in schema);

  test.each([
    ["an unlisted trait", (ecs) => ecs.spawn(Unlisted), "List each"],
    ["an unlisted relation", (ecs) => ecs.spawn(ChildOf(ecs.spawn())), "List each"],
    ["an entity without an id", (ecs) => ecs.world.spawn(), "from ecs.spawn"],
    ["a trait on the world", (ecs) => ecs.world.add(idTrait(ecs)), "from ecs.spawn"],
  ])("refuses %s", (_, change, words) => expectRefused(kootaGame, change, words));

  test("the check finds an observer that changes the state", () =>
    expectFound(kootaGame, (state, { tick }) => {
      state.ecs.spawn();
      if (tick === 1) state.ecs.world.onAdd(idTrait(state.ecs), () => state.count++);
    }));

  test.each([
    ["Added", createAdded(), () => {}],
    ["Changed", createChanged(), (entity, Id) => entity.changed(Id)],
    ["Removed", createRemoved(), (entity) => entity.destroy()],
  ])("the check finds what %s tracks from tick to tick", (_, Tracked, change) =>
    expectFound(kootaGame, (state) => {
      const entity = state.ecs.spawn();
      const Id = idTrait(state.ecs);
      state.count += state.ecs.world.query(Tracked(Id)).length;
      change(entity, Id);
    }),
  );
});
