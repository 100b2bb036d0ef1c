import { host, join } from "lockstride";
import { createNetwork, simulate } from "lockstride/testing";
import { expect, test } from "vitest";
import game from "./game.ts";
import { dogOf } from "./rules/dogs.ts";
import { view } from "./view.ts";

test("a sheep that is driven into the pen counts for that dog", () => {
  const world = simulate(game, { seed: 1, players: [{ name: "Ada" }, { name: "Bo" }], options: { sheepToWin: 1 } });
  world.state.world.entities[0]!.position = { x: 5, z: 0 };
  dogOf(world.state, 1)!.position = { x: 7, z: 0 };
  world.as(1).setInput({ x: -1, bark: true });
  world.step(30);
  expect(world.result).toEqual({ winner: "Bo" });
  expect(view(world.state).sheep.herder[0]).toBe(1);
});

test("a joiner sees the same flock, and their dog runs before the host has heard of it", {
  timeout: 60_000,
}, async () => {
  const network = createNetwork({ seed: 1, latency: 60 });
  const ada = await network.run(host(game, { seed: 1, platform: network.machine("a") }));
  const views = new Map<number, unknown>();
  ada.on("tick", (tick) => views.set(tick, view(ada.state)));
  ada.setInput({ z: -1, bark: true });
  await network.advance(2000);
  const bo = await network.run(join(game, `a:${ada.port}`, { predict: true, platform: network.machine("b") }));
  await network.advance(3000);
  expect(view(bo.state)).toEqual(views.get(bo.tick));

  const { x } = dogOf(bo.state, 1)!.position;
  bo.setInput({ x: 1 });
  await network.advance(40);
  expect(dogOf(bo.predicted.state, 1)!.position.x).toBeGreaterThan(x);
  expect(dogOf(ada.state, 1)!.position.x).toBe(x);
});
