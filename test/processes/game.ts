import { defineGame, t } from "lockstride";
import { makeUnits } from "../support/units.ts";

/** Keeps every command in its state. Its units move. */
export default defineGame({
  name: "ledger",
  version: "1",
  options: { units: t.int(1, 100_000).default(10) },
  setup: ({ options, random }) => ({
    notes: [] as { seat: number; n: number }[],
    units: makeUnits(options.units, random),
  }),
  step({ units }) {
    for (const unit of units) {
      unit.x += unit.dx;
      unit.y += unit.dy;
    }
  },
  commands: (command) => ({
    note: command({
      args: { n: t.int(0, 1_000_000) },
      run: (state, { n }, ctx) => state.notes.push({ seat: ctx.player.seat, n }),
    }),
  }),
});
