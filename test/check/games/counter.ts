import { defineGame, t } from "lockstride";

let lastId = 0;

export default defineGame({
  name: "counter",
  version: "1",
  setup: () => ({ units: [] as { id: number; x: number }[] }),
  commands: (command) => ({
    build: command({
      args: { x: t.int(0, 9) },
      run(state, { x }) {
        state.units.push({ id: ++lastId, x }); // units
      },
    }),
  }),
});
