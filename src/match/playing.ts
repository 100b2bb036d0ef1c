// All that `host` and `join` need and `browse` does not, which is most of the library. A page fetches it on demand.

export { hostMatch } from "./host.ts";
export { joinMatch } from "./join.ts";
export { settingsOf } from "./rehosting.ts";
