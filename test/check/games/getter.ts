import { defineGame } from "lockstride";

export default defineGame({
  name: "getter",
  version: "1",
  setup: () => ({ boss: { hp: 1 } }),
  step(state, { tick }) {
    if (tick === 15) Object.defineProperty(state.boss, "hp", { get: () => 2 });
  },
});
