import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Stream } from "../../src/link/link.ts";
import { ReceiveStream } from "../../src/link/receive-stream.ts";
import { REPLAY_WINDOW } from "../../src/link/replay-window.ts";
import type { Sender } from "../../src/link/sender.ts";
import { Code } from "../../src/wire/datagrams.ts";
import { encodeFrames, type Frames } from "../../src/wire/frames.ts";
import { createPair, createPeers, everyTick, intercept, pattern, record, until } from "./harness.ts";

/** A pair in which the test carries `a`'s datagrams to `b` by hand. */
async function createBench() {
  const pair = await createPair();
  const { a, b, ab } = pair;
  const { cipher } = (ab as unknown as { sender: Sender }).sender;
  return {
    ...pair,
    cipher,
    packet: (length = 11) => intercept(a.socket, () => ab.sendPacket(pattern(length)))[0]!,
    lie: (frames: Frames) => cipher.seal(Code.frames, encodeFrames(frames)),
    /** Returns what `b` sends in return. */
    deliver: (datagram: Uint8Array, from = a.address) => intercept(b.socket, () => b.socket.onDatagram(datagram, from)),
  };
}

describe("rules", () => {
  it("D1: takes 1,200 bytes and drops 1,201", async () => {
    const { b, ab, cipher, packet, deliver } = await createBench();
    const largest = packet(ab.packetRoom);
    deliver(largest);
    deliver(cipher.seal(Code.packet, pattern(ab.packetRoom + 1)));
    expect([largest.length, b.packets.length, b.dropped]).toEqual([1200, 1, ["D1"]]);
    expect(() => ab.sendPacket(pattern(ab.packetRoom + 1))).toThrow(RangeError);
  });

  it("D2: drops a datagram with any byte changed, and still takes the true one", async () => {
    const { b, ba, packet, deliver } = await createBench();
    const { lastHeardAt } = ba;
    const datagram = packet();
    for (const [at, byte] of datagram.entries()) expect(deliver(datagram.with(at, byte ^ 1))).toEqual([]);
    expect([b.dropped, b.packets, ba.lastHeardAt]).toEqual([Array(datagram.length).fill("D2"), [], lastHeardAt]);
    deliver(datagram);
    expect(b.packets.length).toBe(1);
    expect(ba.lastHeardAt).toBeGreaterThan(lastHeardAt);
  });

  it("D3: drops a cut header, an unknown code and authentic nonsense", async () => {
    const { b, cipher, deliver } = await createBench();
    const shortest = cipher.seal(Code.packet, pattern(0));
    for (const length of shortest.keys()) deliver(shortest.subarray(0, length));
    deliver(shortest.with(0, 0x7f));
    deliver(cipher.seal(Code.frames, Uint8Array.of(1, 0)));
    expect([b.dropped, b.packets]).toEqual([Array(shortest.length + 2).fill("D3"), []]);
    deliver(shortest);
    expect(b.packets.length).toBe(1);
  });

  it("D4: drops a copy, and whatever is older than the replay window", async () => {
    const { b, packet, deliver } = await createBench();
    const datagrams = Array.from({ length: REPLAY_WINDOW + 1 }, () => packet());
    for (const index of [REPLAY_WINDOW, 1]) deliver(datagrams[index]!);
    expect([b.packets.length, b.dropped]).toEqual([2, []]);
    for (const index of [REPLAY_WINDOW, 1, 0]) deliver(datagrams[index]!);
    expect([b.packets.length, b.dropped]).toEqual([2, ["D4", "D4", "D4"]]);
  });

  it("follows the counter past its 16 bits and across long gaps", async () => {
    const { b, cipher, packet, deliver } = await createBench();
    for (let gap = 0; gap < 5; gap++) {
      cipher.counter += 50_000;
      deliver(packet());
    }
    expect([b.packets.length, b.dropped]).toEqual([5, []]);
  });

  it("P4: a datagram from elsewhere earns one small challenge, and neither counts nor moves the link", async () => {
    const { a, b, ba, packet, lie, deliver } = await createBench();
    const { lastHeardAt } = ba;
    const datagram = packet();
    const answers = [datagram, datagram, packet(), lie({ answer: pattern(8) })].flatMap((one) => deliver(one, "x:1"));
    expect(answers.length).toBe(1);
    expect(answers[0]!.length).toBeLessThanOrEqual(datagram.length);
    expect([b.dropped, b.packets, ba.address]).toEqual([Array(4).fill("P4"), [], a.address]);
    expect(ba.lastHeardAt).toBe(lastHeardAt);
    deliver(datagram);
    expect(b.packets.length).toBe(1);
  });

  it("P4: the answer to the challenge moves the link", async () => {
    const { network, a, b, ab, ba } = await createPair({ loss: 0.1 });
    a.machine.rebind({ host: "moved" });
    everyTick(a, () => ab.sendPacket(pattern(1)));
    ba.sendMessage(Stream.messages, pattern(5000));
    expect(await until(network, () => a.messages.length > 0 && b.packets.length > 0)).toBeLessThan(1500);
    expect(ba.address).toMatch(/^moved:/);
    expect(b.released).toEqual([a.address]);
  });
});

