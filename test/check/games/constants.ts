import { defineGame } from "lockstride";

const constants = { tank: { armour: 5 } };

export default defineGame({
  name: "constants",
  version: "1",
  constants,
  setup: () => ({}),
  step(_state, { tick }) {
    if (tick === 20) constants.tank.armour++; // armour
  },
});
