import type { Match } from "lockstride";
import type game from "../game.ts";
import type { View } from "../view.ts";

export type RoundupMatch = Match<typeof game, View>;

/** In a lobby there is no game, and reading the view throws. */
export function hasView({ status }: RoundupMatch): boolean {
  return status === "running" || status === "paused" || status === "ended";
}

export function colourOf(seat: number): string {
  return `hsl(${(20 + seat * 190) % 353}, 90%, 62%)`;
}
