import { host, join } from "lockstride";
import { createNetwork, simulate } from "lockstride/testing";
import { expect, test } from "vitest";
import game from "./game.ts";

test("a ship that is shot out of the ring wins the other the round", () => {
  const world = simulate(game, { seed: 1, players: 2, options: { pointsToWin: 1 } });
  Object.assign(world.state.ships.get(0)!, { x: 250, y: 0 });
  Object.assign(world.state.ships.get(1)!, { x: 400, y: 0 });
  world.as(0).setInput({ fire: true });
  world.step(200);
  expect(world.state.winner).toMatchObject({ seat: 0 });
});

test("with prediction, a key moves the ship long before the host has heard of it", async () => {
  const network = createNetwork({ seed: 1, latency: 60 });
  const ada = await network.run(host(game, { seed: 1, platform: network.machine("a") }));
  const bo = await network.run(join(game, `a:${ada.port}`, { predict: true, platform: network.machine("b") }));
  await network.advance(3000);
  const { x } = bo.state.ships.get(1)!;
  bo.setInput({ x: -1 });
  await network.advance(20);
  expect(bo.predicted.state.ships.get(1)!.x).toBeLessThan(x);
  expect(ada.state.ships.get(1)!.x).toBe(x);
});
