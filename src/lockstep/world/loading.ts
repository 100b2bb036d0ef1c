// How the master prepares a `load` command. Starting from the lobby and loading a save are the same thing: a game,
// and the present players placed in its seats.

import { Simulation } from "../../game/simulation.ts";
import type { SystemCommand } from "../../wire/commands.ts";
import { Roster, type Seat } from "./roster.ts";
import { encodeLoad, type SavedGame } from "./snapshot.ts";
import type { World } from "./world.ts";

/** Runs `setup`. */
export function newGame(world: World, seed: number | string): SavedGame {
  const { rules, content, observer } = world.context;
  const { options } = world.controls;
  const simulation = Simulation.setup(rules, seed, { options, content, players: world.roster.players }, observer);
  return { checksum: simulation.hashState(), options, roster: new Roster(), simulation: simulation.data() };
}

/** Shares the live state: encode it before the next turn. */
export function savedGameOf({ checksum, controls, roster, simulation }: World): SavedGame | undefined {
  return simulation && { checksum, options: controls.options, roster, simulation: simulation.data() };
}

export function loadCommand(world: World, game: SavedGame, save?: number): SystemCommand<"load"> {
  const present = world.roster;
  // Rights, bars and sequence numbers belong to the running match, not to the file.
  const roster = new Roster(
    game.roster.all.map((seat) => ({
      ...seat,
      admin: false,
      claimable: seat.held && !seat.computer && !seat.lasting && !present.heldBy(seat.fingerprint),
      session: 0,
      lastSequence: 0,
      barredUntilMs: 0,
    })),
    Math.max(game.roster.nextSeat, present.nextSeat),
  );
  const isNewGame = game.roster.nextSeat === 0;
  const entering: Seat[] = [];

  for (const player of present.all) {
    if (player.computer && !(isNewGame && player.held)) continue;
    const saved = roster.of(player.fingerprint) ?? (player.held ? roster.claimableBy(player.name) : undefined);
    const { fingerprint, lasting, session, lastSequence, admin, barredUntilMs } = player;
    const identity = { fingerprint, lasting, session, lastSequence, admin, barredUntilMs, claimable: false };
    if (saved && (saved.held || !player.held)) {
      roster.put({ ...saved, ...identity, claimable: saved.claimable && !player.held });
      continue;
    }
    if (!player.held && player.seat < game.roster.nextSeat && barredUntilMs <= world.elapsedMs) continue;
    const ownNumber = player.seat >= game.roster.nextSeat ? player.seat : roster.nextSeat;
    const seat = roster.put({
      ...player,
      ...identity,
      seat: saved?.seat ?? ownNumber,
      name: player.held ? roster.freeName(player.name) : player.name,
      played: saved?.played ?? false,
    });
    if (seat.held) entering.push(seat);
  }
  return { kind: "load", save, world: encodeLoad({ ...game, roster, entering }, world.context.rules) };
}
