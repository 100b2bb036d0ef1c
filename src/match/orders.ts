// What a call on a match must pass before it reaches the peer.

import { LockstrideError } from "../base/errors.ts";
import { encodeSave } from "../files/save-format.ts";
import type { LoadOptions } from "../lockstep/master/loader.ts";
import type { MasterParts } from "../lockstep/master/parts.ts";
import type { Game } from "../lockstep/session/engine.ts";
import type { Seat } from "../lockstep/session/roster.ts";
import { isInLobby } from "../lockstep/session/session.ts";
import { checkPermission } from "../lockstep/session/system-commands.ts";
import type { Command, SystemCommand, SystemKind } from "../wire/commands.ts";
import type { RunningMatch } from "./parts.ts";

export function notAllowed(message: string): LockstrideError {
  return new LockstrideError("not-allowed", message);
}

export function requireOpen({ peer: { closedBy } }: RunningMatch): void {
  if (closedBy) throw new LockstrideError("closed", `The match is closed. ${closedBy.message}`, { cause: closedBy });
}

/** A player who timed out still counts while on the way back, so that their commands wait for them. */
export function requireSeat(match: RunningMatch, what: string): Seat | undefined {
  requireOpen(match);
  const { peer, settings, timeline } = match;
  const isServer = settings.config.dedicated && peer.master;
  if (!isServer && !peer.context.self.isSpectator) return timeline.ownSeat;
  throw notAllowed(
    `A ${isServer ? "dedicated server" : "spectator"} holds no seat and cannot ${what}. Join as a player.`,
  );
}

/** Changes to its parts go through `peer.call`. */
export function masterOf(match: RunningMatch, what: string): MasterParts {
  requireOpen(match);
  if (match.peer.master) return match.peer.master.parts;
  throw notAllowed(`Only the master may ${what}. Compare match.seat with match.master first.`);
}

/** Taking over gives the lead, and no right to change the game. */
export function adminMasterOf(match: RunningMatch, what: string): MasterParts {
  const master = masterOf(match, what);
  if (match.timeline.ownSeat?.admin !== false) return master;
  throw notAllowed(`Only an admin may ${what}. Check this player's admin in match.players.`);
}

/** Orders build on each other even before the first has come back sealed. */
export function lastUnsealed<Kind extends SystemKind>(
  { peer }: RunningMatch,
  kind: Kind,
): SystemCommand<Kind> | undefined {
  const { codec, commands } = peer.context;
  const unsealed = commands.outbox.unsealed.map(({ bytes }) => codec.decode(bytes));
  return unsealed.findLast((command) => command.kind === kind) as SystemCommand<Kind> | undefined;
}

/** Gives a command as this peer's player, in the game that they see. */
export function issue(match: RunningMatch, command: Command): void {
  const { engine, session } = match.replica.world;
  match.peer.issue(command, session.loadedTurn, engine.deferred.usageOf(match.timeline.ownSeat?.seat ?? -1));
}

/** Gives one of the match's own commands: as this peer's player, or as the dedicated server that it is. */
export function giveOrder(match: RunningMatch, command: SystemCommand): void {
  requireOpen(match);
  const { peer, settings, timeline } = match;
  const master = peer.master?.parts;
  const isServers = master && settings.config.dedicated && command.kind !== "ready" && command.kind !== "profile";
  const seat = isServers ? undefined : requireSeat(match, `give the order "${command.kind}"`);
  // By what the caller sees. If later turns have overtaken that, the order raises `rejected`.
  const refusal = checkPermission(match.replica.world.session, seat, command.kind);
  // Rights can change while a command is on its way, so what the host has reserved for admins is judged when it runs,
  // and raises `rejected` then. So is whatever follows a rematch, since it will find the lobby.
  if (refusal && refusal.rule !== "C7" && !lastUnsealed(match, "rematch")) {
    const fix = "Check match.status, and this player's admin in match.players, first.";
    throw notAllowed(`"${command.kind}" was refused: ${refusal.reason}. ${fix}`);
  }
  if (isServers) peer.call(() => master.sequencer.order(command));
  else issue(match, command);
  // The lobby has no ticks to keep apart, so the master's own choices take effect before the call returns.
  if (isInLobby(timeline.session)) sealNow(match);
}

export function sealNow({ peer }: RunningMatch): void {
  if (!peer.closedBy) peer.call(() => peer.master?.parts.turnLoop.sealNow());
}

export function saveOf({ replica }: Pick<RunningMatch, "replica">): Uint8Array {
  return replica.withWorld(({ context, savedGame }) => {
    if (savedGame) return encodeSave(context.rules, savedGame, context.content);
    throw notAllowed("There is nothing to save in the lobby. Start the match first.");
  });
}

/** Starts play, or replaces the game in play. See `Loader.load`. */
export function loadGame(match: RunningMatch, what: string, game: Game, options?: LoadOptions): Promise<boolean> {
  const { loader } = masterOf(match, what);
  return match.peer.call(() => loader.load(game, options));
}
