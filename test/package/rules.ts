// A user's worker script. The package test compiles it against the installed package, and threads.js runs it.
import { runRules } from "lockstride/worker";
import game from "../cli/games/counter.ts";

runRules(game, { view: ({ total }, seat) => Int32Array.of(total, seat ?? -1) });

export function misspelt(): void {
  // @ts-expect-error The installed types know the game's state.
  runRules(game, { view: (state) => state.sum });
}
