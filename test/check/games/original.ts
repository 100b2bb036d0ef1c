import { defineGame } from "lockstride";

const Direction = { east: { dx: 1 }, west: { dx: -1 } };

export default defineGame({
  name: "original",
  version: "1",
  constants: Direction,
  setup: () => ({ facing: Direction.east, x: 0 }),
  step(state) {
    state.x += state.facing === Direction.east ? 1 : -1; // x
  },
});
