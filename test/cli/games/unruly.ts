import { defineGame } from "lockstride";

/** Goes out of sync, since every process counts differently. */
export default defineGame({
  name: "unruly",
  version: "1",
  setup: () => ({ total: 0 }),
  step(state) {
    state.total += process.pid;
  },
});
