import { defineGame, t } from "lockstride";

declare global {
  /** Lets a test make one machine's rules slow. */
  var duringStep: (() => void) | undefined;
}

export default defineGame({
  name: "tally",
  version: "1.0.0",
  options: {
    goal: t.int(1, 500).default(100),
    mapSize: t.enum(["small", "large"]),
    fogOfWar: t.bool(),
    timeLimit: t.optional(t.int(1, 5)),
    banner: t.bytes(8),
  },
  profile: { team: t.int(1, 4), motto: t.string(40) },
  checkStart: (_players, options) => options.goal !== 13 || "13 is unlucky.",
  setup: () => ({ total: 0, ticks: 0 }),
  step(state, ctx) {
    globalThis.duringStep?.();
    state.ticks++;
    if (state.total >= ctx.options.goal) ctx.end();
  },
  commands: (command) => ({
    add: command({
      args: { amount: t.int(1, 500) },
      run(state, { amount }) {
        state.total += amount;
      },
    }),
  }),
});
