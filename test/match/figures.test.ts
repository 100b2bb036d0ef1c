import { expect, test } from "vitest";
import { Table } from "./harness.ts";

test("stats.delay follows a link that slows down, with an order or without", async () => {
  const table = new Table();
  const [, b] = await table.seat(2);
  b.send("note", { n: 1 });
  await table.advance(2000);
  expect(b.stats.delay).toBeLessThan(200);
  table.network.set({ latency: 900 });
  await table.advance(1000);
  b.send("note", { n: 2 });
  await table.advance(1500);
  expect(b.stats.delay).toBeGreaterThanOrEqual(1500);
  await table.advance(20_000);
  expect(Math.abs(b.stats.delay - 1850)).toBeLessThan(300);
  table.network.set({ latency: 50 });
  await table.advance(20_000);
  expect(b.stats.delay).toBeLessThan(400);
});

test("mayPause and maySetSpeed say what would be refused", async () => {
  const table = new Table();
  const [a, b] = await table.seat(2, { controls: "admins", lobby: true });
  const watcher = await table.join("w", { spectate: true });
  const rights = () =>
    [a, b, watcher].map(({ mayPause, maySetSpeed }) => [mayPause, maySetSpeed].filter(Boolean).length);
  expect([a.mayPause, rights()]).toEqual([false, [1, 0, 0]]);
  b.ready();
  await table.advance(500);
  a.start();
  await table.advance(500);
  expect(rights()).toEqual([2, 0, 0]);
  await table.network.run(a.console("/promote b"));
  await table.advance(500);
  expect(rights()).toEqual([2, 2, 0]);
  a.send("win");
  await table.advance(500);
  expect(rights()).toEqual([0, 0, 0]);
});
