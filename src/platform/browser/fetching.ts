// Code that a page fetches only for the games that use it.

import { LockstrideError, messageOf } from "../../base/errors.ts";
import type { AnyGame } from "../../game/types.ts";

export function unloadable(cause: unknown): never {
  const message = `A part of this page could not be loaded (${messageOf(cause)}). Check the connection, and reload.`;
  throw new LockstrideError("unreachable", message, { cause }).with({ case: "page" });
}

/** Before any of a game's rules run. */
export async function fetchGlobals(game: AnyGame): Promise<void> {
  if (Object(game).deterministicGlobals) (await import("../globals.ts").catch(unloadable)).loadGlobals();
}
