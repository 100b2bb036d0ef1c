import { defineGame, t } from "lockstride";

export default defineGame({
  name: "counter",
  version: "1",
  setup: () => ({ total: 0 }),
  commands: (command) => ({
    add: command({
      args: { amount: t.int(1, 9) },
      run(state, { amount }) {
        state.total += amount;
      },
    }),
  }),
  testBot: (_state, _seat, random) => ["add", { amount: random.int(1, 9) }],
});
