// Builds the `ctx` that a game's rules are given.

import type { SeatedPlayer } from "./rulebook.ts";
import type { CommandContext, Context } from "./types.ts";
import { copyValues } from "./values.ts";

/** What the rules can read of the match, apart from its state. */
export interface ContextSource {
  options: Record<string, unknown>;
  content: Readonly<Record<string, Uint8Array>>;
  players: readonly SeatedPlayer[];
}

/** The members of `ctx` that act on the match. */
export type Actions = Pick<Context, "random" | "trace" | "emit" | "end" | "run">;

/**
 * The `ctx` of one call into the game. Players and options are copied when first read, anew for each call. Frozen or
 * shared objects would not do: once stored in the state, they would be frozen or shared here, but not on a machine
 * that restored a snapshot.
 */
export function createContext(tick: number, contextSource: ContextSource, actions: Actions): Context {
  let players: SeatedPlayer[] | undefined;
  let options: Record<string, unknown> | undefined;
  return {
    tick,
    ...actions,
    content: contextSource.content,
    get players() {
      players ??= contextSource.players.map(copyPlayer).sort((a, b) => a.seat - b.seat);
      return players;
    },
    get options() {
      options ??= copyValues(contextSource.options);
      return options;
    },
  };
}

export function withSender(context: Context, sender: SeatedPlayer): CommandContext {
  return Object.assign(context, { player: copyPlayer(sender) });
}

/** Only what every machine agrees on, whatever else the caller's record holds. */
export function copyPlayer({ seat, name, admin, computer, profile }: SeatedPlayer): SeatedPlayer {
  return { seat, name, admin, computer, profile: copyValues(profile) };
}
