// Sees to it that each command of this machine's player runs once, in the game that it was given in, or is rejected.

import type { Machine } from "./machine.ts";
import type { Seat } from "./world/roster.ts";

const UNDONE = "the match went on from an earlier tick, without it";

/** Squares the outbox with the world, which may be on another timeline than the one that sealed its commands. */
export function reconcileOutbox(machine: Machine): void {
  const { charter, codec, outbox, fingerprint, runner, session } = machine;
  const seat = ownSeat(machine);
  // A load may forget an absent player, whose commands in earlier games ran all the same.
  const undone = outbox
    .rewindTo(seat?.lastSequence ?? 0)
    .filter((it) => seat || it.loadedTurn >= machine.world!.loadedTurn);
  // After a short outage they wait like any guest's. Older ones were meant for a world that looks quite different.
  const isWithinHold = seat && (seat.held || machine.now() - (undone[0]?.issuedAt ?? 0) < charter!.seatHoldMs);
  if (!isWithinHold || !outbox.requeue(undone, codec.encode({ kind: "noop" }))) {
    for (const { bytes } of undone) reject(machine, bytes, UNDONE);
  }
  for (const { bytes } of outbox.markAllRejected((sequence) => runner.refusals.has(fingerprint, session, sequence))) {
    reject(machine, bytes, "it was refused while this machine was away");
  }
  giveUpStale(machine);
}

/** After a turn that loaded a game. From that turn on, the master takes no command that was sent before it. */
export function rejectStale(machine: Machine): void {
  machine.outbox.confirm(ownSeat(machine)?.lastSequence ?? 0);
  giveUpStale(machine);
  machine.role.gameLoaded?.();
}

/** What this machine did as the master of a timeline that has lost was no command, so it cannot run again. */
export function rejectUndoneOrders(machine: Machine, partedAtMs: number): void {
  for (const { atMs, name, args } of machine.mastersOrders.splice(0)) {
    if (atMs >= partedAtMs) machine.events.rejected(name, args, UNDONE);
  }
}

export function rejectUnsent(machine: Machine): void {
  for (const { bytes } of machine.outbox.unsent) reject(machine, bytes, "the match closed before it was sent");
}

export function reject({ codec, events }: Machine, bytes: Uint8Array, reason: string): void {
  const { name, args } = codec.describe(bytes);
  events.rejected(name, args, reason);
}

function giveUpStale(machine: Machine): void {
  for (const { bytes } of machine.outbox.giveUpStale(
    machine.world!.loadedTurn,
    machine.codec.encode({ kind: "noop" }),
  )) {
    reject(machine, bytes, "another game was loaded before it could run");
  }
}

/** Held or former, if its numbers count this process's commands. */
function ownSeat({ fingerprint, session, world }: Machine): Seat | undefined {
  const seat = world!.roster.of(fingerprint);
  return seat?.session === session ? seat : undefined;
}
