export * from "./common.ts";
export { browse, host, join, signIn, signUp } from "./platform/browser/library.ts";
export { openReplay } from "./platform/browser/replays.ts";
