import { randomInt } from "node:crypto";
import { defineGame } from "lockstride";

const collator = new Intl.Collator();

export default defineGame({
  name: "outside",
  version: "1",
  setup: () => ({ roll: 0, id: "", byte: 0, secret: 0, now: 0, date: 0, timer: 0, label: "", order: 0, names: [""] }),
  step(state, { tick }) {
    if (tick === 3) state.roll = Math.random(); // roll
    if (tick === 4) state.id = crypto.randomUUID(); // id
    if (tick === 5) state.byte = crypto.getRandomValues(new Uint32Array(1))[0]!; // byte
    if (tick === 6) state.secret = randomInt(2 ** 40); // secret
    if (tick === 7) state.now = Math.floor(Date.now() / 60_000); // now
    if (tick === 8) state.date = new Date().getUTCHours(); // date
    if (tick === 9) state.timer = performance.now(); // timer
    if (tick === 10) state.label = (1234.5).toLocaleString(); // label
    if (tick === 11) state.order = "a".localeCompare("B"); // order
    if (tick === 12) state.names = ["z", "ä"].sort(collator.compare); // names
  },
});
