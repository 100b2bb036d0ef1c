import { describe, expect, it } from "vitest";
import { HandshakeLimiter } from "../../src/link/handshake-limiter.ts";
import { keysFromIdentity } from "../../src/link/keys.ts";
import { Stream } from "../../src/link/link.ts";
import { Code, type CookieOffer, decodeDatagram, encodeDatagram, LINK_VERSION } from "../../src/wire/datagrams.ts";
import { createPair, createPeer, createPeers, intercept, type Peer, pattern, record, until } from "./harness.ts";

const { publicKey } = keysFromIdentity("stranger");

function ask(host: Peer, datagram: Uint8Array, from: string): Uint8Array[] {
  return intercept(host.socket, () => host.socket.onDatagram(datagram, from));
}

function hello(token: number, version = LINK_VERSION): Uint8Array {
  return encodeDatagram({ code: Code.hello, linkId: 1, token, version, stamp: 0 });
}

/** An `open` with the cookie that `from` is given. */
function open(host: Peer, token: number, from: string): Uint8Array {
  const offer = decodeDatagram(ask(host, hello(token), from)[0]!) as CookieOffer;
  return encodeDatagram({ ...offer, code: Code.open, heldMs: 0, noise: publicKey });
}

describe("dialling", () => {
  it("delivers the first message after two and a half round trips, with both ends proved", async () => {
    const { network, a, b } = await createPeers();
    const start = network.now;
    const ab = a.endpoint.dial([b.address], b.fingerprint);
    ab.sendMessage(Stream.messages, pattern(100));
    await network.advance(260);
    const ba = b.opened[0]!;
    expect(b.messages).toEqual([{ stream: Stream.messages, bytes: pattern(100), at: start + 250 }]);
    expect([ab.fingerprint, ba.fingerprint]).toEqual([b.fingerprint, a.fingerprint]);
    expect([ab.dialled, ba.dialled, ab.address, ba.address]).toEqual([true, false, b.address, a.address]);
    expect(ab.handshakeHash).toEqual(ba.handshakeHash);
    expect(ab.packetRoom).toBeGreaterThanOrEqual(400);
    for (const link of [ab, ba]) expect(link.rttMs).toBeCloseTo(100, 0);
  });

  it("survives loss, duplication and reordering without blaming its own retries", async () => {
    for (let seed = 1; seed <= 20; seed++) {
      const latency = seed % 2 ? 50 : 300;
      const { network, a, b, ab, ba } = await createPair({ seed, latency, loss: 0.35, duplicate: 0.4, reorder: 0.4 });
      await network.advance(15_000);
      expect([a.opened.length, b.opened.length, ab.isOpen, ba.isOpen]).toEqual([1, 1, true, true]);
      expect([...a.dropped, ...b.dropped].filter((rule) => rule !== "D4")).toEqual([]);
      expect(Math.max(ab.rttMs, ba.rttMs)).toBeLessThan(4 * latency + 41);
    }
  });

  it("keeps trying, more slowly after a while, until somebody answers", async () => {
    const { network, a } = await createPeers();
    const sent = record(network);
    const link = a.endpoint.dial(["late:7000"]);
    await network.advance(15_000);
    expect(sent.splice(0).length / 15).toBeCloseTo(4, 0);
    await network.advance(15_000);
    expect(sent.length / 15).toBeCloseTo(1, 0);
    await createPeer(network, "late");
    expect(await until(network, () => link.isOpen)).toBeLessThan(1400);
  });

  it("races addresses past a dead one and one with the wrong key", async () => {
    const { network, a, b } = await createPeers({ latency: 5 });
    const far = await createPeer(network, "far");
    far.machine.set({ latency: 80 });
    const link = a.endpoint.dial(["dead:1", b.address, far.address], far.fingerprint);
    await network.advance(1000);
    expect([link.isOpen, link.address, b.opened.length]).toEqual([true, far.address, 0]);
    expect(a.released).toEqual(["dead:1", b.address]);
  });

  it.each([[[]], [["dead:1"]]])("refuses the wrong key without showing its own (also dialling %j)", async (others) => {
    const { network, a, b } = await createPeers();
    const sent = record(network);
    const link = a.endpoint.dial([b.address, ...others], "0".repeat(32));
    await network.advance(others.length > 0 ? 2600 : 210);
    expect([a.closed, link.isClosed, a.endpoint.links.size, a.timers.size]).toEqual([["wrong-key"], true, 0, 0]);
    expect(sent.filter(({ bytes }) => bytes[0] === Code.finish)).toEqual([]);
  });

  it("is told of another version", async () => {
    const { network, a, b } = await createPeers();
    const { onDatagram } = b.socket;
    b.socket.onDatagram = (bytes, from) => onDatagram(bytes.with(7, LINK_VERSION + 1), from);
    a.endpoint.dial([b.address]);
    await network.advance(110);
    expect(a.closed).toEqual(["version"]);
  });

  it("keeps two links to one address apart, and releases it after the last", async () => {
    const { network, a, b, ab } = await createPair();
    b.endpoint.dial([a.address]);
    await network.advance(500);
    ab.close();
    a.opened[1]!.sendPacket(pattern(3));
    await network.advance(500);
    expect([b.closed, b.packets.length, a.released, b.released]).toEqual([["peer"], 1, [], []]);
    a.opened[1]!.abort();
    await network.advance(500);
    expect([a.released, b.released, a.closed]).toEqual([[b.address], [a.address], []]);
  });
});

