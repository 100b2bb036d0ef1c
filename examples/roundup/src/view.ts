// What the worker tells the page after each tick. The state itself stays in the worker.
import { PENNED_TICKS } from "./rules/sheep.ts";
import type { Point, State } from "./rules/world.ts";

export interface View {
  readonly dogs: readonly (Point & { readonly seat: number; readonly score: number })[];
  /** One item for each sheep, always in the same order. Typed arrays reach the page without being copied. */
  readonly sheep: {
    readonly x: Float32Array;
    readonly z: Float32Array;
    /** From 1 down to 0, in the pen. */
    readonly size: Float32Array;
    /** A seat, or -1. */
    readonly herder: Int32Array;
  };
}

/** It must not change the state. */
export function view({ world }: State): View {
  const flock = world.entities.filter(({ sheep }) => sheep);
  return {
    dogs: world.entities.flatMap(({ dog, position }) => (dog ? { seat: dog.seat, score: dog.score, ...position } : [])),
    sheep: {
      x: Float32Array.from(flock, ({ position }) => position.x),
      z: Float32Array.from(flock, ({ position }) => position.z),
      size: Float32Array.from(flock, ({ penned }) => (penned ? penned.ticksLeft / PENNED_TICKS : 1)),
      herder: Int32Array.from(flock, ({ sheep }) => sheep?.herder ?? -1),
    },
  };
}
