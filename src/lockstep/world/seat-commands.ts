// The master's commands that put a player into a seat, or change whose it is.

import type { Refusal } from "../../base/rules.ts";
import { cleanText } from "../../base/text.ts";
import { isAccountId, unknownId } from "../../wire/account-ids.ts";
import type { SystemCommand } from "../../wire/commands.ts";
import { MAX_PLAYERS, MAX_SEAT } from "../../wire/limits.ts";
import { newSeat, type Seat } from "./roster.ts";
import type { World } from "./world.ts";

export function hasRoom({ roster }: World): boolean {
  return roster.held.length < MAX_PLAYERS && roster.nextSeat < MAX_SEAT;
}

/** Seats a new player, gives a former one their seat again, or notes that a held seat's player is back. */
export function seatPlayer(world: World, command: SystemCommand<"seat">): Refusal | undefined {
  const { roster } = world;
  const { fingerprint, lasting, session, lastSequence, profile, verified, admin, claims } = command;
  const known = roster.heldBy(fingerprint) ?? (claims === undefined ? undefined : roster.at(claims));
  if (known?.computer) return { rule: "C1", reason: "that seat is a computer's" };
  if (!known?.held && !hasRoom(world)) return { rule: "C1", reason: "no seat is left" };
  const name = cleanText(command.name);
  const before = known ?? newSeat(roster.nextSeat, name, profile);
  const identity = { fingerprint, lasting, session, lastSequence, name, admin, verified };
  roster.disown(fingerprint);
  const seat = roster.put({
    ...before,
    ...identity,
    ...ownerAfter(before, command, name),
    awaited: false,
    held: true,
  });
  if (known?.held) world.rosterChanged();
  else world.enter(seat);
  return;
}

/** The player keeps their rights and the count of their commands, and leaves the seat that they had. */
export function handOver(world: World, command: SystemCommand<"handOver">): Refusal | undefined {
  const { roster } = world;
  const { fingerprint } = command;
  const target = roster.at(command.seat);
  const left = roster.heldBy(fingerprint);
  if (!target || target.computer || target === left) return { rule: "C1", reason: "that is no other player's seat" };
  if (!target.held && !hasRoom(world)) return { rule: "C1", reason: "no seat is left" };
  for (const { seat } of [target, left ?? target]) world.discardDeferred("its seat was handed over", seat);
  const { seat: number, played, profile } = target;
  const player = left ?? { ...newSeat(number, "", profile), fingerprint };
  roster.disown(fingerprint);
  const name = cleanText(command.name);
  const vacated =
    left && roster.put({ ...roster.at(left.seat)!, verified: false, reserved: false, account: undefined });
  const seat = roster.put({ ...player, seat: number, name, played, profile, awaited: false });
  // In this order the rules never see the match without that player.
  if (target.held) world.rosterChanged();
  else world.enter(seat);
  if (vacated) world.remove(vacated, "left");
  return;
}

export function amendSeat(world: World, command: SystemCommand<"amend">): Refusal | undefined {
  const seat = world.roster.heldAt(command.seat);
  if (!seat) return { rule: "C1", reason: "that seat is not held" };
  const { name = seat.name, admin = seat.admin, verified = seat.verified } = command;
  world.roster.put({ ...seat, name: cleanText(name), admin, verified, ...ownerAfter(seat, command, cleanText(name)) });
  world.rosterChanged();
  return;
}

/** A seat stays its account's. Commands of version 1 vouch for a username, and bring no id. */
function ownerAfter(seat: Seat, command: SystemCommand<"seat" | "amend">, name: string): Partial<Seat> {
  const known = command.accountId ?? (isAccountId(seat.account) ? seat.account : undefined);
  return command.verified ? { reserved: true, account: known ?? unknownId(name) } : {};
}
