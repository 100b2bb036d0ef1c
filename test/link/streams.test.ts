import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Stream } from "../../src/link/link.ts";
import { createPair, createPeers, everyTick, intercept, isSame, pattern, record, until } from "./harness.ts";

const STREAMS = Object.values(Stream);

describe("streams", () => {
  it("deliver exactly once and in order, whatever the network does", async () => {
    const share = fc.nat(30).map((percent) => percent / 100);
    const conditions = fc.record({
      seed: fc.nat(),
      latency: fc.nat(200),
      jitter: fc.nat(30),
      loss: share,
      burst: fc.integer({ min: 1, max: 4 }),
      duplicate: share,
      reorder: share,
      mtu: fc.constantFrom(528, 1500),
    });
    const message = fc.record({
      stream: fc.constantFrom(...STREAMS),
      length: fc.oneof(fc.nat(200), fc.nat(32 * 1024)),
      pauseMs: fc.constantFrom(0, 0, 30, 400),
    });
    const messages = fc.array(message, { minLength: 5, maxLength: 25 });
    const property = fc.asyncProperty(conditions, messages, fc.boolean(), async (options, plan, withPackets) => {
      const { network, a, b, ab, ba } = await createPair(options);
      network.machine("a", { drift: 0.013 });
      if (withPackets) everyTick(a, () => ab.sendPacket(pattern(11)));
      const sent = plan.map((step, index) => ({ ...step, bytes: pattern(step.length, index) }));
      for (const { stream, bytes, pauseMs } of sent) {
        for (const link of [ab, ba]) link.sendMessage(stream, bytes);
        if (pauseMs > 0) await network.advance(pauseMs);
      }
      await until(network, () => STREAMS.every((stream) => ab.backlog(stream) + ba.backlog(stream) === 0), 300_000);
      await network.advance(2000);
      for (const peer of [a, b]) {
        const [got, wanted] = [peer.messages, sent].map((list) => list.toSorted((x, y) => x.stream - y.stream));
        expect(got!.map(({ bytes }, index) => isSame(bytes, wanted![index]!.bytes))).toEqual(sent.map(() => true));
        expect([...peer.machine.warnings, ...peer.dropped.filter((rule) => rule !== "D4")]).toEqual([]);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });

  it("let a message pass a transfer, and report the transfer's progress", async () => {
    const { network, b, ab } = await createPair();
    ab.sendMessage(Stream.transfers, pattern(3_000_000));
    await network.advance(333);
    const sentAt = network.now;
    ab.sendMessage(Stream.messages, pattern(10));
    await until(network, () => b.messages.length === 2);
    expect(b.messages[0]).toMatchObject({ stream: Stream.messages, at: sentAt + 50 });
    expect(isSame(b.messages[1]!.bytes, pattern(3_000_000))).toBe(true);
    expect(b.progress.length).toBeGreaterThan(2000);
    expect(b.progress.every(([done, total], at) => total === 3e6 && done > (b.progress[at - 1]?.[0] ?? 0))).toBe(true);
  });

  it("repeat a lost message in well under two round trips", async () => {
    const { network, a, b, ab, ba } = await createPair();
    everyTick(a, () => ab.sendPacket(pattern(11)));
    everyTick(b, () => ba.sendPacket(pattern(11)));
    await network.advance(3010);
    const dueAt = network.now + 50;
    ab.sendMessage(Stream.messages, pattern(30));
    expect(intercept(a.socket, () => ab.sendPacket(pattern(11))).length).toBe(1);
    await network.advance(500);
    expect(b.messages[0]!.at - dueAt).toBeLessThanOrEqual(165);
  });

  it("repeat a short message with the next packet on a lossy link", async () => {
    const { network, a, b, ab, ba } = await createPair({ loss: 0.1 });
    everyTick(a, () => ab.sendPacket(pattern(11)));
    everyTick(b, () => ba.sendPacket(pattern(11)));
    await network.advance(10_010);
    network.set({ loss: 0 });
    ab.sendMessage(Stream.messages, pattern(30));
    intercept(a.socket, () => ab.sendPacket(pattern(11)));
    await network.advance(100);
    expect(b.messages.length).toBe(1);
  });

  it("resume soon after an outage", async () => {
    const { network, a, b, ab } = await createPair();
    ab.sendMessage(Stream.transfers, pattern(600_000));
    await network.advance(400);
    a.machine.disconnect();
    ab.sendMessage(Stream.messages, pattern(10));
    await network.advance(30_000);
    a.machine.reconnect();
    expect(await until(network, () => b.messages.length === 1)).toBeLessThanOrEqual(555);
    expect(await until(network, () => b.messages.length === 2)).toBeLessThan(1500);
    expect(ab.packetRoom).toBeGreaterThan(1100);
  });
});

describe("limits", () => {
  it.each([
    [Stream.messages, 32 * 1024],
    [Stream.turns, 100],
  ])("close the link for a message above the limit of stream %i", async (stream, limit) => {
    const { network, a, b, ab, ba } = await createPair();
    ba.setReceiveLimit(Stream.turns, 100);
    for (const length of [limit, limit + 1]) ab.sendMessage(stream, pattern(length));
    await network.advance(2000);
    expect([b.messages.length, b.closed, a.closed]).toEqual([1, ["overflow"], ["peer"]]);
  });

  it("close the link for too long a backlog, and say so after the call", async () => {
    const { network, a, b, ab } = await createPair();
    ab.sendMessage(Stream.messages, new Uint8Array(4 * 2 ** 20 - 4));
    expect(ab.isOpen).toBe(true);
    ab.sendMessage(Stream.messages, pattern(0));
    expect([ab.isClosed, a.closed]).toEqual([true, []]);
    await network.advance(100);
    expect([a.closed, b.closed, a.timers.size]).toEqual([["overflow"], ["peer"], 0]);
  });
});

describe("closing", () => {
  it("delivers messages and turns, drops transfers and raises nothing more", async () => {
    const { network, a, b, ab, ba } = await createPair({ loss: 0.1 });
    for (const stream of STREAMS) ab.sendMessage(stream, pattern(5000));
    ab.close();
    ba.sendMessage(Stream.messages, pattern(1));
    expect([ab.isOpen, ab.isClosed, a.endpoint.links.size]).toEqual([false, true, 0]);
    await network.advance(1100);
    expect(b.messages.map(({ stream }) => stream).sort()).toEqual([Stream.messages, Stream.turns]);
    expect([b.closed, a.closed, a.messages, a.dropped, b.dropped]).toEqual([["peer"], [], [], [], []]);
  });

  it("delivers what was queued on a link that is still dialling", async () => {
    const { network, a, b } = await createPeers();
    const link = a.endpoint.dial([b.address]);
    link.sendMessage(Stream.messages, pattern(5));
    link.close();
    await network.advance(500);
    expect([b.messages.length, b.closed, a.opened]).toEqual([1, ["peer"], []]);
  });

  it("an endpoint takes at most a second and leaves no timer", async () => {
    const { network, a, b, ab } = await createPair();
    b.endpoint.dial([a.address]);
    await network.advance(160);
    b.machine.crash();
    ab.sendMessage(Stream.messages, pattern(5));
    a.endpoint.dial(["dead:1"]);
    const start = network.now;
    await network.run(a.endpoint.close());
    expect(network.now - start).toBeCloseTo(1000, 0);
    expect([a.timers.size, a.closed, a.released.sort()]).toEqual([0, [], [b.address, "dead:1"]]);
  });

  it("an idle link sends nothing and holds no timer", async () => {
    const { network, a, b, ab } = await createPair();
    ab.sendMessage(Stream.transfers, pattern(50_000));
    ab.sendPacket(pattern(5));
    await network.advance(2000);
    expect([a.timers.size, b.timers.size]).toEqual([0, 0]);
    const sent = record(network);
    await network.advance(3_600_000);
    expect([sent, ab.isOpen, a.endpoint.bytesSent]).toEqual([[], true, b.endpoint.bytesReceived]);
  });
});
