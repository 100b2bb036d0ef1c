import type { Match } from "lockstride";
import type game from "../game.ts";

export type Skirmish = Match<typeof game>;

const NEUTRAL = "#9aa7b3";
const BASE_COLOURS = [
  ...["#4db5ff", "#ff6b5e", "#ffd24d", "#6ee07a", "#c58bff", "#ff9d42", "#45e0d0", "#ff85c2"],
  ...["#f2f2f2", "#7183ff", "#c2e84a", "#c9926b", "#e04ae0", "#2fa37c", "#d6335c", "#a9d3e8"],
];

export function colourOf(match: Skirmish, seat: number): string {
  const army = match.state.armies.get(seat);
  return army ? BASE_COLOURS[army.base]! : NEUTRAL;
}
