import { constants } from "./constants.ts";
import { approach, distance, keepOnMap } from "./geometry.ts";
import type { Grid } from "./grid.ts";
import type { State } from "./state.ts";

const { kinds, unitRadius } = constants;
const CLEARANCE = 2 * unitRadius;
/** The share of an overlap that each of two units gives way in a tick. Below a half, crowds settle without trembling. */
const GIVE = 0.3;
/** The push is a little askew, so that a unit slides past one in its way and does not shove it along. */
const SKEW = 0.5;

export function march(state: State): void {
  for (const unit of state.units.values()) {
    const { speed, range } = kinds[unit.kind];
    const quarry = unit.quarry === null ? undefined : state.units.get(unit.quarry);
    if (!quarry) unit.quarry = null;
    else if (distance(unit, quarry) > range - CLEARANCE) approach(unit, quarry, speed);
    if (unit.goal && approach(unit, unit.goal, speed)) unit.goal = null;
  }
}

/** Pushes overlapping units apart. */
export function spreadOut(state: State, grid: Grid): void {
  for (const unit of state.units.values()) {
    grid.around(unit, CLEARANCE, (other) => {
      if (other.id <= unit.id) return;
      // Units on the very same spot have no direction between them.
      if (other.x === unit.x && other.y === unit.y) other.x += 1;
      const gap = distance(unit, other);
      if (gap >= CLEARANCE) return;
      const push = (GIVE * (CLEARANCE - gap)) / gap;
      const dx = (other.x - unit.x - SKEW * (other.y - unit.y)) * push;
      const dy = (other.y - unit.y + SKEW * (other.x - unit.x)) * push;
      unit.x -= dx;
      unit.y -= dy;
      other.x += dx;
      other.y += dy;
    });
  }
  for (const unit of state.units.values()) keepOnMap(unit);
}
