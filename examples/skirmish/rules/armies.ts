import type { Context, Player } from "lockstride";
import { constants } from "./constants.ts";
import { approach, basePosition, CENTRE } from "./geometry.ts";
import type { Army, Shapes, State, Unit } from "./state.ts";

const { baseCount, baseRadius, kinds, maxUnits, reinforceEveryTicks, roster, startingUnits } = constants;

export function raiseArmy(state: State, { seat }: Player<Shapes>, ctx: Context<Shapes>): void {
  const tenants = new Array<number>(baseCount).fill(0);
  for (const { base } of state.armies.values()) tenants[base]!++;
  const army = { base: tenants.indexOf(Math.min(...tenants)), size: 0, recruited: 0, kills: 0 };
  state.armies.set(seat, army);
  while (army.size < startingUnits) recruit(state, seat, army, ctx);
}

export function dismissArmy(state: State, { seat }: Player<Shapes>, ctx: Context<Shapes>): void {
  for (const unit of state.units.values()) if (unit.owner === seat) destroy(state, unit, ctx);
  state.armies.delete(seat);
}

export function reinforce(state: State, ctx: Context<Shapes>): void {
  if (ctx.tick % reinforceEveryTicks !== 0) return;
  for (const [seat, army] of state.armies) if (army.size < maxUnits) recruit(state, seat, army, ctx);
}

export function destroy(state: State, unit: Unit, ctx: Context<Shapes>): void {
  state.units.delete(unit.id);
  state.armies.get(unit.owner)!.size--;
  ctx.emit({ type: "destroyed", x: unit.x, y: unit.y });
}

function recruit(state: State, owner: number, army: Army, ctx: Context<Shapes>): void {
  const id = state.nextId++;
  const kind = roster[army.recruited++ % roster.length]!;
  const { x, y } = basePosition(army.base);
  const scatter = () => ctx.random.int(-baseRadius, baseRadius);
  const goal = { x: x + scatter(), y: y + scatter() };
  approach(goal, CENTRE, 3 * baseRadius);
  state.units.set(id, { id, owner, kind, x, y, hp: kinds[kind].hp, reloadTicks: 0, goal, quarry: null, aim: null });
  army.size++;
}
