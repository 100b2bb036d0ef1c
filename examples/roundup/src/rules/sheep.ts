// The sheep keep together, and each one that enters the pen counts for the dog that scared it last.
import type { Random } from "lockstride";
import { dogOf } from "./dogs.ts";
import {
  type Ctx,
  type Entity,
  inOrder,
  length,
  MEADOW_RADIUS,
  onCircle,
  PEN_RADIUS,
  push,
  type State,
} from "./world.ts";

export const PENNED_TICKS = 30;
const SIGHT = 4;
const PERSONAL_SPACE = 1.4;
/** They shy from the fence, so that a dog can get behind them. */
const GRAZING_RADIUS = MEADOW_RADIUS - 4;

export function newSheep(random: Random, nearest = PEN_RADIUS + 4): Entity {
  const position = onCircle(nearest + (GRAZING_RADIUS - nearest) * random.float(), 2 * Math.PI * random.float());
  return { position, velocity: { x: 0, z: 0 }, sheep: { herder: null } };
}

export function flock({ world }: State, ctx: Ctx): void {
  const free = inOrder(world.with("sheep").without("penned"));
  for (const entity of free) {
    const { position } = entity;
    const toOthers = { x: 0, z: 0 };
    for (const other of free) {
      const toOther = { x: other.position.x - position.x, z: other.position.z - position.z };
      const distance = length(toOther);
      if (distance > SIGHT) continue;
      if (distance < PERSONAL_SPACE) push(entity, toOther, 0.06 * (distance - PERSONAL_SPACE));
      toOthers.x += toOther.x;
      toOthers.z += toOther.z;
    }
    push(entity, toOthers, 0.002);
    // Each strolls its own way, which turns slowly. With no random numbers drawn, a rollback seldom changes it.
    push(entity, onCircle(1, ctx.tick / 90 + world.entities.indexOf(entity) * 2.4), 0.003);
    if (length(position) > GRAZING_RADIUS) push(entity, position, -0.012 * (length(position) - GRAZING_RADIUS));
    if (length(position) < PEN_RADIUS + 2) push(entity, position, 0.005);
  }
}

export function pen(state: State, ctx: Ctx): void {
  const { world } = state;
  for (const entity of inOrder(world.with("sheep", "penned"))) {
    push(entity, entity.position, -0.02);
    if (--entity.penned.ticksLeft > 0) continue;
    Object.assign(entity, newSheep(ctx.random, GRAZING_RADIUS));
    world.removeComponent(entity, "penned");
  }
  for (const entity of inOrder(world.with("sheep").without("penned"))) {
    const dog = length(entity.position) < PEN_RADIUS && dogOf(state, entity.sheep.herder)?.dog;
    if (!dog) continue;
    world.addComponent(entity, "penned", { ticksLeft: PENNED_TICKS });
    ctx.emit({ kind: "penned", seat: dog.seat, ...entity.position });
    if (++dog.score < ctx.options.sheepToWin) continue;
    ctx.end({ winner: ctx.players.find(({ seat }) => seat === dog.seat)!.name });
    return;
  }
}
