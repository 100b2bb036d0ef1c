import { describe, expect, it } from "vitest";
import { TokenBucket } from "../../src/base/token-bucket.ts";
import { Stream } from "../../src/link/link.ts";
import type { NetworkOptions } from "../../src/testing/network.ts";
import { createPair, createPeer, everyTick, pattern, until } from "./harness.ts";

const SNAPSHOT = pattern(600_000);

/** Both ends send a small packet every tick. */
async function createMatch(options: NetworkOptions = {}) {
  const pair = await createPair(options);
  const { network, a, b, ab, ba } = pair;
  const sentAt: number[] = [];
  everyTick(a, (tick) => {
    sentAt.push(network.now);
    ab.sendPacket(Uint8Array.of(tick, tick >> 8, ...pattern(9)));
  });
  await network.advance(17);
  everyTick(b, () => ba.sendPacket(pattern(11)));
  return {
    ...pair,
    travelTimesMs: () => b.packets.map(({ bytes, at }) => at - sentAt[bytes[0]! + 256 * bytes[1]!]!),
    transfer(bytes = SNAPSHOT): Promise<number> {
      const count = b.messages.length;
      ab.sendMessage(Stream.transfers, bytes);
      return until(network, () => b.messages.length > count);
    },
  };
}

it("keeps an idle player under 1,300 bytes a second", async () => {
  const { network, a, b, ab, ba } = await createPair();
  for (const [peer, link] of [[a, ab] as const, [b, ba] as const]) {
    everyTick(peer, (tick) => {
      if (tick % 20 === 0) link.sendMessage(Stream.messages, pattern(60));
      link.sendPacket(pattern(11));
    });
    await network.advance(17);
  }
  const before = a.machine.traffic;
  await network.advance(30_000);
  expect((a.machine.traffic.sent - before.sent) / 30).toBeLessThan(1300);
  expect((a.machine.traffic.received - before.received) / 30).toBeLessThan(1300);
});

describe("600 kB at a round trip of 100 ms", () => {
  it.each([
    [{}, 1, 1100],
    [{ loss: 0.05 }, 8, 3000],
    [{ jitter: 10 }, 3, 2000],
    [{ mtu: 528 }, 1, 2000],
  ])("arrives in time with %j", async (conditions, seeds, limitMs) => {
    for (let seed = 1; seed <= seeds; seed++) {
      const { transfer } = await createMatch({ seed, ...conditions });
      expect(await transfer()).toBeLessThanOrEqual(limitMs);
    }
  });
});

describe("a transfer", () => {
  it.each([125_000, 500_000])("fills an uplink of %i bytes a second and keeps its queue short", async (bandwidth) => {
    const { a, b, transfer, travelTimesMs } = await createMatch();
    a.machine.set({ bandwidth });
    expect(await transfer(pattern(8 * bandwidth))).toBeLessThan(8000 / 0.8);
    // The first second finds the link's rate, and overshoots it once.
    expect(Math.max(...travelTimesMs())).toBeLessThan(50 + 80);
    expect(Math.max(...travelTimesMs().slice(25))).toBeLessThan(50 + 30);
    expect(b.machine.traffic.received / a.machine.traffic.sent).toBeGreaterThan(0.995);
  });

  it("regains its speed on a short route after a spell of jitter", async () => {
    const { network, b, ab } = await createPair({ latency: 8, jitter: 8 });
    ab.sendMessage(Stream.transfers, pattern(3_000_000));
    await network.advance(50);
    network.set({ latency: 0.1, jitter: 0 });
    expect(await until(network, () => b.messages.length > 0)).toBeLessThan(300);
  });

  it("backs off where a limit drops without queueing", async () => {
    const { network, a, transfer } = await createMatch();
    const policer = new TokenBucket(250_000, 5000);
    const { send } = a.socket;
    const count = { sent: 0, dropped: 0 };
    a.socket.send = (datagram, to) => {
      count.sent++;
      if (policer.take(network.now, datagram.length)) send.call(a.socket, datagram, to);
      else count.dropped++;
    };
    expect(await transfer(pattern(4_000_000))).toBeLessThan(16_000 / 0.7);
    expect(count.dropped / count.sent).toBeLessThan(0.05);
  });

  it("shares the bulk rate evenly with others", async () => {
    const { network, a, b, ab } = await createPair();
    const c = await createPeer(network, "c");
    const ac = a.endpoint.dial([c.address]);
    a.endpoint.setBulkRate(100_000);
    for (const link of [ab, ac]) link.sendMessage(Stream.transfers, SNAPSHOT);
    await network.advance(5000);
    for (const peer of [b, c]) expect(peer.endpoint.bytesReceived / 250_000).toBeCloseTo(1, 0.8);
    expect(a.endpoint.bytesSent).toBeLessThan(505_000);
    expect(() => a.endpoint.setBulkRate(0)).toThrow(/above 0/);
  });
});

