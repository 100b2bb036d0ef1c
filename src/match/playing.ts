// All that `host` and `join` need and `browse` does not, which is most of the library. A page fetches it on demand.

import { followMatch } from "./join.ts";
import { equipToLead } from "./leading.ts";

export { hostMatch } from "./host.ts";
export { settingsOf } from "./rehosting.ts";
export { equipToLead };

export const joinMatch: typeof followMatch = (game, target, options, platform) =>
  followMatch(game, target, options, platform, equipToLead);
