import { defineGame, t } from "lockstride";

/** Sound for a late joiner, since it is made anew in each tick. */
let cache = { tick: -1, pull: 0 };

export default defineGame({
  name: "tick-cache",
  version: "1",
  input: { x: t.int(-100, 100) },
  setup: () => ({ sum: 0 }),
  step(state, { tick, players }) {
    if (cache.tick !== tick) cache = { tick, pull: players.reduce((sum, { input }) => sum + input.x, 0) };
    state.sum += cache.pull;
  },
  testBot: (_state, _seat, random) => ({ input: { x: random.int(-100, 100) } }),
});
