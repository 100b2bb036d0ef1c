import { defineGame, math, t } from "lockstride";

export default defineGame({
  name: "counter",
  version: "1",
  setup: () => ({ total: 0, wave: 0 }),
  step(state) {
    state.wave = math.cos(state.wave + state.total);
  },
  commands: (command) => ({
    add: command({ args: { amount: t.int(1, 9) }, run: (state, { amount }) => (state.total += amount) }),
  }),
});
