// Which seat, name and rights an arriving player gets. The master settles that, and the others read it from the log.

import { nameKey } from "../../base/text.ts";
import { isAccountId } from "../../wire/account-ids.ts";
import type { SystemCommand } from "../../wire/commands.ts";
import { tagsOf, type Visitor } from "../house/lists.ts";
import { isAlike } from "../house/look-alikes.ts";
import type { Machine } from "../machine.ts";
import { isSeatOf, type Seat, visitorOf } from "../world/roster.ts";
import { holdsAnotherSeat, judgeBar, REPLACED } from "./admission.ts";
import type { Master } from "./master.ts";
import type { Member } from "./member.ts";

/** Orders a seat for each member that has caught up, and returns those members. */
export function seatArrivals(machine: Machine, master: Master): Member[] {
  const names = [...master.sealer.pendingNames];
  const claimed = new Set<Seat>();
  const accounts: string[] = [];
  const arrivals: Member[] = [];
  for (const member of master.members.values()) {
    if (member.stage !== "seating") continue;
    const { fingerprint, hello, profile, queue, visitor } = member;
    const { verified, account } = visitor;
    // Its account has got a seat since it was admitted. It dials again, and gives up its own at the door.
    if (holdsAnotherSeat(machine, visitor)) {
      master.detach(member);
      continue;
    }
    const seat = machine.world!.roster.seatFor(visitor);
    // Two that want one seat or one account's name are settled a turn apart.
    const isNameContested = (verified ? names : accounts).some((name) => isAlike(name, visitor.name));
    if (isNameContested || (seat && claimed.has(seat))) continue;
    const rejection = seat && seat === machine.seat ? REPLACED : judgeBar(machine, visitor);
    if (rejection) {
      master.dismiss(member, rejection);
      continue;
    }
    const name = nameFor(machine, visitor, seat, names);
    if (verified && makeWayFor(machine, master, name, seat, names)) break;
    if (seat?.held && seat.fingerprint !== fingerprint) master.replace(seat.fingerprint);
    if (seat) claimed.add(seat);
    names.push(name);
    if (verified) accounts.push(name);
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
      accountId: account,
      admin: machine.lists.isAdmin(visitor) || keepsRights(machine, visitor, seat),
      claims: seat?.seat,
    });
  }
  return arrivals;
}

function nameFor(machine: Machine, visitor: Visitor, seat: Seat | undefined, taken: string[]): string {
  const namesake = machine.world!.roster.heldByName(visitor.name);
  // Another account has the name if the coordinator has lost that one. Its player is in, and keeps the name.
  if (visitor.verified && (namesake === seat || !namesake?.verified)) return visitor.name;
  return seat?.held && (seat.verified || !visitor.verified) ? seat.name : guestName(machine, visitor, taken);
}

/** Rights stay with a key, and in a player's match with an account. */
function keepsRights({ charter }: Machine, { key, account }: Visitor, seat: Seat | undefined): boolean {
  if (!seat?.admin || charter!.dedicated) return false;
  return seat.fingerprint === key || (seat.verified && seat.account === account);
}

/** Like `freeName`, but a name that the guest did not choose must not bring another's ban or mute with it. */
export function guestName({ lists, world }: Machine, guest: Visitor, alsoTaken: readonly string[]): string {
  const { name: wanted, key } = guest;
  for (const taken = [...alsoTaken]; ; ) {
    const name = world!.roster.freeName(wanted, taken);
    const isTainted = [lists.bans, lists.muted].some((list) =>
      list.find(tagsOf({ name })).some((it) => !it.scope && it.key !== key),
    );
    if (!isTainted || nameKey(name) === nameKey(wanted)) return name;
    taken.push(name);
  }
}

/** Marks the master's own player as verified, once the coordinator has named the account. */
export function verifyOwnSeat(machine: Machine, master: Master, username: string): void {
  const { seat, world } = machine;
  if (!seat) return;
  const accountId = machine.padlock!()!.account;
  const own = { name: username, verified: true, accountId };
  makeWayFor(machine, master, username, seat, []);
  const isAnothers = master.house.hostCameByName && !isSeatOf(seat, { account: accountId, name: username });
  if (!isAnothers || world!.simulation) {
    master.order({ kind: "amend", seat: seat.seat, ...own });
    return;
  }
  const claims = world!.roster.ofAccount({ account: accountId, name: username })?.seat;
  const { fingerprint, lasting, session, lastSequence } = seat;
  const { profile } = machine.occupant;
  master.order({ kind: "remove", seat: seat.seat, reason: "left" });
  master.order({ kind: "seat", fingerprint, lasting, session, lastSequence, profile, admin: true, claims, ...own });
}

/** Keeps out a key, and the account that it played or watched as. */
export function barCommand(key: string, seat: Seat | undefined, member?: Member): SystemCommand<"bar"> {
  const id = seat ? seat.account : member?.visitor.account;
  return isAccountId(id) ? { kind: "bar", key, accountId: id } : { kind: "bar", key, account: id && seat?.name };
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

/** After a turn that changed the seats from `before`. */
export function seatsChanged(machine: Machine, master: Master, before: readonly Seat[]): void {
  const { chat } = master;
  const { roster, turn, loadedTurn } = machine.world!;
  if (machine.isClosed) return;
  master.house.settleNames();
  if (machine.seat && machine.seat.seat !== machine.epoch.seat) master.beginEpoch(machine.epoch.number + 1);
  if (turn === loadedTurn) return;
  const former = new Map(before.map((seat) => [seat.fingerprint, seat]));
  for (const { fingerprint, seat, name, admin } of roster.humans) {
    const was = former.get(fingerprint);
    const member = master.members.get(fingerprint);
    const hasWatched = !was && member?.isSpectator;
    if (hasWatched) machine.send(member.link, { kind: "seated" });
    if (hasWatched || (was && was.seat !== seat)) chat.notify("seated", name, seat);
    else if (was && was.admin !== admin) chat.notify(admin ? "promoted" : "demoted", name, seat);
  }
}