it("falls back when a route starts to drop large packets, and recovers when it stops", async () => {
  const { network, a, b, ab } = await createPair();
  everyTick(a, () => ab.sendPacket(pattern(ab.packetRoom)));
  await network.advance(1000);
  network.set({ mtu: 528 });
  expect(await until(network, () => ab.packetRoom < 528)).toBeLessThan(400);
  await network.advance(100);
  b.packets.length = 0;
  await network.advance(1000);
  expect(b.packets.length).toBe(20);
  expect(ab.packetRoom).toBeGreaterThanOrEqual(400);
  network.set({ mtu: 1500 });
  expect(await until(network, () => ab.packetRoom > 1100)).toBeLessThan(3000);
});

describe("measurements", () => {
  it("follow a route that gets longer, and shorter again", async () => {
    const { network, ab, ba } = await createMatch();
    for (const latency of [150, 20]) {
      network.set({ latency });
      await network.advance(8000);
      for (const link of [ab, ba]) expect(Math.abs(link.rttMs - 2 * latency)).toBeLessThan(15);
    }
  });

  it("are not poisoned by a frozen machine or an outage", async () => {
    const { network, a, b, ab, ba } = await createMatch();
    await network.advance(3000);
    const worst = { rttMs: 0, loss: 0 };
    network.tap(() => {
      worst.rttMs = Math.max(worst.rttMs, ab.rttMs, ba.rttMs);
      worst.loss = Math.max(worst.loss, ab.loss, ba.loss);
    });
    for (const freezeMs of [300, 900, 3000]) {
      b.machine.freeze(freezeMs);
      await network.advance(freezeMs + 1010);
    }
    a.machine.disconnect();
    await network.advance(5000);
    a.machine.reconnect();
    await network.advance(2000);
    expect(worst.rttMs).toBeLessThan(110);
    expect(worst.loss).toBeLessThan(0.01);
  });

  it("show loss in one direction at both ends", async () => {
    const { network, a, ab, ba } = await createMatch();
    const { send } = a.socket;
    let count = 0;
    a.socket.send = (datagram, to) => ++count % 10 > 0 && send.call(a.socket, datagram, to);
    await network.advance(12_000);
    for (const link of [ab, ba]) expect(link.loss).toBeCloseTo(0.1, 1.7);
  });

  it("go on when packets flow one way only", async () => {
    const { network, a, ab } = await createPair();
    everyTick(a, () => ab.sendPacket(pattern(11)));
    network.set({ latency: 65 });
    await network.advance(8000);
    expect(ab.rttMs).toBeGreaterThan(125);
  });
});

it("moves a transfer although turns alone would fill the window", async () => {
  const { network, a, b, ab } = await createPair();
  a.machine.set({ bandwidth: 30_000 });
  everyTick(a, () => ab.sendMessage(Stream.turns, pattern(2000)));
  await network.advance(1000);
  ab.sendMessage(Stream.transfers, pattern(20_000));
  await network.advance(20_000);
  expect(b.messages.filter(({ stream }) => stream === Stream.transfers)).toHaveLength(1);
});
