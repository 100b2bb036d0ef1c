import { simulate } from "lockstride/testing";
import { expect, test } from "vitest";
import game, { ROUND_TICKS } from "./game.ts";

test("whoever has the most tiles wins the round, and the next begins empty", () => {
  const world = simulate(game, { seed: 1, players: [{ name: "Ada" }, { name: "Bo" }] });
  world.as(0).send("paint", { tile: 3 });
  world.step(1);
  world.as(1).send("paint", { tile: 3 });
  world.step(ROUND_TICKS);
  expect(world.state.winners).toEqual(["Bo"]);
  expect(world.state.tiles[3]).toBe(null);
});

test("a player rests between two tiles", () => {
  const world = simulate(game, { seed: 1, players: [{ name: "Ada" }] });
  for (const tile of [0, 1]) world.as(0).send("paint", { tile });
  world.step(1);
  expect(world.state.tiles.slice(0, 2)).toEqual([0, null]);
});
