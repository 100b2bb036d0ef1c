import { defineGame } from "lockstride";

export default defineGame({
  name: "meddling",
  version: "1",
  setup: () => ({ scores: [1, 3, 2], flash: 0 }),
  testBot(state) {
    state.scores.sort((a, b) => a - b); // scores
  },
});
