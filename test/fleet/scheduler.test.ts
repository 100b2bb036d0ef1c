import { expect, test } from "vitest";
import { Scheduler } from "../../src/fleet/scheduler.ts";
import { until } from "./rig.ts";

test("timers fire in order and never early, and a cancelled one does not", async () => {
  const scheduler = new Scheduler();
  const startedAt = performance.now();
  const fired = [];
  const set = (delayMs) =>
    scheduler.setTimer(delayMs, () => fired.push([delayMs, performance.now() - startedAt >= delayMs]));
  for (const delayMs of [350, 0, 40]) set(delayMs);
  set(20)();
  expect(fired).toEqual([]);
  await until(() => fired.length === 3);
  expect(fired).toEqual([
    [0, true],
    [40, true],
    [350, true],
  ]);
});

test("many due timers leave the loop a round for its sockets after every few", async () => {
  const scheduler = new Scheduler();
  const perRound = [0];
  let fired = 0;
  for (let count = 0; count < 100; count++) {
    scheduler.setTimer(0, () => {
      fired++;
      perRound[perRound.length - 1]++;
    });
  }
  while (fired < 100) {
    await new Promise(setImmediate);
    perRound.push(0);
  }
  // A round has the timers' phase and the immediates'.
  expect(Math.max(...perRound)).toBeLessThanOrEqual(8);
});
