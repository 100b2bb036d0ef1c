// A seated player with valid keys lies for seconds on end. The honest ones stay in sync, in pace and bounded.

import { describe, expect, test } from "vitest";
import type { RuleId } from "../../src/base/rules.ts";
import type { Link } from "../../src/link/link.ts";
import { MAX_UNKNOWN_PEERS } from "../../src/lockstep/shared/peer-links.ts";
import { encodeTurn } from "../../src/wire/commands.ts";
import { Code } from "../../src/wire/datagrams.ts";
import { encodeFrames } from "../../src/wire/frames.ts";
import { WINDOW_COMMANDS } from "../../src/wire/limits.ts";
import { encodePacket } from "../../src/wire/packets.ts";
import { longestGap, range } from "../match/harness.ts";
import { peek, probe } from "../support/probe.ts";
import {
  chatOf,
  commandOf,
  createPuppet,
  helloOf,
  linkBetween,
  packetOf,
  peerStatusOf,
  say,
  seal,
  uplinkOf,
  voteAgainst,
} from "./inside.ts";
import { addressOf, createScene, notesOf, type Player, type Scene } from "./scene.ts";

const ROUNDS = 40;
const ROUND_MS = 100;

/** `a` is the master, `b` the liar and first successor, `c` and `d` are honest. */
interface Lie {
  /** Called ten times a second, for as long as the liar has a link. */
  tell(scene: Scene, round: number): unknown;
  /** What the master counts. */
  rule?: RuleId;
  isDropped?: boolean;
  afterwards?(scene: Scene): void;
}

const toAll = ({ a, b, c, d }: Scene) => [a, c, d].map((victim) => linkBetween(b, victim));
const repeat = (times: number, act: (index: number) => unknown) => range(times).forEach(act);
const sizeOf = (owner: object, key: string) => peek<{ size: number }>(owner, key).size;
const pagesOf = (link: Link) => peek<object[]>(link, "incoming").map((stream) => sizeOf(stream, "pages"));

const LIES: Record<string, Lie> = {
  "speaks for another seat": {
    rule: "P3",
    tell: ({ b }, n) => uplinkOf(b).sendPacket(encodePacket(packetOf(b, { seat: 2 }, [commandOf(b, "note", { n })]))),
  },
  "seals turns": {
    rule: "P7",
    tell(scene, round) {
      const turns = Array(10).fill(encodeTurn([{ author: 2, bytes: commandOf(scene.b, "note", { n: 1 }) }]));
      const first = probe(scene.b).turn();
      const packet = encodePacket({ kind: "turns", epoch: 1 + (round % 2), newest: first + 9, clock: 0, first, turns });
      for (const link of toAll(scene)) link.sendPacket(packet);
    },
  },
  "removes another player": {
    rule: "C8",
    tell: ({ b }, round) => probe(b).issue({ kind: "remove", seat: round % 4, reason: "banned" }),
  },
  "changes the timing": {
    rule: "T1",
    tell: ({ b }) => probe(b).issue({ kind: "timing", tickRate: 1, period: 10, lookAhead: 250 }),
  },
  "reports a tick far ahead": {
    rule: "P6",
    tell({ b }) {
      const turn = probe(b).turn();
      for (const lead of [250, 2 ** 50]) uplinkOf(b).sendPacket(encodePacket(packetOf(b, { tick: turn + lead })));
    },
  },
  "floods commands within its window": {
    tell: ({ b }) => repeat(100, (n) => b.send("note", { n, padding: new Uint8Array(100) })),
    afterwards: ({ c }) => expect(notesOf(c, 1).length).toBeGreaterThan(1000),
  },
  "floods commands beyond its window": {
    rule: "P8",
    isDropped: true,
    tell({ b }) {
      const packet = packetOf(b, {}, Array(100).fill(commandOf(b, "note", { n: 1 })));
      repeat(10, (index) => uplinkOf(b).sendPacket(encodePacket({ ...packet, firstSequence: 1 + 100 * index })));
    },
  },
  "floods chat": {
    rule: "M2",
    tell: ({ b }) => repeat(20, () => say(uplinkOf(b), chatOf("☃".repeat(300)))),
    // The burst, and six a second.
    afterwards: ({ c }) => expect(c.heard.chat.length).toBeLessThanOrEqual(75 + 6 * 6),
  },
  "floods hellos": {
    rule: "M2",
    tell(scene) {
      for (const link of toAll(scene)) repeat(20, () => say(link, helloOf(scene.a, scene.b)));
    },
  },
  "floods votes": {
    rule: "M4",
    tell({ b }, round) {
      repeat(10, (seat) => say(uplinkOf(b), voteAgainst(b, seat)));
      repeat(10, (index) => say(uplinkOf(b), { kind: "voteSkip", label: `${round} ${index}` }));
    },
    afterwards({ a, b, c }) {
      const { kickVoteCount, skipVoteCount } = probe(a);
      expect([kickVoteCount(), skipVoteCount(probe(b).fingerprint), c.heard.skip]).toEqual([2, 16, []]);
    },
  },
  "leaves fragments unfinished": {
    rule: "D3",
    tell({ a, b }, round) {
      repeat(40, (index) => {
        const fragment = { stream: index % 3, offset: 10_000 + 400 * (40 * round + index), bytes: Uint8Array.of(1) };
        probe(b)
          .socket()
          .send(seal(uplinkOf(b), encodeFrames({ fragment }), Code.frames), addressOf(a));
      });
    },
    afterwards({ a, b }) {
      const [messages, turns, transfers] = pagesOf(linkBetween(a, b));
      expect([messages! > 100, Math.max(messages!, turns!) <= 129, transfers]).toEqual([true, true, 0]);
    },
  },
  "claims to be a master with many followers": {
    tell(scene, round) {
      const { fingerprint } = probe(scene.b);
      const invented = range(62).map((index) => ({ fingerprint: `${round} ${index}`, address: `b:${index + 1}` }));
      const real = [scene.c, scene.d].map((it) => ({ fingerprint: probe(it).fingerprint, address: addressOf(it) }));
      const epoch = { number: 99, master: fingerprint, seat: 1 };
      const stance = peerStatusOf(scene.b, { role: "master", epoch, followers: [...real, ...invented] });
      for (const link of toAll(scene)) say(link, stance);
    },
  },
  "stands as a candidate while the master is healthy": {
    rule: "M8",
    tell(scene, round) {
      const { fingerprint, turn } = probe(scene.b);
      for (const link of toAll(scene)) {
        say(link, peerStatusOf(scene.b, { role: "lost", backs: fingerprint, votesOutMaster: true }));
        say(link, { kind: "candidacy", number: 2 + round, turn: turn(), history: 0 });
        say(link, { kind: "announce", epoch: { number: 2 + round, master: fingerprint, seat: 1 } });
      }
    },
  },
  "sends false checksums": {
    isDropped: true,
    tell: ({ b }) => probe(b).corruptChecksum(1 + b.tick),
  },
  "claims again and again to need a snapshot": {
    rule: "M2",
    tell({ b }) {
      for (const percent of [0, 100]) say(uplinkOf(b), { kind: "progress", percent });
      say(uplinkOf(b), { kind: "resync", turn: 0 });
      uplinkOf(b).sendPacket(encodePacket(packetOf(b, { missing: 1 })));
    },
    afterwards: ({ b }) => expect(b.heard.reset).toEqual([]),
  },
};

