import { defineGame, type StateOf, t } from "lockstride";

export const STEP_MS = 30;
export const UNITS = 10_000;

/** The step lasts `stepMs` on this machine. That changes nothing in the state, so the other tab can skip it. */
export function heavyGame(stepMs: number) {
  return defineGame({
    name: "heavy",
    version: "1",
    input: { wind: t.int(-1, 1) },
    setup: () => ({ positions: new Float32Array(2 * UNITS) }),
    step({ positions }, { players }) {
      const endsAt = performance.now() + stepMs;
      const wind = players.reduce((sum, { input }) => sum + input.wind, 0.25);
      for (let index = 0; index < positions.length; index++) positions[index]! += wind;
      while (performance.now() < endsAt);
    },
  });
}

export function view({ positions }: StateOf<ReturnType<typeof heavyGame>>): { positions: Float32Array } {
  return { positions: positions.slice() };
}
