// `findMatch`, as the menu and the queue element both call it.

import type { ErrorCode } from "../../base/errors.ts";
import type { AnyGame } from "../../game/types.ts";
import type { Match } from "../../match/match.ts";
import type { HostOptions, JoinOptions } from "../../options/options.ts";
import type { FindMatchOptions, SearchProgress } from "../../options/queues.ts";
import { MatchHistory } from "../kit/match-history.ts";
import { findMatch } from "../library.ts";
import { texts } from "../texts.ts";

/** Shown while the code for searching is being fetched. */
export const JUST_BEGUN: SearchProgress = { stage: "connecting", waitedMs: 0, waiting: 1 };

/** The caller's own `signal` and `onProgress` go on working beside the screen's. */
export async function search<G extends AnyGame>(
  game: G,
  options: FindMatchOptions<G>,
  cancelled: AbortSignal,
  show: (progress: SearchProgress) => void,
): Promise<Match<G>> {
  const signal = AbortSignal.any([cancelled, options.signal ?? []].flat());
  const onProgress = (progress: SearchProgress): void => {
    show(progress);
    options.onProgress?.(progress);
  };
  const match = await findMatch(game, { ...options, signal, onProgress });
  MatchHistory.of(match).isReserved = true;
  return match;
}

/** A searcher may end up as either, so it takes the options of both, except for what the queue decides. */
export function optionsToSearch<G extends AnyGame>(
  hosting: HostOptions<G>,
  joining: JoinOptions<G>,
): FindMatchOptions<G> {
  const { dedicated, lobby, maxPlayers, options, save, verifiedOnly, visibility, ...asHost } = hosting;
  const { onProgress, password, spectate, ...rest } = { ...asHost, ...joining };
  return rest;
}

/** The codes that mean something narrower in a search. */
export function searchErrors(): Partial<Record<ErrorCode, string>> {
  return {
    unreachable: texts.noMatchReachable,
    full: texts.tooManyWaiting,
    incompatible: texts.serversHaveOtherVersion,
    replaced: texts.searchingElsewhere,
    "invalid-option": texts.noSuchQueue,
  };
}
