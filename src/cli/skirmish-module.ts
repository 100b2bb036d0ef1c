export { default } from "../../examples/skirmish/game.ts";

/** Where this file is, in src/ or in dist/, so that `check` can make copies of it. */
export const url: string = import.meta.url;
