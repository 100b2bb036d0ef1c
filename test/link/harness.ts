import type { Address } from "../../src/base/address.ts";
import type { Socket } from "../../src/base/platform.ts";
import type { RuleId } from "../../src/base/rules.ts";
import { type CloseCause, Endpoint, type EndpointEvents } from "../../src/link/endpoint.ts";
import { fingerprintOf, keysFromIdentity } from "../../src/link/keys.ts";
import { type Link, Stream } from "../../src/link/link.ts";
import { createNetwork, type Network, type NetworkOptions, type TappedDatagram } from "../../src/testing/network.ts";

export const PORT = 7000;
const RECEIVE_LIMIT_BYTES = 8 << 20;

/** An endpoint on a simulated machine, which writes down all that happens to it. Times are the network's. */
export async function createPeer(network: Network, name: string, port = PORT) {
  const machine = network.machine(name);
  const keys = keysFromIdentity(name);
  const socket = await network.run(machine.openSocket({ port }));
  const log = {
    opened: [] as Link[],
    packets: [] as { bytes: Uint8Array; at: number }[],
    messages: [] as { stream: Stream; bytes: Uint8Array; at: number }[],
    progress: [] as [received: number, total: number][],
    closed: [] as CloseCause[],
    dropped: [] as RuleId[],
    released: [] as Address[],
    timers: new Set<unknown>(),
  };
  const events: EndpointEvents = {
    opened(link) {
      log.opened.push(link);
      link.setReceiveLimit(Stream.turns, RECEIVE_LIMIT_BYTES);
      link.setReceiveLimit(Stream.transfers, RECEIVE_LIMIT_BYTES);
    },
    packet: (_, bytes) => log.packets.push({ bytes, at: network.now }),
    message: (_, stream, bytes) => log.messages.push({ stream, bytes, at: network.now }),
    progress: (_, _stream, received, total) => log.progress.push([received, total]),
    closed: (_, cause) => log.closed.push(cause),
    dropped: (rule) => log.dropped.push(rule),
  };
  const process = machine.currentProcess();
  const setTimer = (delayMs: number, callback: () => void) => {
    const cancel = process.setTimer(delayMs, () => {
      log.timers.delete(cancel);
      callback();
    });
    log.timers.add(cancel);
    return () => {
      log.timers.delete(cancel);
      cancel();
    };
  };
  socket.release = (address) => log.released.push(address);
  const endpoint = new Endpoint({ ...process, setTimer }, socket, keys, events);
  const fingerprint = fingerprintOf(keys.publicKey);
  return { ...log, machine, socket, endpoint, events, fingerprint, address: `${name}:${port}` };
}

export type Peer = Awaited<ReturnType<typeof createPeer>>;

export async function createPeers(options: NetworkOptions = {}) {
  const network = createNetwork({ latency: 50, ...options });
  return { network, a: await createPeer(network, "a"), b: await createPeer(network, "b") };
}

/** `a` has dialled `b`, and both are at rest. */
export async function createPair(options: NetworkOptions = {}) {
  const { network, a, b } = await createPeers(options);
  const ab = a.endpoint.dial([b.address]);
  await until(network, () => b.opened.length > 0);
  await network.advance(1000);
  return { network, a, b, ab, ba: b.opened[0]! };
}

/** Returns the virtual time it took. */
export async function until(network: Network, isDone: () => boolean, limitMs = 60_000): Promise<number> {
  const start = network.now;
  while (!isDone()) {
    if (network.now - start > limitMs) throw new Error(`still waiting after ${limitMs} virtual ms`);
    await network.advance(5);
  }
  return network.now - start;
}

/** Twenty times a second, until the returned function is called. */
export function everyTick(peer: Peer, action: (tick: number) => void): () => void {
  let tick = 0;
  const run = () => {
    cancel = peer.machine.setTimer(50, run);
    action(tick++);
  };
  let cancel = peer.machine.setTimer(0, run);
  return () => cancel();
}

export function pattern(length: number, salt = 0): Uint8Array {
  const bytes = new Uint8Array(length);
  for (let index = 0; index < length; index++) bytes[index] = Math.imul(index + salt, 0x9e3779b1) >>> 24;
  return bytes;
}

export function isSame(a: Uint8Array, b: Uint8Array): boolean {
  return Buffer.compare(a, b) === 0;
}

export function record(network: Network): TappedDatagram[] {
  const datagrams: TappedDatagram[] = [];
  network.tap((datagram) => datagrams.push(datagram));
  return datagrams;
}

/** What `action` makes the socket send, kept off the network. */
export function intercept(socket: Socket, action: () => void): Uint8Array[] {
  const { send } = socket;
  const datagrams: Uint8Array[] = [];
  socket.send = (datagram) => datagrams.push(datagram);
  action();
  socket.send = send;
  return datagrams;
}