/** Plays while `meddle` is called, and checks all that the honest players are promised. */
async function endure({ table, a, c, d }: Scene, meddle: (round: number) => unknown): Promise<void> {
  const honest = [a, c, d];
  const [startedAt, startTick] = [table.network.now, c.tick];
  for (const n of range(ROUNDS)) {
    c.send("note", { n });
    await meddle(n);
    await table.advance(ROUND_MS);
    for (const match of honest) expectBounded(match);
  }
  expect(c.tick - startTick).toBeGreaterThanOrEqual((table.network.now - startedAt) / 50 - 3);
  await table.expectInSync(honest);
  for (const match of honest) {
    expect(longestGap(match, startedAt)).toBeLessThan(200);
    expect([match.status, match.master, match.heard.reset, notesOf(match, 2)]).toEqual([
      "running",
      0,
      [],
      range(ROUNDS),
    ]);
  }
}

function expectBounded(match: Player): void {
  const { epoch, promised, sizes } = probe(match);
  const { linkBacklog, links, peers, contacts, presences, members, commandsOfOneSeat } = sizes();
  expect(linkBacklog).toBeLessThan(256 * 1024);
  expect(Math.max(links, peers)).toBeLessThanOrEqual(MAX_UNKNOWN_PEERS + 8);
  expect(Math.max(contacts, presences)).toBeLessThanOrEqual(4);
  expect(promised()).toEqual(epoch());
  expect([members <= 3, commandsOfOneSeat <= WINDOW_COMMANDS]).toEqual([true, true]);
}

describe.each(["flow", "strict"] as const)("in %s pacing, a seated player", (pacing) => {
  test.each(Object.entries(LIES))("%s", async (_name, { tell, rule, isDropped, afterwards }) => {
    const scene = await createScene(4, { pacing });
    const { a, b } = scene;
    await endure(scene, (round) => b.status === "closed" || tell(scene, round));
    expect(a.players.map(({ seat }) => seat)).toEqual(isDropped ? [0, 2, 3] : [0, 1, 2, 3]);
    expect(a.stats.epoch).toBe(1);
    if (rule) expect(a.stats.dropped[rule]).toBeGreaterThan(0);
    afterwards?.(scene);
  });

  test("asks for a snapshot on a new link ten times a second, with a burst of chat on each", async () => {
    const scene = await createScene(4, { pacing });
    const { table, a, b, c } = scene;
    const hello = helloOf(a, b);
    table.network.machine("b").crash();
    const puppets = await table.network.run(
      Promise.all(range(4).map(() => createPuppet(table.network.machine("b"), "secret of b"))),
    );
    const links: Link[] = [];
    await endure(scene, (round) => {
      links.push(puppets[round % 4]!.dial(addressOf(a)));
      const link = links.at(-1)!;
      say(link, hello);
      say(link, { kind: "progress", percent: 0 });
      repeat(50, () => say(link, chatOf("again")));
    });
    const snapshots = puppets.flatMap(({ heard }) => heard).filter((message) => message.kind === "snapshot");
    const made = new Set(snapshots.map(({ turn }) => turn)).size;
    expect([made > 0, made <= 5]).toEqual([true, true]);
    expect(c.heard.chat.length).toBeLessThanOrEqual(75 + 6 * 6);
  });
});
