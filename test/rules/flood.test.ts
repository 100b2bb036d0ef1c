import { expect, onTestFinished, test } from "vitest";
import { startMatch } from "../../bench/flood/processes.ts";

const FLOOD_PER_SECOND = 10_000;
const PATIENCE = { timeout: 40_000, interval: 100 };

test("a match on UDP keeps nothing for a flood of junk and openings, and a real player gets in", async () => {
  const match = await startMatch();
  onTestFinished(() => match.close());
  const before = await match.read();
  const stop = await match.flood(FLOOD_PER_SECOND);

  // One datagram in eight is oversized, so this takes two seconds of the flood.
  await expect.poll(async () => (await match.read()).dropped.D1, PATIENCE).toBeGreaterThan(FLOOD_PER_SECOND / 4);
  const flooded = await match.read();
  expect(flooded.entries).toBe(before.entries);
  expect(flooded.tick).toBeGreaterThan(before.tick);
  expect(flooded.bytes.sent).toBeLessThan(flooded.bytes.received);
  expect([flooded.bytes.sent, flooded.dropped.D2, flooded.dropped.D3]).not.toContain(0);

  const player = await match.join("real");
  onTestFinished(() => player.leave());
  player.send("poke");
  await expect.poll(() => player.state.pokes, PATIENCE).toBe(1);
  await stop();
  const after = await match.read();
  expect([player.status, player.seat, after.dropped.M1]).toEqual(["running", 1, 0]);
  expect(after.entries).toBeGreaterThan(before.entries);
});
