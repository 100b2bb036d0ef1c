import { describe, expect, test } from "vitest";
import { Stream } from "../../src/link/link.ts";
import { BYTES_PER_TURN, COMMANDS_PER_TURN } from "../../src/lockstep/master/command-queue.ts";
import { encodeTurn } from "../../src/wire/commands.ts";
import { LINK_VERSION } from "../../src/wire/datagrams.ts";
import { MAX_COMMAND_BYTES, MAX_WAITING_COMMANDS, WINDOW_COMMANDS } from "../../src/wire/limits.ts";
import { encodePacket, type TurnsPacket } from "../../src/wire/packets.ts";
import { range } from "../match/harness.ts";
import { probe } from "../support/probe.ts";
import { commandOf, deliver, linkBetween, packetOf, seal, uplinkOf } from "./inside.ts";
import { addressOf, createScene, notesOf, type Player } from "./scene.ts";

const note = (match: Player, n: number) => commandOf(match, "note", { n });
const noteBy = (match: Player, n: number) => encodePacket(packetOf(match, {}, [note(match, n)]));
const concat = (...parts: Uint8Array[]) => Uint8Array.from(parts.flatMap((part) => [...part]));

/** Pads until `build` gives exactly that many bytes. */
function sized(bytes: number, build: (padding: Uint8Array) => Uint8Array): Uint8Array {
  const overhead = build(new Uint8Array(bytes - 100)).length - (bytes - 100);
  const built = build(new Uint8Array(bytes - overhead));
  expect(built.length).toBe(bytes);
  return built;
}

function nextTurn(victim: Player, turn: Uint8Array, epoch = victim.stats.epoch): TurnsPacket {
  const next = probe(victim).lastLoggedTurn() + 1;
  return { kind: "turns", epoch, newest: next, clock: 0, first: next, turns: [turn] };
}

describe("datagrams", () => {
  async function createWire() {
    const scene = await createScene();
    const send = (datagram: Uint8Array) => probe(scene.b).socket().send(datagram, addressOf(scene.a));
    return { ...scene, send, sealed: (packet: Uint8Array) => seal(uplinkOf(scene.b), packet) };
  }

  test("D1: a command in 1,200 bytes runs, and one in 1,201 does not", async () => {
    const { a, b, send, sealed, accepts, refuses } = await createWire();
    const datagram = (bytes: number) =>
      sized(bytes, (padding) => sealed(encodePacket(packetOf(b, {}, [commandOf(b, "note", { n: bytes, padding })]))));
    await refuses(a, "D1", () => send(datagram(1201)));
    await accepts(a, () => send(datagram(1200)));
    expect(notesOf(a, 1)).toEqual([1200]);
  });

  test("D2: one changed bit, anywhere after the code, voids a datagram", async () => {
    const { a, b, send, sealed, accepts, refuses } = await createWire();
    const datagram = sealed(noteBy(b, 7));
    await refuses(a, { D2: datagram.length - 1 }, () => {
      for (let at = 1; at < datagram.length; at++) send(datagram.with(at, datagram[at]! ^ 0x10));
    });
    await accepts(a, () => send(datagram));
    expect(notesOf(a, 1)).toEqual([7]);
  });

  test("D3: a cut header, an unknown code, and a length that the code does not allow", async () => {
    const { a, b, send, sealed, accepts, refuses } = await createWire();
    const hello = (length: number) => new Uint8Array(length).with(0, 0x40).with(7, LINK_VERSION);
    const report = encodePacket(packetOf(b));
    await refuses(a, "D3", () => send(sealed(report).subarray(0, 20)));
    await refuses(a, "D3", () => send(sealed(report).with(0, 0x48)));
    await refuses(a, { D3: 2 }, () => [hello(31), hello(33)].map(send));
    await refuses(a, { D3: report.length }, () => report.map((_, cut) => Number(send(sealed(report.slice(0, cut))))));
    await refuses(a, { D3: 2 }, () => [Uint8Array.of(7), concat(report, Uint8Array.of(0))].map(sealed).map(send));
    await accepts(a, () => send(sealed(report)));
    await accepts(a, () => send(hello(32)));
  });

  test("D4: a copy is dropped, and the same command in a new datagram still runs once", async () => {
    const { a, b, send, sealed, accepts, refuses } = await createWire();
    const packet = noteBy(b, 7);
    const datagram = sealed(packet);
    await accepts(a, () => send(datagram));
    await refuses(a, "D4", () => send(datagram));
    await accepts(a, () => send(sealed(packet)));
    expect(notesOf(a, 1)).toEqual([7]);
  });
});