describe("strangers", () => {
  it("get no more bytes than they sent and hold nothing until they prove their address", async () => {
    const { b } = await createPeers();
    for (const question of [hello(1), hello(1, 9), open(b, 1, "elsewhere:1")]) {
      const answers = ask(b, question, "stranger:1");
      expect(answers.length).toBe(1);
      expect(answers[0]![0]).not.toBe(Code.accept);
      expect(answers[0]!.length).toBeLessThanOrEqual(question.length);
    }
    expect([b.timers.size, b.endpoint.links.size]).toEqual([0, 0]);
  });

  it("lose a half-open handshake and its cookie after ten seconds", async () => {
    const { network, b } = await createPeers();
    const question = open(b, 1, "stranger:1");
    const [accept] = ask(b, question, "stranger:1");
    await network.advance(9990);
    expect(ask(b, question, "stranger:1")).toEqual([accept]);
    await network.advance(20);
    expect([b.released, b.timers.size]).toEqual([["stranger:1"], 0]);
    expect(ask(b, question, "stranger:1")[0]![0]).toBe(Code.cookie);
  });

  it("M1: a flood of handshakes from one port leaves room for the next port", async () => {
    const { b } = await createPeers();
    let accepted = 0;
    for (let token = 0; token < 500; token++) accepted += ask(b, open(b, token, "home:1"), "home:1").length;
    expect([accepted, b.dropped]).toEqual([8, Array(492).fill("M1")]);
    expect(ask(b, open(b, 0, "home:2"), "home:2")[0]![0]).toBe(Code.accept);
  });

  it("M1: limits each host, each IPv6 /64 and all together", () => {
    const admitted = (addressOf: (index: number) => string) => {
      const admission = new HandshakeLimiter();
      return Array.from({ length: 100 }, (_, index) => admission.admits(addressOf(index), 0)).filter(Boolean).length;
    };
    expect(admitted((index) => `10.0.0.1:${index}`)).toBe(32);
    expect(admitted((index) => `[2001:db8::${index}:0:0:1]:1`)).toBe(32);
    expect(admitted((index) => `[2001:db8:0:${index}::1]:1`)).toBe(48);
    expect(admitted((index) => `10.0.0.${index}:1`)).toBe(48);
  });

  it("M1: 500 players behind one address get in within seconds", () => {
    const admission = new HandshakeLimiter();
    let waiting = Array.from({ length: 500 }, (_, port) => `10.0.0.1:${port}`);
    for (let now = 0; now <= 5000; now += 250) waiting = waiting.filter((address) => !admission.admits(address, now));
    expect(waiting).toEqual([]);
  });
});
