export * from "./common.ts";
export { browse, findMatch, host, join, joinOrHost, signIn, signUp } from "./platform/browser/library.ts";
export { openReplay } from "./platform/browser/replays.ts";
