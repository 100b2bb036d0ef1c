// All that `host` and `join` need and `browse` does not, which is most of the library. A page fetches it on demand.

import { Master } from "../lockstep/master/master.ts";
import { captureSettings, type MatchSettings } from "../online/rehosting.ts";
import { followMatch } from "./join.ts";
import { equipToLead } from "./leading.ts";
import { LiveMatch } from "./live-match.ts";
import { saveOf } from "./orders.ts";

export { hostMatch } from "./host.ts";
export { equipToLead };

export const joinMatch: typeof followMatch = (game, target, options, platform, known) =>
  followMatch(game, target, options, platform, known, { role: Master, equip: equipToLead });

/** A save without waiting, for a page that is closing. */
export function saveNow(match: object): Uint8Array {
  return saveOf(LiveMatch.partsOf(match));
}

/** What the next page needs, besides a save, to host this match again. */
export function settingsOf(match: object): MatchSettings {
  const parts = LiveMatch.partsOf(match);
  return captureSettings(parts, parts.peer.context.epochs.current.number, parts.networking.publisher?.ownerSecret);
}
