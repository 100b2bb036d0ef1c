// Shots and damage never cross the network: every machine works them out from the same orders.
import type { Context } from "lockstride";
import { destroy } from "./armies.ts";
import { constants } from "./constants.ts";
import { approach, distance } from "./geometry.ts";
import type { Grid } from "./grid.ts";
import type { Shapes, Shot, State, Unit } from "./state.ts";

const { kinds, shotSpeed } = constants;

/** Every unit fires by itself: at its quarry if that is in range, else at the nearest enemy. */
export function fight(state: State, grid: Grid, ctx: Context<Shapes>): void {
  for (const unit of state.units.values()) {
    const { range, reloadTicks, damage, spread } = kinds[unit.kind];
    if (unit.reloadTicks > 0 && --unit.reloadTicks > 0) continue;
    const quarry = unit.quarry === null ? undefined : state.units.get(unit.quarry);
    const target = quarry && distance(unit, quarry) <= range ? quarry : nearestEnemy(unit, range, grid);
    unit.aim = target?.id ?? null;
    if (!target) continue;
    unit.reloadTicks = reloadTicks;
    state.shots.push({
      id: state.nextId++,
      owner: unit.owner,
      x: unit.x,
      y: unit.y,
      target: target.id,
      damage: damage + ctx.random.int(-spread, spread),
      goal: { x: target.x, y: target.y },
    });
  }
}

export function flyShots(state: State, ctx: Context<Shapes>): void {
  const flying: Shot[] = [];
  for (const shot of state.shots) {
    const target = state.units.get(shot.target);
    if (target) Object.assign(shot.goal, { x: target.x, y: target.y });
    if (!approach(shot, shot.goal, shotSpeed)) flying.push(shot);
    else if (target) hit(state, shot, target, ctx);
  }
  state.shots = flying;
}

function hit(state: State, shot: Shot, target: Unit, ctx: Context<Shapes>): void {
  target.hp -= shot.damage;
  ctx.trace("hit", target.id, target.hp);
  ctx.emit({ type: "hit", x: shot.x, y: shot.y });
  if (target.hp > 0) return;
  destroy(state, target, ctx);
  const shooters = state.armies.get(shot.owner);
  if (shooters) shooters.kills++;
}

function nearestEnemy(unit: Unit, range: number, grid: Grid): Unit | undefined {
  let nearest: Unit | undefined;
  let limit = range;
  grid.around(unit, range, (other) => {
    if (other.owner === unit.owner) return;
    const gap = distance(unit, other);
    if (gap > limit) return;
    nearest = other;
    limit = gap;
  });
  return nearest;
}
