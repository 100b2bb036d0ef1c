// The three ways in which a master gives up the lead: by leaving, back to the host, and to a rival timeline.

import { type Link, Stream } from "../../link/link.ts";
import { encodePacket, type Packet } from "../../wire/packets.ts";
import type { Machine } from "../machine.ts";
import type { Answer } from "../succession/peers.ts";
import { Seeker } from "../succession/seeker.ts";
import { hidesAddresses } from "./disclosure.ts";
import type { Master } from "./master.ts";
import type { Member } from "./member.ts";

export function signOff(machine: Machine, master: Master): void {
  const { sealer } = master;
  const { seat } = machine;
  if (seat && !master.rivals.isInDoubt) {
    sealer.takeOwnCommands();
    sealer.drain(seat.seat);
    if (!master.gathering.keeps(seat)) master.order({ kind: "remove", seat: seat.seat, reason: "left" });
    sealer.sealLast();
  }
  const now = machine.now();
  const successor = master.introductions.heir(now);
  // The heir's seat may be news to the others, and its address too.
  master.introductions.review(now);
  for (const member of master.members.values()) sendLast(master, member, { kind: "signOff", successor });
}

/** Like leaving, but this machine keeps its seat and follows the heir. */
export function handBack(machine: Machine, master: Master, { fingerprint, link: heirLink, seat }: Member): void {
  for (const member of master.members.values()) {
    sendLast(master, member, { kind: "handOver", successor: seat!.seat });
    member.link.close();
  }
  yieldTo(machine, fingerprint, heirLink);
}

export function stepDown(machine: Machine, master: Master, { fingerprint, link }: Answer): void {
  for (const member of master.members.values()) {
    const address = member.isSpectator && hidesAddresses(machine) ? "" : link.address;
    machine.send(member.link, { kind: "follow", master: fingerprint, address });
    member.link.close();
  }
  yieldTo(machine, fingerprint, link);
}

/** It follows every turn on their stream. */
function sendLast({ broadcast }: Master, { feed, link }: Member, packet: Packet): void {
  feed.streamAll(broadcast);
  link.lastPacket = encodePacket(packet);
  link.sendMessage(Stream.turns, link.lastPacket);
}

function yieldTo(machine: Machine, fingerprint: string, link: Link): void {
  const loss = {
    heardAt: machine.now(),
    roundTripMs: link.rttMs,
    wasFit: true,
    ended: "stepped down",
    heir: fingerprint,
  } as const;
  machine.assume(new Seeker(machine, loss));
}