describe("a peer with valid keys", () => {
  it("cannot acknowledge what was never sent, nor get anything else of that datagram through", async () => {
    const { b, ba, lie, deliver } = await createBench();
    ba.sendMessage(Stream.messages, pattern(10));
    deliver(lie({ ack: { highestLow: 500, delayMs: 0, loss: 255, bitmap: pattern(32) }, packet: pattern(1) }));
    expect([b.dropped, b.packets, ba.backlog(Stream.messages), ba.loss]).toEqual([["D3"], [], 11, 0]);
  });

  it("cannot send beyond the window", async () => {
    const { b, lie, deliver } = await createBench();
    const at = (offset: number) => lie({ fragment: { stream: Stream.transfers, offset, bytes: pattern(1) } });
    deliver(at(2 ** 20 - 1));
    expect(b.dropped).toEqual([]);
    deliver(at(2 ** 20));
    deliver(at(2 ** 50));
    expect(b.dropped).toEqual(["D3", "D3"]);
  });

  it("gets memory for the bytes it sends, not for the length it declares", () => {
    const progress: number[][] = [];
    const stream = new ReceiveStream(Stream.transfers, {
      message() {},
      progress: (_, ...sizes) => progress.push(sizes),
    });
    stream.maxMessageBytes = 2 ** 49;
    // No machine could allocate 2^42 bytes.
    const bytes = Uint8Array.of(0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 1, 7, 7, 7);
    expect(stream.add({ stream: Stream.transfers, offset: 0, bytes })).toBe(true);
    expect(progress).toEqual([[3, 2 ** 42]]);
  });

  it("cannot make the receive path throw", async () => {
    const { network, b, ba, cipher, deliver } = await createBench();
    ba.sendMessage(Stream.transfers, pattern(50_000));
    await network.advance(1);
    const smallBytes = fc.array(fc.oneof(fc.nat(3), fc.nat(255)), { maxLength: 40 });
    for (const [flags, rest] of fc.sample(fc.tuple(fc.nat(255), smallBytes), { seed: 1, numRuns: 5000 })) {
      deliver(cipher.seal(Code.frames, Uint8Array.of(flags & ~8, ...rest)));
    }
    await network.advance(2000);
    expect(b.packets.length).toBeGreaterThan(100);
    expect(b.machine.warnings).toEqual([]);
  });
});

it("takes no harm from altered and cut copies of a whole conversation", async () => {
  const { network, a, b } = await createPeers();
  const sent = record(network);
  const link = a.endpoint.dial([b.address]);
  link.sendMessage(Stream.messages, pattern(20));
  await network.advance(1000);
  for (const { bytes, from, to } of sent.splice(0)) {
    const { socket } = to === a.address ? a : b;
    for (const [at, byte] of bytes.entries()) {
      socket.onDatagram(bytes.slice(0, at), from);
      socket.onDatagram(bytes.with(at, byte ^ 4), from);
    }
  }
  link.sendMessage(Stream.messages, pattern(21));
  await network.advance(1000);
  expect(b.messages.map(({ bytes }) => bytes.length)).toEqual([20, 21]);
  expect([b.opened.length, ...a.machine.warnings, ...b.machine.warnings]).toEqual([1]);
});

it("goes on after a handler that throws", async () => {
  const { network, b, ab } = await createPair();
  b.events.message = (_link, _stream, bytes) => {
    throw new Error(`message ${bytes.length}`);
  };
  for (const length of [1, 2]) ab.sendMessage(Stream.messages, pattern(length));
  await network.advance(500);
  expect(b.machine.warnings).toEqual([expect.stringContaining("message 1"), expect.stringContaining("message 2")]);
});
