// Lets a test lie with the valid keys of real machines. It needs no test runner.

import type { Platform } from "../../src/base/platform.ts";
import type { Cipher } from "../../src/link/cipher.ts";
import { Endpoint } from "../../src/link/endpoint.ts";
import { fingerprintOf, keysFromIdentity } from "../../src/link/keys.ts";
import { type Link, Stream } from "../../src/link/link.ts";
import { Code } from "../../src/wire/datagrams.ts";
import { decodeMessage, encodeMessage, type Message } from "../../src/wire/messages.ts";
import { type CommandsPacket, encodePacket, type Packet, type TickReport } from "../../src/wire/packets.ts";
import { peek, probe } from "../support/probe.ts";

export function uplinkOf(follower: object): Link {
  return probe(follower).uplink()!;
}

export function linkBetween(from: object, to: object): Link {
  const { fingerprint } = probe(to);
  return probe(from)
    .links()
    .find((link) => link.isOpen && link.fingerprint === fingerprint)!;
}

/** An authentic datagram, not yet sent. */
export function seal(link: Link, plaintext: Uint8Array, code: 0x46 | 0x47 = Code.packet): Uint8Array {
  return peek<Cipher>(peek(link, "sender"), "cipher").seal(code, plaintext);
}

/** Hands a packet to the other machine's socket in no time, so that a test knows the turn that it meets. */
export function deliver(from: object, to: object, packet: Packet | Uint8Array): void {
  const bytes = packet instanceof Uint8Array ? packet : encodePacket(packet);
  probe(to)
    .socket()
    .onDatagram(seal(linkBetween(from, to), bytes), linkBetween(to, from).address);
}

export function say(link: Link, message: Message | Uint8Array): void {
  link.sendMessage(Stream.messages, message instanceof Uint8Array ? message : encodeMessage(message));
}

/** What the machine could truthfully send now, with changes. */
export function packetOf(
  match: { readonly checksum: number },
  changes: Partial<TickReport> = {},
  commands: Uint8Array[] = [],
): CommandsPacket {
  const { nextSequence, ownSeat, turn } = probe(match);
  const { checksum } = match;
  const report = {
    seat: ownSeat()?.seat ?? null,
    tick: turn() + 1,
    lookAhead: 1,
    checksum,
    buffered: 0,
    missing: 0,
  };
  return {
    kind: "commands",
    report: { ...report, ...changes },
    firstSequence: nextSequence(),
    commands: commands.map((bytes) => ({ age: 0, bytes })),
  };
}

export function commandOf(match: object, name: string, args: Record<string, unknown>): Uint8Array {
  const { codec, rules } = probe(match);
  return codec.encode({ kind: "game", index: rules.commandIndex(name), args });
}

/** The hello that got a member in. */
export function helloOf(master: object, member: object): Message<"hello"> {
  return probe(master).member(probe(member).fingerprint)!.hello;
}

export function peerStatusOf(match: object, changes: Partial<Message<"peerStatus">>): Message<"peerStatus"> {
  const { config, epoch, promised } = probe(match);
  const { matchId } = config();
  const claims = {
    fitness: 2,
    votesOutMaster: false,
    followers: [],
    takeovers: [],
    suspensions: [],
    masterAddress: "",
    promised: promised().number,
  };
  return { kind: "peerStatus", matchId, wantsReply: false, role: "following", epoch: epoch(), ...claims, ...changes };
}

/** The link layer with no match above it: it says what the test tells it to, and writes down what it hears. */
export async function createPuppet(platform: Platform, identity: string) {
  const keys = keysFromIdentity(identity);
  const socket = await platform.openSocket({ port: 0 });
  const heard: Message[] = [];
  const ignore = () => {};
  const endpoint = new Endpoint(platform, socket, keys, {
    opened: ignore,
    closed: ignore,
    dropped: ignore,
    packet: ignore,
    progress: ignore,
    message: (_link, stream, bytes) => stream === Stream.turns || heard.push(decodeMessage(bytes) as Message),
  });
  function dial(address: string): Link {
    const link = endpoint.dial([address]);
    for (const stream of Object.values(Stream)) link.setReceiveLimit(stream, 2 ** 24);
    return link;
  }
  return { socket, heard, dial, fingerprint: fingerprintOf(keys.publicKey) };
}

let lineCount = 0;

/** A chat line as a machine would send it, with a number of its own. */
export function chatOf(text: string): Message<"chat"> {
  return { kind: "chat", number: ++lineCount, text, loadedTurn: 0 };
}

export function voteAgainst(match: object, seat: number): Message<"voteKick"> {
  return {
    kind: "voteKick",
    player:
      probe(match)
        .seats()
        .find((it) => it.seat === seat)?.fingerprint ?? "nobody",
  };
}
