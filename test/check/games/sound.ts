// Everything here resembles a fault, and none is.
import { defineGame, math, t } from "lockstride";

const squares = new Map<number, number>();
const square = (n: number) => squares.get(n) ?? squares.set(n, n ** 2).get(n)!;
export const wobble = (time: number): number => time ** 0.5 + Math.sin(time);

export default defineGame({
  name: "sound",
  version: "1",
  setup: () => ({
    born: Date.now() + Math.random() ** 0.5 + Math.sin(1),
    units: new Map<number, { owner: number; x: number }>(),
    values: [] as unknown[],
  }),
  onJoin: (state, { seat }) => state.units.set(70_000 + seat, { owner: seat, x: 0 }),
  step(state, { tick }) {
    const level = tick % 20;
    const byX = [...state.units.values()].sort((a, b) => a.x - b.x).map(({ owner }) => owner);
    state.values = [2 ** 10, 2 ** -level, 3 ** level, 2 ** Math.floor(level / 3), 2n ** BigInt(64), square(level)];
    state.values.push(byX, "a ** b", new Date(tick).toISOString(), Math.sqrt(tick));
    for (const exact of Object.values(math)) state.values.push(exact(1 / tick, 0.3));
  },
  ownerOf: (state, id) => state.units.get(id)?.owner,
  commands: (command) => ({
    move: command({
      args: { unit: t.owned(), to: t.object({ x: t.float(), wide: t.int(-(2 ** 53) + 1, 2 ** 53 - 1) }) },
      run: (state, { unit, to }) => (state.units.get(unit)!.x = to.x),
    }),
    point: command({
      args: { at: t.list(t.entity(), 3), seat: t.player(), note: t.optional(t.string(5)), data: t.bytes(2) },
      run() {},
    }),
    never: command({ args: { how: t.enum(["a", 1]), loud: t.bool() }, check: () => "not now", run() {} }),
  }),
});
