import { defineGame } from "../../src/index.ts";

export const LOOPBACK = "127.0.0.1";

export const game = defineGame({
  name: "flooded",
  version: "1.0.0",
  setup: () => ({ luck: 0, pokes: 0 }),
  step(state, ctx) {
    state.luck = ctx.random.int(0, 1000);
  },
  commands: (command) => ({ poke: command({ run: (state) => void state.pokes++ }) }),
});
