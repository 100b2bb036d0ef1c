import { host, join } from "lockstride";
import { createNetwork } from "lockstride/testing";
import { expect, test } from "vitest";
import game from "../../examples/arena/src/game.ts";
import { Motion } from "../../examples/arena/src/page/motion.ts";
import { View } from "../../examples/arena/src/page/view.ts";

const at = (x: number) => [["ship", { x, y: 0 }]] as const;

test("a thing is drawn between its last two ticks, and a correction fades in", () => {
  const motion = new Motion();
  motion.tick(at(0));
  motion.tick(at(10));
  expect(motion.at("ship", 0.5)!.x).toBe(5);
  motion.correct(at(50));
  expect(motion.at("ship", 0.5)!.x).toBe(5);
  motion.fade(50);
  expect(motion.at("ship", 0.5)!.x).toBeCloseTo(25, -1);
  motion.fade(1000);
  expect(motion.at("ship", 0.5)!.x).toBeCloseTo(45);
});

test("a respawn does not glide, and what is gone is forgotten", () => {
  const motion = new Motion();
  motion.tick(at(0));
  motion.tick(at(400));
  expect(motion.at("ship", 0)!.x).toBe(400);
  motion.correct([]);
  expect(motion.at("ship", 0)).toBeUndefined();
});

async function watchHost() {
  const network = createNetwork({ seed: 1, latency: 75 });
  const ada = await network.run(host(game, { seed: 1, platform: network.machine("a") }));
  const bo = await network.run(join(game, `a:${ada.port}`, { predict: true, platform: network.machine("b") }));
  const view = new View(bo);
  await network.advance(3000);
  return { network, ada, view };
}

test("a rival who turns unexpectedly jumps in the state, and far less on the screen", async () => {
  const { network, ada, view } = await watchHost();
  const frames = [];
  for (let frame = 0; frame < 240; frame++) {
    if (frame % 20 === 0) ada.setInput({ x: frame % 40 === 0 ? 1 : -1 });
    await network.advance(1000 / 60);
    view.motion.fade(1000 / 60);
    const ship = view.state!.ships.get(0)!;
    frames.push({ state: ship.x, drawn: view.placeOf(ship).x });
  }
  const longestStep = (key: string) => Math.max(...frames.slice(1).map((it, i) => Math.abs(it[key] - frames[i][key])));
  expect(longestStep("state")).toBeGreaterThan(40);
  expect(longestStep("drawn")).toBeLessThan(longestStep("state") / 2.5);
});

test.each([true, false])("with prediction %s, the shots that stay shown are those that were fired", async (isOn) => {
  const { network, ada, view } = await watchHost();
  view.setPredicted(isOn);
  let [shown, cancelled] = [0, 0];
  view.onEvent = ({ kind }) => {
    if (kind === "shot") shown++;
    return () => kind === "shot" && cancelled++;
  };
  // She lets go just before her third shot, which Bo has predicted by then.
  ada.setInput({ fire: true });
  await network.advance(470);
  ada.setInput({ fire: false });
  await network.advance(1000);
  expect([shown - cancelled, cancelled]).toEqual([ada.state.ships.get(0)!.shotsFired, isOn ? 1 : 0]);
});
