// `findMatch`, as the menu and the queue element both call and show it. A page fetches this only when it searches.

import type { ErrorCode } from "../../base/errors.ts";
import type { AnyGame } from "../../game/types.ts";
import type { Match } from "../../match/match.ts";
import type { FindMatchOptions, SearchProgress } from "../../options/queues.ts";
import { MatchHistory } from "../kit/match-history.ts";
import { clock } from "../kit/widgets.ts";
import { coordinatorUrl, findMatch } from "../library.ts";
import { texts } from "../texts.ts";
import { askAboutRelay } from "./relay.ts";
import { waitingCard } from "./waiting-card.ts";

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

/** `search` for the queue element, which has no menu to resolve the coordinator's URL and to ask about relays. */
export async function searchAlone<G extends AnyGame>(
  game: G,
  options: FindMatchOptions<G>,
  cancelled: AbortSignal,
  show: (progress: SearchProgress) => void,
): Promise<Match<G>> {
  /** Ends when no relay can be needed any more. */
  const online = new AbortController();
  const network = {
    coordinator: coordinatorUrl(options.coordinator ?? null),
    relay: options.relay ?? (() => askAboutRelay(online.signal)),
  };
  try {
    const match = await search(game, { ...options, ...network }, cancelled, show);
    match.on("closed", () => online.abort());
    return match;
  } catch (error) {
    online.abort();
    throw error;
  }
}

export function searchCard({ stage, waitedMs, waiting }: SearchProgress, label: string, cancel: () => void): unknown {
  const doing = {
    connecting: texts.connecting,
    searching: texts.searching,
    "waiting-for-party": texts.waitingForParty,
    "waiting-for-server": texts.waitingForServer,
    joining: texts.matchFound,
  }[stage];
  const isCounted = stage !== "connecting" && stage !== "joining";
  const figures = [clock(waitedMs), isCounted ? texts.playersWaiting(waiting) : []].flat().join(" · ");
  return waitingCard({ title: label || texts.findingMatch, doing, figures, cancel });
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
