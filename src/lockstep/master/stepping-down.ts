// The three ways in which a master gives up the lead: by leaving, back to the host, and to a rival timeline.

import { type Link, Stream } from "../../link/link.ts";
import { encodePacket, type Packet } from "../../wire/packets.ts";
import type { Needs } from "../shared/context.ts";
import type { Transition } from "../shared/role.ts";
import { send } from "../shared/send.ts";
import { addressFor } from "./disclosure.ts";
import type { Fanout } from "./fanout.ts";
import type { Gathering } from "./gathering.ts";
import type { Introductions } from "./introductions.ts";
import type { Member } from "./member.ts";
import type { Members } from "./members.ts";
import type { SplitBrainDetector } from "./split-brain.ts";
import type { TurnLoop } from "./turn-loop.ts";

interface Deps extends Needs<"clock" | "dialler" | "settings" | "timeline"> {
  readonly fanout: Readonly<Fanout>;
  readonly gathering: Gathering;
  readonly introductions: Introductions;
  readonly members: Members;
  readonly splitBrain: Readonly<SplitBrainDetector>;
  readonly turnLoop: TurnLoop;
}

export function signOff(deps: Deps): void {
  const { gathering, introductions, members, splitBrain, timeline, turnLoop } = deps;
  const seat = timeline.ownSeat;
  if (seat && !splitBrain.isInDoubt) turnLoop.sealLast(seat.seat, gathering.keeps(seat));
  const now = deps.clock.now();
  const successor = introductions.successor(now);
  // The successor's seat may be news to the others, and its address too.
  introductions.review(now);
  for (const member of members) sendLast(deps, member, { kind: "signOff", successor });
}

/** Like leaving, but this peer keeps its seat and follows the host. */
export function handBack(deps: Deps, hostLink: Link, hostSeat: number): Transition {
  for (const member of deps.members) {
    sendLast(deps, member, { kind: "handOver", successor: hostSeat });
    member.link.close();
  }
  return yieldTo(deps, hostLink);
}

export function stepDown(deps: Deps, rival: Link): Transition {
  for (const member of deps.members) {
    send(member.link, { kind: "follow", master: rival.fingerprint, address: addressFor(deps, member, rival.address) });
    member.link.close();
  }
  return yieldTo(deps, rival);
}

/** It follows every turn on their stream. */
function sendLast({ fanout }: Deps, { feed, link }: Member, packet: Packet): void {
  feed.streamAll(fanout.broadcast);
  link.lastPacket = encodePacket(packet);
  link.sendMessage(Stream.turns, link.lastPacket);
}

function yieldTo({ clock, settings }: Deps, { fingerprint, rttMs }: Link): Transition {
  const loss = { heardAt: clock.now(), roundTripMs: rttMs, wasFit: true, successor: fingerprint };
  return { to: "electing", settings, loss: { ...loss, ended: "stepped down" } };
}
