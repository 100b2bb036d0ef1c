import { defineGame, t } from "lockstride";

export default defineGame({
  name: "march",
  version: "1.0.0",
  setup: () => ({ units: new Map<number, { x: number; goal: number }>() }),
  onJoin: (state, { seat }, ctx) => state.units.set(seat, { x: ctx.random.int(0, 99), goal: 50 }),
  onLeave: (state, { seat }) => state.units.delete(seat),
  step(state) {
    for (const unit of state.units.values()) unit.x += Math.sign(unit.goal - unit.x);
  },
  commands: (command) => ({
    move: command({
      args: { to: t.int(0, 99) },
      run: (state, { to }, ctx) => (state.units.get(ctx.player.seat)!.goal = to),
    }),
  }),
  testBot: (_state, _seat, random) => (random.int(1, 20) === 1 ? ["move", { to: random.int(0, 99) }] : undefined),
});
