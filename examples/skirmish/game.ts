import { defineGame } from "lockstride";
import { dismissArmy, raiseArmy, reinforce } from "./rules/armies.ts";
import { testBot } from "./rules/bot.ts";
import { fight, flyShots } from "./rules/combat.ts";
import { constants } from "./rules/constants.ts";
import { Grid } from "./rules/grid.ts";
import { march, spreadOut } from "./rules/movement.ts";
import { orders } from "./rules/orders.ts";
import { type State, shapes } from "./rules/state.ts";

export default defineGame({
  name: "skirmish",
  version: "0.1.0",
  ...shapes,
  constants,
  setup: (): State => ({ nextId: 0, armies: new Map(), units: new Map(), shots: [] }),
  onJoin: raiseArmy,
  onLeave: dismissArmy,
  step(state, ctx) {
    reinforce(state, ctx);
    march(state);
    // Built anew each tick. A grid kept between ticks would be state that a late joiner does not get.
    const grid = new Grid(state.units.values());
    spreadOut(state, grid);
    fight(state, grid, ctx);
    flyShots(state, ctx);
  },
  ownerOf: (state, id) => state.units.get(id)?.owner,
  commands: orders,
  testBot,
});
