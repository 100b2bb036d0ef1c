import { defineGame, t } from "lockstride";

/** Keeps every command in its state. Its units move, and have twelve numbers, four of which hardly compress. */
export default defineGame({
  name: "ledger",
  version: "1",
  options: { units: t.int(1, 10_000).default(10) },
  setup: ({ options, random }) => ({
    notes: [] as { seat: number; n: number }[],
    units: Array.from({ length: options.units }, (_, id) => ({
      id,
      owner: id % 8,
      hp: 100,
      kind: random.int(0, 20),
      x: random.float() * 1000,
      y: random.float() * 1000,
      dx: random.float(),
      dy: random.float(),
      goalX: random.int(0, 1000),
      goalY: random.int(0, 1000),
      target: random.int(0, 9999),
      reload: random.int(0, 30),
    })),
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
