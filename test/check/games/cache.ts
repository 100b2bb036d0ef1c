import { defineGame } from "lockstride";
import { costOf } from "./routes.ts";

export default defineGame({
  name: "cache",
  version: "1",
  setup: () => ({ cost: 0 }),
  step(state, { tick }) {
    state.cost = costOf("north", tick); // cost
  },
});
