import { defineGame } from "lockstride";

export default defineGame({
  name: "brittle",
  version: "1",
  setup: () => ({}),
  step(_state, ctx) {
    if (ctx.tick === 5) throw new Error("snapped\u001b[2J");
  },
});
