import { defineGame, t } from "lockstride";

declare global {
  /** How often this thread has stepped. */
  var steps: number | undefined;
}

export default defineGame({
  name: "drift",
  version: "1",
  deterministicGlobals: true,
  input: { push: t.int(0, 1) },
  setup: () => ({ places: new Int32Array(4), noise: 0 }),
  step(state, { players }) {
    globalThis.steps = (globalThis.steps ?? 0) + 1;
    state.noise += Math.sin(Math.random());
    for (const { seat, input } of players) state.places[seat] += input.push;
  },
});
