// immer, or any reducer. Lockstride ignores what a rule returns, so the state has a field for the reducer's value.

import { produce } from "immer";
import { defineGame, t } from "lockstride";

// The game: sparks drift with the players' wind until they burn out.

interface Sky {
  readonly sparks: readonly { readonly x: number; readonly fuse: number }[];
}

type Action = { type: "spawn"; fuse: number } | { type: "tick"; wind: number };

const reduce = (sky: Sky, action: Action): Sky =>
  produce(sky, (draft) => {
    if (action.type === "spawn") {
      draft.sparks.push({ x: 0, fuse: action.fuse });
    } else {
      for (const spark of draft.sparks) spark.x += action.wind + 1 / spark.fuse--;
      draft.sparks = draft.sparks.filter(({ fuse }) => fuse > 0);
    }
  });

// The glue

function dispatch(state: { sky: Sky }, action: Action): void {
  state.sky = reduce(state.sky, action);
}

export default defineGame({
  name: "immer-sparks",
  version: "1.0.0",
  input: { wind: t.int(-1, 1) },
  setup: (): { sky: Sky } => ({ sky: { sparks: [] } }),
  step(state, { players }) {
    dispatch(state, { type: "tick", wind: players.reduce((sum, { input }) => sum + input.wind, 0) });
  },
  commands: (command) => ({
    spawn: command({ run: (state, _, { random }) => dispatch(state, { type: "spawn", fuse: random.int(10, 60) }) }),
  }),
});
