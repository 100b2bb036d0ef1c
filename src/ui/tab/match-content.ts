import type { Content } from "../../lockstep/replica/content.ts";
import type { LiveMatch } from "../../match/live-match.ts";
import type { AnyMatch } from "../events.ts";

/** As it is by now. To import the class would put all of a match's code into a page's first load. */
export function contentOf(match: AnyMatch): Content {
  return (match.constructor as typeof LiveMatch).partsOf(match).peer.context.content.packed.files;
}
