// The little that every page with the screens has of matchmaking.

import type { AnyGame } from "../../game/types.ts";
import type { HostOptions, JoinOptions } from "../../options/options.ts";
import type { FindMatchOptions, SearchProgress } from "../../options/queues.ts";
import { unloadable } from "../../platform/browser/fetching.ts";

/** Shown while the code for searching is being fetched. */
export const JUST_BEGUN: SearchProgress = { stage: "connecting", waitedMs: 0, waiting: 1 };

export type Searching = typeof import("./searching.ts");

export const fetchSearching = (): Promise<Searching> => import("./searching.ts").catch(unloadable);

/** A searcher may end up as either, so it takes the options of both, except for what the queue decides. */
export function optionsToSearch<G extends AnyGame>(
  hosting: HostOptions<G>,
  joining: JoinOptions<G>,
): FindMatchOptions<G> {
  const { dedicated, lobby, maxPlayers, options, save, verifiedOnly, visibility, ...asHost } = hosting;
  const { onProgress, password, spectate, ...rest } = { ...asHost, ...joining };
  return rest;
}
