// What a page fetches before its player can join a match. The code for leading follows later.

export { followMatch } from "../../match/join.ts";
export { browserPlatform } from "./platform.ts";
