// The entities and their components. Lengths are in metres from the middle of the meadow, and times in ticks.
import { type Context, math, t } from "lockstride";
import { type Query, World } from "miniplex";

export const MEADOW_RADIUS = 20;
export const PEN_RADIUS = 3.5;

export interface Point {
  x: number;
  z: number;
}

export interface Entity {
  position: Point;
  velocity: Point;
  dog?: { readonly seat: number; score: number; nextBarkTick: number };
  /** `herder` is the seat of the dog that scared it last. */
  sheep?: { herder: number | null };
  /** A sheep that has been counted, and soon comes back at the fence. */
  penned?: { ticksLeft: number };
}

/** A rollback may move an event a little. With its place under `x` and `z`, it is still known as the same one. */
export interface GameEvent extends Point {
  kind: "bark" | "penned";
  seat: number;
}

export const shapes = {
  options: { sheepToWin: t.int(1, 200).default(40) },
  input: { x: t.int(-1, 1), z: t.int(-1, 1), bark: t.bool() },
  events: t.type<GameEvent>(),
  result: t.type<{ winner: string }>(),
};

export type Ctx = Context<typeof shapes>;

export interface State {
  world: World<Entity>;
}

/** The entities are plain objects, so a world is saved as their list. */
export const classes = {
  World: {
    class: World,
    save: (world: World<Entity>): Entity[] => world.entities,
    load: (entities: Entity[]): World<Entity> => new World(entities),
  },
};

/** A query's own order depends on its history, which a player who joins lacks. The world's order is saved. */
export function inOrder<E>(query: Query<E>): E[] {
  query.connect();
  return query.world.entities.filter((entity) => query.has(entity));
}

export function length({ x, z }: Point): number {
  return Math.sqrt(x * x + z * z);
}

export function onCircle(radius: number, angle: number): Point {
  return { x: radius * math.cos(angle), z: radius * math.sin(angle) };
}

/** Adds this much speed in that direction. */
export function push({ velocity }: Entity, direction: Point, speed: number): void {
  const share = speed / (length(direction) || 1);
  velocity.x += direction.x * share;
  velocity.z += direction.z * share;
}
