// The rules. Every machine runs them, so they may use nothing but the state, their arguments and ctx.
import { defineGame } from "lockstride";
import { World } from "miniplex";
import { addDog, dogOf, runDogs } from "./rules/dogs.ts";
import { move } from "./rules/movement.ts";
import { flock, newSheep, pen } from "./rules/sheep.ts";
import { classes, type State, shapes } from "./rules/world.ts";

const SHEEP = 60;

export default defineGame({
  name: "roundup",
  version: "1.0.0",
  tickRate: 30,
  classes,
  ...shapes,

  setup: ({ random }): State => ({ world: new World(Array.from({ length: SHEEP }, () => newSheep(random))) }),
  onJoin: (state, { seat }) => addDog(state, seat),
  onLeave: (state, { seat }) => void state.world.remove(dogOf(state, seat)!),

  // The systems, in their order.
  step(state, ctx) {
    runDogs(state, ctx);
    flock(state, ctx);
    move(state);
    pen(state, ctx);
  },

  // Plays for `npm run check` and `lockstride bot`.
  testBot(_state, _seat, random) {
    if (random.int(1, 20) > 1) return undefined;
    return { input: { x: random.int(-1, 1), z: random.int(-1, 1), bark: random.int(1, 3) === 1 } };
  },
});
