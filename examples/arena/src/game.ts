// The rules. Every machine runs them, so they may use nothing but the state, their arguments and ctx.
import { defineGame } from "lockstride";
import { decide } from "./rules/computer.ts";
import { addShip, stepRound } from "./rules/rounds.ts";
import { collideShips, fly } from "./rules/ships.ts";
import { moveShots, shoot } from "./rules/shots.ts";
import { stepStar } from "./rules/star.ts";
import { isInPlay, type State, shapes } from "./rules/state.ts";

/** A computer player reacts about as fast as a person. */
const THINK_EVERY = 12;

export default defineGame({
  name: "arena",
  version: "1.0.0",
  tickRate: 60,
  ...shapes,

  setup: (): State => ({ ships: new Map(), shots: [], star: null, round: 1, winner: null }),
  onJoin: (state, { seat }, ctx) => addShip(state, seat, ctx),
  onLeave: (state, { seat }) => state.ships.delete(seat),

  step(state, ctx) {
    for (const { seat, input, computer, connected } of ctx.players) {
      const ship = state.ships.get(seat)!;
      ship.isAway = !connected;
      if (!computer) ship.input = { ...input };
      else if ((ctx.tick + seat) % THINK_EVERY === 0) ship.input = decide(state, ship, ship.random);
      if (!isInPlay(ship)) continue;
      fly(ship, ctx);
      shoot(state, ship, ctx);
    }
    collideShips(state, ctx);
    moveShots(state, ctx);
    stepStar(state, ctx);
    stepRound(state, ctx);
  },

  // Plays for `npm run check` and `lockstride bot`.
  testBot(state, seat, random) {
    const ship = state.ships.get(seat);
    return ship && random.int(1, THINK_EVERY) === 1 ? { input: decide(state, ship, random) } : undefined;
  },
});