describe("packets", () => {
  test("P1: a bad last command, or a cut anywhere, voids the commands before it", async () => {
    const { a, b, accepts, refuses } = await createScene();
    const good = [note(b, 1), note(b, 2)];
    const whole = encodePacket(packetOf(b, {}, good));
    const cuts = range(whole.length).slice(encodePacket(packetOf(b)).length + 1);
    for (const bad of [Uint8Array.of(31), note(b, 1_000_001), concat(note(b, 3), Uint8Array.of(0))]) {
      await refuses(a, "P1", () => deliver(b, a, packetOf(b, {}, [...good, bad])));
    }
    await refuses(a, { P1: cuts.length }, () => cuts.map((cut) => deliver(b, a, whole.slice(0, cut))));
    await accepts(a, () => deliver(b, a, packetOf(b, {}, [...good, note(b, 1_000_000)])));
    expect(notesOf(a, 1)).toEqual([1, 2, 1_000_000]);
  });

  test("P1: a bad turn voids the turns before it", async () => {
    const { table, a, b, refuses } = await createScene();
    const good = encodeTurn([{ author: 0, bytes: note(a, 1) }]);
    const huge = sized(MAX_COMMAND_BYTES + 1, (padding) => commandOf(a, "note", { n: 1, padding }));
    for (const bytes of [Uint8Array.of(31), huge]) {
      const first = probe(b).turn() + 1000;
      const packet = {
        ...nextTurn(b, good),
        first,
        newest: first + 1,
        turns: [good, encodeTurn([{ author: 0, bytes }])],
      };
      await refuses(b, "P1", async () => {
        linkBetween(a, b).sendMessage(Stream.turns, encodePacket(packet));
        await table.advance(1500);
      });
    }
    expect(probe(b).sizes().turnsOutOfOrder).toBe(0);
  });

  test("P2: one report comes first, and its seat is the author", async () => {
    const { a, b, accepts, refuses } = await createScene();
    const report = encodePacket(packetOf(b));
    const commands = noteBy(b, 7).slice(report.length);
    for (const parts of [[commands], [commands, report], [report, report, commands], [report, commands, report]]) {
      await refuses(a, "P2", () => deliver(b, a, concat(...parts)));
    }
    await accepts(a, () => deliver(b, a, concat(report, commands)));
    expect(a.state.notes).toMatchObject([{ seat: 1, n: 7 }]);
  });

  test("P3: the seat is the link's own, and spectators and strangers send no commands", async () => {
    const { a, b, c, accepts, refuses, spectator, stranger } = await createScene();
    for (const seat of [0, 2, 3, null])
      await refuses(a, "P3", () => deliver(b, a, packetOf(b, { seat }, [note(b, 7)])));
    await refuses(c, "P3", () => deliver(b, c, noteBy(b, 7)));
    const { link } = await stranger();
    await refuses(a, "P3", () => link.sendPacket(noteBy(b, 7)));
    const s = await spectator();
    for (const seat of [null, 1]) await refuses(a, "P3", () => deliver(s, a, packetOf(s, { seat }, [note(s, 7)])));
    await accepts(a, () => deliver(s, a, packetOf(s)));
    await accepts(a, () => deliver(b, a, noteBy(b, 7)));
    expect(notesOf(a, 1)).toEqual([7]);
  });

  test("P4: an authentic datagram counts from the link's address alone", async () => {
    const { table, a, b, accepts, refuses, stranger } = await createScene();
    const datagram = seal(uplinkOf(b), noteBy(b, 7));
    for (const { socket } of [await stranger(), await stranger(a, "b")]) {
      await refuses(a, "P4", () => socket.send(datagram, addressOf(a)));
    }
    await accepts(a, () => probe(b).socket().send(datagram, addressOf(a)));
    await table.expectInSync();
    expect(notesOf(b, 1)).toEqual([7]);
  });

  test("P5: a keep-alive travels alone, with this match's scenario", async () => {
    const { a, b, accepts, refuses } = await createScene(3, { content: { map: Uint8Array.of(1) } });
    const { scenarioChecksum } = probe(b);
    const keepAlive = (hash?: Uint8Array) => encodePacket({ kind: "keepAlive", scenario: scenarioChecksum(hash) });
    const [right, report] = [keepAlive(), encodePacket(packetOf(b))];
    await refuses(a, "P5", () => deliver(b, a, keepAlive(new Uint8Array(32))));
    for (const other of [right, report, noteBy(b, 7)]) {
      await refuses(a, { P5: 2 }, () => [concat(right, other), concat(other, right)].map((it) => deliver(b, a, it)));
    }
    await accepts(a, () => deliver(b, a, right));
  });

  test("P6: a report is sent from turn 0 up to 250 turns ahead of the master", async () => {
    const { a, b, accepts, refuses } = await createScene();
    const sentAt = (turn: number, n: number) => {
      const checksum = probe(a).checksumAt(turn) ?? 0;
      deliver(b, a, packetOf(b, { tick: turn + 5, lookAhead: 5, checksum }, [note(b, n)]));
    };
    const { turn } = probe(a);
    await refuses(a, "P6", () => sentAt(-1, 1));
    await refuses(a, "P6", () => sentAt(turn() + 251, 2));
    await refuses(a, "P6", () => deliver(b, a, { kind: "caughtUp", turn: turn() + 1, checksum: 0, nextSequence: 1 }));
    // Turn 0 is before the game was loaded, so its commands are left for their sender to give up.
    await accepts(a, () => sentAt(0, 2));
    await accepts(a, () => sentAt(probe(a).loadedTurn(), 3));
    await accepts(a, () => sentAt(turn() + 250, 4));
    expect(notesOf(a, 1)).toEqual([3, 4]);
  });

  test("P7: turns come from this epoch's master alone", async () => {
    const { table, a, b, c, players, accepts, refuses, stranger } = await createScene();
    const turn = encodeTurn([{ author: 0, bytes: note(a, 7) }]);
    await refuses(a, "P7", () => deliver(b, a, nextTurn(a, turn)));
    await refuses(c, "P7", () => deliver(b, c, nextTurn(c, turn)));
    await refuses(c, "P7", () => deliver(b, c, nextTurn(c, turn, 2)));
    await refuses(c, "P7", () => deliver(a, c, nextTurn(c, turn, 0)));
    const { link } = await stranger(c);
    await refuses(c, "P7", () => link.sendPacket(encodePacket(nextTurn(c, turn))));
    await refuses(players, "P7", () => probe(b).issue({ kind: "lead", seat: 1 }));
    await accepts(c, () => deliver(a, c, nextTurn(c, turn)));
    await table.until(() => c.heard.desync.length > 0);
  });

  test("P8: a command of 64 KiB runs, and a longer one is refused at both ends", async () => {
    const { table, a, b, accepts, refuses } = await createScene();
    const stream = async (bytes: number) => {
      const command = sized(bytes, (padding) => commandOf(b, "note", { n: bytes, padding }));
      uplinkOf(b).sendMessage(Stream.turns, encodePacket(packetOf(b, {}, [command])));
      await table.advance(1500);
    };
    await refuses(a, "P8", () => stream(MAX_COMMAND_BYTES + 1));
    await accepts(a, () => stream(MAX_COMMAND_BYTES));
    expect(notesOf(a, 1)).toEqual([MAX_COMMAND_BYTES]);
    expect(() => b.send("note", { n: 1, padding: new Uint8Array(MAX_COMMAND_BYTES) })).toThrow(/Split it/);
  });

  test.each(["a", "b"] as const)("P8: the queue of %s fills, send throws, and nothing is lost", async (name) => {
    const { table, players, [name]: sender, accepts } = await createScene();
    const perTick = new Map<number, number>();
    sender.on("tick", (tick) => perTick.set(tick, sender.state.notes.length));
    await accepts(players, async () => {
      for (const n of range(MAX_WAITING_COMMANDS)) sender.send("note", { n });
      expect(() => sender.send("note", { n: 0 })).toThrow(expect.objectContaining({ code: "queue-full" }));
      await table.until(() => probe(sender).sizes().unsealedCommands === 0);
      sender.send("note", { n: MAX_WAITING_COMMANDS });
    });
    for (const match of players) expect(notesOf(match, sender.seat!)).toEqual(range(MAX_WAITING_COMMANDS + 1));
    const steps = [...perTick].map(([tick, count]) => count - (perTick.get(tick - 1) ?? 0));
    expect(Math.max(...steps)).toBe(COMMANDS_PER_TURN);
  });

  test("P8: bytes beyond a seat's share wait for later turns", async () => {
    const { table, a, b } = await createScene();
    for (const n of range(8)) a.send("note", { n, padding: new Uint8Array(32 * 1024 - 16) });
    const turns = (await table.until(() => probe(a).sizes().unsealedCommands === 0)) / 50;
    expect(Math.abs(turns - (6 * 32 * 1024) / BYTES_PER_TURN)).toBeLessThan(2);
    await table.until(() => notesOf(b, 0).length === 8);
  });

  test("P8: a machine may fill its window, and is told why it is dropped when it goes beyond", async () => {
    const { table, a, b, c, accepts, refuses } = await createScene();
    const skipping = (gap: number) => {
      const packet = packetOf(b, {}, [note(b, 7)]);
      deliver(b, a, { ...packet, firstSequence: packet.firstSequence + gap });
    };
    const empty = new Uint8Array(0);
    await refuses(a, "P8", () => deliver(b, a, packetOf(b, {}, Array(WINDOW_COMMANDS + 1).fill(empty))));
    await accepts(a, () => skipping(WINDOW_COMMANDS - 1));
    const reasons: string[] = [];
    b.on("closed", (reason) => reasons.push(reason));
    skipping(WINDOW_COMMANDS);
    await table.expectInSync([a, c]);
    expect([a.stats.dropped.P8, b.closedWith, reasons]).toEqual([2, "kicked", [expect.stringMatching(/budget/)]]);
    expect([c.state.notes, c.state.comings.at(-1)]).toEqual([[], expect.stringMatching(/^kicked 1/)]);
  });
});
