import { defineGame } from "lockstride";
import { compound, falloff } from "./curves.ts";

export default defineGame({
  name: "engine",
  version: "1",
  setup: () => ({ x: 0, damage: 0, gold: 7, ranks: [0], wins: [0], near: [0] }),
  step(state, { tick }) {
    if (tick === 3) state.x = Math.round(100 * Math.sin(tick)); // x
    if (tick === 4) state.damage = falloff(tick + 1);
    if (tick === 5) compound(state);
    if (tick === 6) state.ranks = [3, 1, 2].sort((a, b) => (a > b ? 1 : -1)); // ranks
    if (tick === 7) state.wins = [3, 1, 2].sort((a, b) => Number(a > b)); // wins
    if (tick === 8) state.near = [1, 2, 3].toSorted((a, b) => (Math.abs(a - b) <= 1 ? 0 : a - b)); // near
  },
});
