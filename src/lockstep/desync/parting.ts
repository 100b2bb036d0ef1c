import { LockstrideError } from "../../base/errors.ts";
import type { Message } from "../../wire/messages.ts";
import type { Machine } from "../machine.ts";
import { Seeker } from "../succession/seeker.ts";

/** The master chose to play on out of sync, and this machine's side goes on as a match of its own. */
export function partWays(machine: Machine, { matchId, leader, seats }: Message<"part">, roundTripMs: number): void {
  const { directory, world } = machine;
  const now = machine.now();
  // The invite code and the place in the list stay with the master's side.
  const code = { heirSecret: undefined, invite: undefined };
  const listing = { ...machine.charter!.listing, ...code, visibility: "lan", isOnLan: true } as const;
  machine.charter = { ...machine.charter!, matchId, host: leader, listing };
  if (leader !== machine.fingerprint || !world || !machine.seat) {
    machine.assume(new Seeker(machine, { heardAt: now, roundTripMs, wasFit: true, ended: "left", heir: leader }));
    return;
  }
  if (!machine.newMaster) {
    machine.close(new LockstrideError("out-of-sync", "This machine was out of sync, and cannot lead. Join again."));
    return;
  }
  const others = world.roster.humans.filter(({ seat }) => !seats.includes(seat));
  for (const { fingerprint } of others) directory.remove(fingerprint);
  machine.runner.log.dropAfter(world.turn);
  const master = machine.newMaster(machine.promised.number + 1);
  machine.assume(master);
  for (const { fingerprint } of others) if (fingerprint !== machine.fingerprint) master.remove(fingerprint, "left");
  master.order({ kind: "playOn" });
}
