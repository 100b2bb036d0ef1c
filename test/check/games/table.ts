import { readFileSync } from "node:fs";
import { defineGame } from "lockstride";

const LENGTH = readFileSync(new URL("routes.ts", import.meta.url)).length;
const SINES = Array.from({ length: LENGTH }, (_, i) => Math.sin(i)); // y
export const FOR_DRAWING = Math.cos(1);
const { cbrt } = Math;

export default defineGame({
  name: "table",
  version: "1",
  setup: () => ({ y: 0, z: 0 }),
  step(state, { tick }) {
    if (tick === 9) state.y = SINES[tick]!;
    if (tick === 10) state.z = cbrt(tick); // z
  },
});
