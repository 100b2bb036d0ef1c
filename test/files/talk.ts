import { defineGame, t } from "lockstride";

export default defineGame({
  name: "talk",
  version: "1",
  setup: () => ({}),
  commands: (command) => ({ say: command({ args: { text: t.string(99) }, run() {} }) }),
});
