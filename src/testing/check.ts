import type { AnyGame } from "../game/types.ts";
import type { CheckResult } from "./check/findings.ts";
import { type CheckOptions, type GameLoader, settingsOf } from "./check/options.ts";
import { runCheck } from "./check/run.ts";

export type { CheckResult, Finding, FindingKind } from "./check/findings.ts";
export type { CheckOptions, GameLoader } from "./check/options.ts";

/** The globals belong to one check at a time. */
let lastCheck: Promise<unknown> = Promise.resolve();

/**
 * Plays a game against itself, restoring from snapshots along the way, and reports what would put machines out of sync.
 * Given a function that loads a fresh copy of the game's modules, it also finds caches that one copy would share.
 *
 * @example
 * const { findings } = await checkDeterminism(game, { ticks: 5000 });
 * expect(findings).toEqual([]);
 */
export async function checkDeterminism<G extends AnyGame>(
  game: G | GameLoader<G>,
  options: CheckOptions<G> = {},
): Promise<CheckResult> {
  const settings = settingsOf(options as CheckOptions<AnyGame>);
  const result = lastCheck.then(() => runCheck(game, settings));
  lastCheck = result.catch(() => {});
  return result;
}
