// Builds the `ctx` that a game's rules are given.

import type { SeatedPlayer } from "./rulebook.ts";
import type { CommandContext, Context, Player } from "./types.ts";
import { copyValues } from "./values.ts";

/** What the rules can read of the match, apart from its state. */
export interface ContextSource {
  options: Record<string, unknown>;
  content: Readonly<Record<string, Uint8Array>>;
  players: readonly SeatedPlayer[];
  /** Given to a copy that runs ahead. It is asked each time that the rules ask. */
  predicting?: (() => Context["predicting"]) | undefined;
}

/** The members of `ctx` that act on the match. */
export type Actions = Pick<Context, "random" | "trace" | "emit" | "end" | "run">;

/**
 * The `ctx` of one call into the game. Players and options are copied when first read, anew for each call. Frozen or
 * shared objects would not do: once stored in the state, they would be frozen or shared here, but not on a machine
 * that restored a snapshot.
 */
export function createContext(
  tick: number,
  contextSource: ContextSource,
  actions: Actions,
  show: (player: SeatedPlayer) => Player,
): Context {
  let players: Player[] | undefined;
  let options: Record<string, unknown> | undefined;
  return {
    tick,
    ...actions,
    content: contextSource.content,
    get predicting() {
      return contextSource.predicting?.() ?? null;
    },
    get players() {
      players ??= contextSource.players.map(show).sort((a, b) => a.seat - b.seat);
      return players;
    },
    get options() {
      options ??= copyValues(contextSource.options);
      return options;
    },
  };
}

export function withSender(context: Context, player: Player): CommandContext {
  return Object.assign(context, { player });
}

/** A player as the rules see them. */
export function showPlayer(player: SeatedPlayer, input: object): Player {
  const { seat, id, name, admin, computer, profile, silent } = player;
  return {
    seat,
    id,
    name,
    admin,
    computer,
    profile: copyValues(profile),
    input: copyValues(input),
    connected: !silent,
  };
}

/** Rules may keep a player in their state, and a replay of version 1 has the checksums of one without these fields. */
export function asInVersion1(player: Player): Player {
  const hidden = { enumerable: false };
  return Object.defineProperties(player, { id: hidden, input: hidden, connected: hidden });
}

/** Only what every machine agrees on, whatever else the caller's record holds. */
export function copyPlayer({ seat, id, name, admin, computer, profile }: SeatedPlayer): SeatedPlayer {
  return { seat, id, name, admin, computer, profile: copyValues(profile) };
}
