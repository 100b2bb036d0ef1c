import { type CommandBuilder, t } from "lockstride";
import { constants } from "./constants.ts";
import { keepOnMap, type Point } from "./geometry.ts";
import type { Shapes, State, Unit } from "./state.ts";

const { width, height, maxUnits, unitRadius } = constants;
const FORMATION_GAP = 2.6 * unitRadius;

// By the time `run` sees this list, it holds only living units of the sender.
const units = t.list(t.owned(), maxUnits);

export const orders = (command: CommandBuilder<State, Shapes>) => ({
  move: command({
    args: { units, x: t.int(0, width), y: t.int(0, height) },
    run: (state, { units, x, y }) => formUp(halt(state, units), { x, y }),
  }),
  attack: command({
    args: { units, target: t.entity() },
    check: (state, { target }, ctx) => state.units.get(target)!.owner !== ctx.player.seat || "that is your own unit",
    run(state, { units, target }) {
      for (const unit of halt(state, units)) unit.quarry = target;
    },
  }),
  stop: command({ args: { units }, run: (state, { units }) => halt(state, units) }),
});

/** Cancels what the units were doing, and returns them. */
function halt(state: State, ids: readonly number[]): Unit[] {
  return ids.map((id) => Object.assign(state.units.get(id)!, { goal: null, quarry: null }));
}

/** Gives each unit a place in a square around `centre`, in the order in which they stand, so that few paths cross. */
function formUp(group: Unit[], centre: Point): void {
  const columns = Math.ceil(Math.sqrt(group.length));
  const rows = Math.ceil(group.length / columns);
  keepOnMap(centre, unitRadius + ((columns - 1) / 2) * FORMATION_GAP);
  group.sort((a, b) => a.y - b.y || a.id - b.id);
  for (let row = 0; row < rows; row++) {
    const rank = group.slice(row * columns, (row + 1) * columns).sort((a, b) => a.x - b.x || a.id - b.id);
    for (const [column, unit] of rank.entries()) {
      unit.goal = {
        x: centre.x + (column - (rank.length - 1) / 2) * FORMATION_GAP,
        y: centre.y + (row - (rows - 1) / 2) * FORMATION_GAP,
      };
    }
  }
}
