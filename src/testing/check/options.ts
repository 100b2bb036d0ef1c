import { invalidOption } from "../../base/errors.ts";
import { isRecord } from "../../game/field-spec.ts";
import { seedWords } from "../../game/random.ts";
import type { AnyGame, OptionsOf, StateOf } from "../../game/types.ts";
import { isBytes } from "../../game/values.ts";
import { checkWhole, describe, suggest } from "../../game/wording.ts";

export const DEFAULT_TICKS = 2000;
export const DEFAULT_PLAYERS = 2;
export const MAX_TICKS = 10_000_000;
export const MAX_FIRST_PLAYERS = 250;

const KEYS = ["ticks", "players", "seed", "options", "content", "draw"];

/** Evaluates the game's modules anew on every call, and returns the game or the module that exports it. */
export type GameLoader<G extends AnyGame> = () => G | { default: G } | Promise<G | { default: G }>;

/** How long and how widely `checkDeterminism` plays. */
export interface CheckOptions<G extends AnyGame> {
  /** How long to play. A match that ends sooner is followed by another. Default 2,000. */
  ticks?: number;
  /** The first players. One more joins later, and some leave and return. Default 2. */
  players?: number;
  /** Decides the match and the players' commands. Default 0. */
  seed?: number | string;
  /** The match's settings, by the game's `options`. */
  options?: Partial<OptionsOf<G>>;
  /** Files by name, which the rules read as `ctx.content`. */
  content?: Readonly<Record<string, Uint8Array>>;
  /** Drawing code, called between ticks. It must leave the state as it is. */
  draw?: (state: StateOf<G>) => void;
}

export type Settings = ReturnType<typeof settingsOf>;

export function settingsOf(given: CheckOptions<AnyGame>) {
  if (!isRecord(given as unknown))
    throw invalidOption(`The options of a check must be an object, not ${describe(given)}.`);
  const unknown = Object.keys(given).find((key) => !KEYS.includes(key));
  if (unknown !== undefined)
    throw invalidOption(`A check has no option ${describe(unknown)}. ${suggest(unknown, KEYS)}`);
  const { ticks = DEFAULT_TICKS, players = DEFAULT_PLAYERS, seed = 0, options, content = {}, draw } = given;
  checkWhole("ticks", ticks, 1, MAX_TICKS);
  checkWhole("players", players, 1, MAX_FIRST_PLAYERS);
  seedWords(seed);
  if (!isRecord(content) || !Object.values(content).every(isBytes)) {
    throw invalidOption("content must map names to bytes, as in { map: new Uint8Array(...) }.");
  }
  if (draw !== undefined && typeof draw !== "function")
    throw invalidOption(`draw must be a function, not ${describe(draw)}.`);
  return { ticks, players, seed, options, content, draw };
}
