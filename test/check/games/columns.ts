import { defineGame } from "lockstride";

const health = { max: 10 };

export default defineGame({
  name: "columns",
  version: "1",
  setup: () => ({ health }),
  step(_, { tick }) {
    if (tick === 9) health.max++; // health.max
  },
});
