// Lies that take more than one message, and those of a bad master.

import { expect, test } from "vitest";
import { Stream } from "../../src/link/link.ts";
import { compress } from "../../src/state/compress.ts";
import { MAX_PLAYERS } from "../../src/wire/limits.ts";
import { range } from "../match/harness.ts";
import { probe } from "../support/probe.ts";
import { chatOf, commandOf, deliver, helloOf, linkBetween, packetOf, peerStatusOf, say } from "./inside.ts";
import { createScene, type Player } from "./scene.ts";

test("players who have left cannot vote a master out of office", async () => {
  const { table, a, b, stranger } = await createScene(2);
  const names = ["p", "q", "r", "s"];
  for (const identity of names) {
    const visitor = (await table.join("x", { identity })) as Player;
    await table.network.run(visitor.leave());
  }
  const puppets = [];
  for (const identity of names) puppets.push(await stranger(a, "x", identity));
  const epoch = { number: 9, master: puppets[0]!.fingerprint, seat: 2 };
  for (const _ of range(10)) {
    puppets.forEach(
      ({ link }, index) => void say(link, peerStatusOf(b, { epoch, role: index ? "following" : "master" })),
    );
    await table.advance(200);
    expect([a.status, b.status]).toEqual(["running", "running"]);
  }
});

test("a backer that claims a huge promise does not stall the election", async () => {
  const { table, b, c, d } = await createScene(4);
  probe(d).rewriteMessages((message) =>
    message.kind === "peerStatus" ? { ...message, promised: 2 ** 32 - 1 } : message,
  );
  table.network.machine("a").crash();
  await table.until(() => [b, c].every(({ master, status }) => master === 1 && status === "running"), 5000);
  expect(c.stats.epoch).toBe(2);
});

test("a seat that claims to be the best successor, and never takes over, is passed over", async () => {
  const { table, b, c, d } = await createScene(4);
  const e = (await table.join("e")) as Player;
  await table.advance(1500);
  probe(b).rewriteMessages((message) =>
    message.kind === "peerStatus" ? { ...message, epoch: { ...message.epoch, number: 99 } } : undefined,
  );
  table.network.machine("a").crash();
  await table.until(() => [c, d, e].every(({ master, status }) => master === 2 && status === "running"), 15_000);
  await table.expectInSync([c, d, e]);
});

test("hellos that claim ever newer promises cannot use up the epoch numbers", async () => {
  const { table, a, b, players, stranger } = await createScene();
  const { matchId } = probe(a).config();
  for (const index of range(5)) {
    const { link } = await stranger(a, "x", `key ${index}`);
    const returning = {
      matchId,
      promised: { number: a.stats.epoch + 1000, master: "x" },
      takeovers: [],
    };
    say(link, { ...helloOf(a, b), spectate: true, returning });
    await table.advance(100);
  }
  await table.expectInSync(players);
  expect([b.stats.epoch, a.stats.dropped.M1]).toEqual([1002, 4]);
});

test("a kicked player cannot slip back in before the bar is sealed", async () => {
  const { table, a, b, stranger } = await createScene(3, { pacing: "strict" });
  const hello = helloOf(a, b);
  const { link, heard } = await stranger(a, "b", "secret of b");
  // The standstill keeps the removal from being sealed.
  table.network.machine("c").freeze(1000);
  await table.advance(400);
  deliver(b, a, { ...packetOf(b, {}, [commandOf(b, "note", { n: 1 })]), firstSequence: 1000 });
  say(link, hello);
  await table.advance(1500);
  expect([heard, link.isClosed, probe(a).members().length]).toEqual([[], true, 1]);
  await expect(table.join("b", { identity: "secret of b" })).rejects.toMatchObject({ code: "kicked" });
});

test("a stranger that takes no answers gets no more of them", async () => {
  const { table, a, stranger } = await createScene(2, { maxPlayers: 40 });
  for (const _ of range(30)) a.addComputer({ name: "☃".repeat(25) });
  const { link, fingerprint } = await stranger();
  table.network.partition(["a"], ["x"], { oneWay: true });
  for (const _ of range(200)) say(link, { kind: "describe" });
  await table.advance(500);
  const answering = probe(a)
    .links()
    .find((it) => it.fingerprint === fingerprint)!;
  expect(answering.backlog(Stream.messages)).toBeLessThan(36 * 1024);
  expect(a.stats.dropped.M1).toBeGreaterThan(150);
});

test("spectators with new keys share one budget for chat", async () => {
  const { table, a, b, stranger } = await createScene(2);
  const puppets = [];
  for (const index of range(8)) puppets.push(await stranger(a, "x", `key ${index}`));
  for (const { link } of puppets) {
    say(link, { ...helloOf(a, b), spectate: true });
    for (const _ of range(70)) say(link, chatOf("hi"));
  }
  await table.advance(1000);
  expect(b.heard.chat.length).toBe(300);
});

test("a listener that cannot keep up with the chat misses lines, and keeps its link", async () => {
  const { table, a, b } = await createScene(2);
  const link = linkBetween(a, b);
  for (const _ of range(2500)) probe(a).chatAsMaster(chatOf("☃".repeat(1000)));
  expect(link.backlog(Stream.messages)).toBeLessThan(520 * 1024);
  await table.until(() => b.heard.chat.length > 250);
  expect([link.isOpen, b.status]).toEqual([true, "running"]);
});

test("evidence that inflates far beyond the master's own world is not read", async () => {
  const { a, b } = await createScene(2);
  const evidenceWith = (bytes: number) => {
    Object.assign(b.state, { ballast: new Uint8Array(bytes) });
    return compress(probe(b).snapshot());
  };
  expect(probe(a).readsEvidence(evidenceWith(7 << 20))).toBe(true);
  expect(probe(a).readsEvidence(evidenceWith(9 << 20))).toBe(false);
});

test("a bad master cannot fill a follower with seats that do not exist, or with answers", async () => {
  const { table, a, b } = await createScene(2);
  for (const batch of range(4)) {
    const quiet = { waitedFor: false, votes: [], roundTripMs: 0, lossPercent: 0, delayMs: 0, simulationTenthsMs: 0 };
    const entries = range(MAX_PLAYERS).map((index) => ({ ...quiet, seat: 100 + MAX_PLAYERS * batch + index }));
    say(linkBetween(a, b), { kind: "presence", entries });
  }
  probe(a).order({ kind: "inquire" });
  await table.advance(2000);
  expect(probe(b).sizes().presences).toBe(2 * MAX_PLAYERS);

  table.network.partition(["b"], ["a"], { oneWay: true });
  const wanted = { kind: "evidenceWanted", turn: probe(b).inquiredTurn(), fromTick: 0, world: true } as const;
  const backlogAfter = async (times: number) => {
    for (const _ of range(times)) say(linkBetween(a, b), wanted);
    await table.advance(200);
    return linkBetween(b, a).backlog(Stream.transfers);
  };
  const once = await backlogAfter(1);
  expect([once > 0, await backlogAfter(50)]).toEqual([true, once]);
});
