import { defineGame, t } from "lockstride";
import { makeUnits } from "../../test/support/units.ts";
import { type Hero, newHero, steer, TICK_RATE } from "./rules.ts";

const SIZE = 1000;

/** `onStep` hears of every run of `step`, and how long it took. */
export function arena(onStep?: (tick: number, ms: number) => void) {
  return defineGame({
    name: "arena",
    version: "1",
    tickRate: TICK_RATE,
    options: { objects: t.int(0, 10_000) },
    input: { x: t.int(-1, 1), y: t.int(-1, 1), change: t.int(0, 65_535) },
    setup: ({ options, random }) => ({ heroes: new Map<number, Hero>(), objects: makeUnits(options.objects, random) }),
    onJoin: (state, { seat }) => state.heroes.set(seat, newHero()),
    step({ heroes, objects }, { players, tick }) {
      const startedAt = performance.now();
      for (const { seat, input } of players) steer(heroes.get(seat)!, input);
      for (const object of objects) {
        object.x = (object.x + object.dx) % SIZE;
        object.y = (object.y + object.dy) % SIZE;
      }
      onStep?.(tick, performance.now() - startedAt);
    },
  });
}

export type Arena = ReturnType<typeof arena>;
