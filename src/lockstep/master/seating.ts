// Which seat, name and rights an arriving player gets. The master settles that, and the others read it from the log.

import { nameKey } from "../../base/text.ts";
import { tagsOf, type Visitor } from "../house/lists.ts";
import { lookOf } from "../house/look-alikes.ts";
import type { Machine } from "../machine.ts";
import { type Seat, visitorOf } from "../world/roster.ts";
import { holdsAnotherSeat, judgeBar, REPLACED } from "./admission.ts";
import type { Master } from "./master.ts";
import type { Member } from "./member.ts";

/** Orders a seat for each member that has caught up, and returns those members. */
export function seatArrivals(machine: Machine, master: Master): Member[] {
  const names = [...master.sealer.pendingNames];
  const claimed = new Set<Seat>();
  const accounts = new Set<string>();
  const arrivals: Member[] = [];
  for (const member of master.members.values()) {
    if (member.stage !== "seating") continue;
    const { fingerprint, hello, profile, queue, visitor } = member;
    const { verified } = visitor;
    // Its account has got a seat since it was admitted. It dials again, and gives up its own at the door.
    if (holdsAnotherSeat(machine, visitor)) {
      master.detach(member);
      continue;
    }
    const seat = seatFor(machine, master, visitor);
    // Two that want one seat or one account's name are settled a turn apart.
    const isNameContested = verified && names.some((name) => isAlike(name, visitor.name));
    if (isNameContested || accounts.has(lookOf(visitor.name)) || (seat && claimed.has(seat))) continue;
    const rejection = seat && seat === machine.seat ? REPLACED : judgeBar(machine, visitor);
    if (rejection) {
      master.dismiss(member, rejection);
      continue;
    }
    const name = verified ? visitor.name : seat?.held ? seat.name : guestName(machine, visitor, names);
    if (verified && makeWayFor(machine, master, name, seat, names)) break;
    if (seat?.held && seat.fingerprint !== fingerprint) master.replace(seat.fingerprint);
    if (seat) claimed.add(seat);
    names.push(name);
    if (verified) accounts.add(lookOf(name));
    arrivals.push(member);
    master.order({
      kind: "seat",
      fingerprint,
      lasting: hello.lasting,
      session: hello.session,
      lastSequence: queue!.nextSequence - 1,
      name,
      profile,
      verified,
      admin: machine.lists.isAdmin(visitor) || keepsRights(machine, visitor, seat),
      claims: seat?.seat,
    });
  }
  return arrivals;
}

function isAlike(one: string, other: string): boolean {
  return nameKey(one) === nameKey(other) || lookOf(one) === lookOf(other);
}

/** A name alone takes no seat whose own player has come back. */
function seatFor({ world }: Machine, { members }: Master, visitor: Visitor): Seat | undefined {
  const seat = world!.roster.seatFor(visitor);
  const isClaimedByName = seat?.claimable && !seat.reserved && seat.fingerprint !== visitor.key;
  return isClaimedByName && members.has(seat.fingerprint) ? undefined : seat;
}

/** Rights stay with a key, and in a player's match with an account. They never pass with a seat taken by name. */
function keepsRights({ charter }: Machine, { key, verified }: Visitor, seat: Seat | undefined): boolean {
  if (!seat?.admin || charter!.dedicated) return false;
  return seat.fingerprint === key || (verified && seat.verified);
}

/** Like `freeName`, but a name that the guest did not choose must not bring another's ban or mute with it. */
export function guestName({ lists, world }: Machine, guest: Visitor, alsoTaken: readonly string[]): string {
  const { name: wanted, key } = guest;
  for (const taken = [...alsoTaken]; ; ) {
    const name = world!.roster.freeName(wanted, taken);
    const isTainted = [lists.bans, lists.muted].some((list) =>
      list.find(tagsOf({ name })).some((it) => it.key !== key),
    );
    if (!isTainted || nameKey(name) === nameKey(wanted)) return name;
    taken.push(name);
  }
}

/** Marks the master's own player as verified, once the coordinator has named the account. */
export function verifyOwnSeat(machine: Machine, master: Master, username: string): void {
  const { seat } = machine;
  if (!seat) return;
  makeWayFor(machine, master, username, seat, []);
  master.order({ kind: "amend", seat: seat.seat, name: username, verified: true });
}

/** Renames the guests who go by an account's name or by one that looks like it, and says whether there were any. */
function makeWayFor(machine: Machine, master: Master, name: string, own: Seat | undefined, taken: string[]): boolean {
  const { roster } = machine.world!;
  const namesakes = new Set([roster.heldByName(name) ?? [], roster.passingFor(name)].flat());
  if (own) namesakes.delete(own);
  const names = [...taken];
  for (const namesake of namesakes) {
    const lost = namesake.verified && { verified: false, admin: false };
    names.push(guestName(machine, visitorOf(namesake), names));
    master.order({ kind: "amend", seat: namesake.seat, name: names.at(-1)!, ...lost });
  }
  return namesakes.size > 0;
}
