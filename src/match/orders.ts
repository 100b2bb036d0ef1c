// What a call on a match must pass before it reaches the machine.

import { LockstrideError } from "../base/errors.ts";
import type { Machine } from "../lockstep/machine.ts";
import type { Master } from "../lockstep/master/master.ts";
import type { Seat } from "../lockstep/world/roster.ts";
import { checkPermission } from "../lockstep/world/system-commands.ts";
import type { SystemCommand, SystemKind } from "../wire/commands.ts";

export function notAllowed(message: string): LockstrideError {
  return new LockstrideError("not-allowed", message);
}

export function requireOpen({ closedBy }: Machine): void {
  if (closedBy) throw new LockstrideError("closed", `The match is closed. ${closedBy.message}`, { cause: closedBy });
}

/** A player who timed out still counts while on the way back, so that their commands wait for them. */
export function requireSeat(machine: Machine, what: string): Seat | undefined {
  requireOpen(machine);
  const isServer = machine.charter!.dedicated && machine.master;
  if (!isServer && !machine.occupant.spectate) return machine.seat;
  throw notAllowed(
    `A ${isServer ? "dedicated server" : "spectator"} holds no seat and cannot ${what}. Join as a player.`,
  );
}

export function masterOf(machine: Machine, what: string): Master {
  requireOpen(machine);
  if (machine.master) return machine.master;
  throw notAllowed(`Only the master may ${what}. Compare match.seat with match.master first.`);
}

/** Taking over gives the lead, and no right to change the game. */
export function adminMasterOf(machine: Machine, what: string): Master {
  const master = masterOf(machine, what);
  if (machine.seat?.admin === false)
    throw notAllowed(`Only an admin may ${what}. Check this player's admin in match.players.`);
  return master;
}

/** Orders build on each other even before the first has come back sealed. */
export function lastUnsealed<Kind extends SystemKind>(machine: Machine, kind: Kind): SystemCommand<Kind> | undefined {
  const commands = machine.outbox.unsealed.map(({ bytes }) => machine.codec.decode(bytes));
  return commands.findLast((command) => command.kind === kind) as SystemCommand<Kind> | undefined;
}

/** Gives one of the match's own commands: as this machine's player, or as the dedicated server that it is. */
export function giveOrder(machine: Machine, command: SystemCommand): void {
  requireOpen(machine);
  const { master, charter, world } = machine;
  const isServers = master && charter!.dedicated && command.kind !== "ready" && command.kind !== "profile";
  const seat = isServers ? undefined : requireSeat(machine, `give the order "${command.kind}"`);
  const refusal = checkPermission(world!, seat, command.kind);
  // Rights can change while a command is on its way, so C7 is judged when it runs, and raises `rejected` then.
  // So is whatever follows a rematch, since it will find the lobby.
  if (refusal && refusal.rule !== "C7" && !lastUnsealed(machine, "rematch")) {
    const fix = "Check match.status, and this player's admin in match.players, first.";
    throw notAllowed(`"${command.kind}" was refused: ${refusal.reason}. ${fix}`);
  }
  if (isServers) master.order(command);
  else machine.issue(command);
  // The lobby has no ticks to keep apart, so the master's own choices take effect before the call returns.
  if (master && ["lobby", "gathering"].includes(world!.controls.phase) && !master.rivals.isInDoubt)
    master.sealer.sealNow();
}
