import type { LiveMatch } from "../../match/live-match.ts";
import type { AnyMatch } from "../events.ts";

/** To import the class would put all of a match's code into a page's first load. */
export function takesKickVotes(match: AnyMatch): boolean {
  return !(match.constructor as typeof LiveMatch).partsOf(match).settings.config.house.noVotes;
}
