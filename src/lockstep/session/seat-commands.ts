// The commands that put a player into a seat, take one out, or change whose it is.

import type { Refusal } from "../../base/rules.ts";
import { cleanText } from "../../base/text.ts";
import type { LeaveReason } from "../../game/types.ts";
import { isAccountId, unknownId } from "../../wire/account-ids.ts";
import type { SystemCommand } from "../../wire/commands.ts";
import { MAX_PLAYERS, MAX_SEAT } from "../../wire/limits.ts";
import type { Engine } from "./engine.ts";
import { newSeat, playerOf, type Roster, type Seat } from "./roster.ts";
import type { Session } from "./session.ts";

const NO_ROOM: Refusal = { rule: "C1", reason: "no seat is left" };

/** Call after any change to the roster. */
export function seatsChanged({ roster }: Session, engine: Engine): void {
  engine.setSeats(roster);
  engine.note({ kind: "seatsChanged" });
}

export function enter(session: Session, engine: Engine, seat: Seat): void {
  seatsChanged(session, engine);
  if (!session.hasGame || session.hasEnded) return;
  if (engine.join(playerOf(seat), seat.played)) session.roster.update(seat, { played: true });
}

export function remove(session: Session, engine: Engine, seat: Seat, reason: LeaveReason): void {
  const { roster } = session;
  engine.settle(seat.seat, "its sender left before it could run");
  roster.release(seat);
  seatsChanged(session, engine);
  engine.leave(playerOf(seat), reason);
}

export function addComputer(
  session: Session,
  engine: Engine,
  command: SystemCommand<"addComputer">,
): Refusal | undefined {
  const { roster } = session;
  if (!hasRoom(roster)) return NO_ROOM;
  const seat = newSeat(roster.nextSeat, cleanText(command.name), command.profile);
  enter(session, engine, roster.put({ ...seat, computer: true, ready: true }));
  return;
}

/** Seats a new player, gives a former one their seat again, or notes that a held seat's player is back. */
export function seatPlayer(session: Session, engine: Engine, command: SystemCommand<"seat">): Refusal | undefined {
  const { roster } = session;
  const { fingerprint, lasting, incarnation, lastSequence, profile, verified, admin, claims } = command;
  const known = roster.heldBy(fingerprint) ?? (claims === undefined ? undefined : roster.at(claims));
  if (known?.computer) return { rule: "C1", reason: "that seat is a computer's" };
  if (!known?.held && !hasRoom(roster)) return NO_ROOM;
  const name = cleanText(command.name);
  const before = known ?? newSeat(roster.nextSeat, name, profile);
  const player = { fingerprint, lasting, incarnation, lastSequence, name, admin, verified };
  roster.disown(fingerprint);
  const seat = roster.put({
    ...before,
    ...player,
    ...ownerAfter(before, command, name),
    awaited: false,
    silent: false,
    held: true,
  });
  if (known?.held) seatsChanged(session, engine);
  else enter(session, engine, seat);
  return;
}

/** The player keeps their rights and the count of their commands, and leaves the seat that they had. */
export function handOver(session: Session, engine: Engine, command: SystemCommand<"handOver">): Refusal | undefined {
  const { roster } = session;
  const { fingerprint } = command;
  const target = roster.at(command.seat);
  const left = roster.heldBy(fingerprint);
  if (!target || target.computer || target === left) return { rule: "C1", reason: "that is no other player's seat" };
  if (!target.held && !hasRoom(roster)) return NO_ROOM;
  for (const { seat } of [target, left ?? target]) engine.settle(seat, "its seat was handed over");
  const { seat: number, played, profile } = target;
  const player = left ?? { ...newSeat(number, "", profile), fingerprint };
  roster.disown(fingerprint);
  const name = cleanText(command.name);
  const vacated =
    left && roster.put({ ...roster.at(left.seat)!, verified: false, reserved: false, account: undefined });
  const seat = roster.put({ ...player, seat: number, name, played, profile, awaited: false });
  // In this order the rules never see the match without that player.
  if (target.held) seatsChanged(session, engine);
  else enter(session, engine, seat);
  if (vacated) remove(session, engine, vacated, "left");
  return;
}

export function amendSeat(session: Session, engine: Engine, command: SystemCommand<"amend">): Refusal | undefined {
  const { roster } = session;
  const seat = roster.heldAt(command.seat);
  if (!seat) return { rule: "C1", reason: "that seat is not held" };
  const { name = seat.name, admin = seat.admin, verified = seat.verified } = command;
  roster.put({ ...seat, name: cleanText(name), admin, verified, ...ownerAfter(seat, command, cleanText(name)) });
  seatsChanged(session, engine);
  return;
}

function hasRoom(roster: Roster): boolean {
  return roster.held.length < MAX_PLAYERS && roster.nextSeat < MAX_SEAT;
}

/** A seat stays its account's. Commands of version 1 vouch for a username, and bring no id. */
function ownerAfter(seat: Seat, command: SystemCommand<"seat" | "amend">, name: string): Partial<Seat> {
  const known = command.accountId ?? (isAccountId(seat.account) ? seat.account : undefined);
  return command.verified ? { reserved: true, account: known ?? unknownId(name) } : {};
}
