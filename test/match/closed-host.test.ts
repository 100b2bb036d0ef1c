// What the seats make of a coordinator's word that their host's connection has closed.

import { expect, test } from "vitest";
import { probe } from "../support/probe.ts";
import { notesOf, Table } from "./harness.ts";

test.each([2, 4])(
  "of %d seats, another leads within a second of the host's death, and loses nothing",
  async (count) => {
    const table = new Table();
    const [, ...survivors] = await table.seat(count);
    await table.advance(2000);
    table.machine("a").crash();
    for (const match of survivors) match.send("note", { n: 1 });
    await table.advance(100);
    for (const match of survivors) probe(match).hearMasterClosed();
    await table.until(() => survivors.every(({ master, status }) => master === 1 && status === "running"), 900);
    await table.advance(500);
    for (const match of survivors) {
      expect([notesOf(survivors[0], match.seat), match.heard.reset]).toEqual([[1], []]);
      expect(match.players[0]).toMatchObject({ seat: 0, connected: false });
    }
  },
);

test("a host that plays on without its coordinator keeps the lead, also through a later stall of 1.5 s", async () => {
  const table = new Table();
  const [, ...others] = await table.seat(4);
  await table.advance(2000);
  for (const match of others) probe(match).hearMasterClosed();
  await table.advance(300);
  table.machine("a").freeze(1500);
  for (let waitedMs = 0; waitedMs < 4000; waitedMs += 50) {
    await table.advance(50);
    expect(others.map(({ master }) => master)).toEqual([0, 0, 0]);
  }
  await table.expectInSync();
});

test("one seat's own outage at that moment deposes nobody", async () => {
  const table = new Table();
  const [a, b, c] = await table.seat(3);
  await table.advance(2000);
  table.network.partition(["a"], ["b"]);
  for (const match of [b, c]) probe(match).hearMasterClosed();
  await table.advance(1500);
  table.network.heal();
  await table.until(() => b.status === "running");
  expect([a.master, b.master, c.master]).toEqual([0, 0, 0]);
});
