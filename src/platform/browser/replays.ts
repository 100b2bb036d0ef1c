import type { AnyGame } from "../../game/types.ts";
import { openReplay as open, type Replay } from "../../replay/open.ts";
import { fetchGlobals } from "./fetching.ts";

/**
 * Opens what `match.replay()` returned, or a file from a data folder's `replays/`, at its first tick.
 * Rejects with `bad-file` or `incompatible`. A file that a crash cut short plays up to the cut.
 *
 * @example
 * const replay = await openReplay(game, await match.replay());
 * replay.seek(replay.length);
 * draw(replay.state);
 */
export async function openReplay<G extends AnyGame>(game: G, bytes: Uint8Array | ArrayBuffer): Promise<Replay<G>> {
  await fetchGlobals(game);
  return open(game, bytes);
}
