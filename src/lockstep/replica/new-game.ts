// What a master's `load` command begins from.

import type { Rulebook } from "../../game/rulebook.ts";
import { Simulation } from "../../game/simulation.ts";
import { freeState } from "../../state/free.ts";
import { encodeState } from "../../state/snapshot.ts";
import { MAX_SEED_LENGTH } from "../../wire/limits.ts";
import type { Game } from "../session/engine.ts";
import { Roster } from "../session/roster.ts";
import type { SessionView } from "../session/session.ts";
import type { GameContext } from "./game-engine.ts";
import type { SavedGame } from "./world.ts";

const ignore = (): void => {};

/** Runs `setup` for a session's players and options. */
export function newGame(
  { rules, content }: GameContext,
  { controls: { options }, roster: { players } }: SessionView,
  seed: number | string,
  event: (event: unknown) => void = ignore,
): SavedGame {
  const observer = { event, rejected: ignore, trace: ignore };
  const simulation = Simulation.setup(rules, seed, { options, content, players }, observer);
  return {
    seed: String(seed).slice(0, MAX_SEED_LENGTH),
    checksum: simulation.hashState(),
    options,
    roster: new Roster(),
    simulation: simulation.data(),
  };
}

/** Frees the game that it is given. Throws `invalid-state`. */
export function encodeGame(game: SavedGame, { classes }: Rulebook): Game {
  // Nobody holds a key for as long as a save lies. One of version 1 lacks `checkAtTick`, and plays on by today's rules.
  const { inputs, ...simulation } = game.simulation;
  const bytes = encodeState({ ...simulation, checkAtTick: 0 }, classes, { name: "" });
  freeState(simulation, classes);
  return { ...game, simulation: bytes };
}
