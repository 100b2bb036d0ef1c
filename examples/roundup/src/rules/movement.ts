import { length, MEADOW_RADIUS, type State } from "./world.ts";

/** The share of its speed that an animal keeps from one tick to the next. */
const MOMENTUM = 0.8;

export function move({ world }: State): void {
  for (const { position, velocity } of world.entities) {
    position.x += velocity.x;
    position.z += velocity.z;
    velocity.x *= MOMENTUM;
    velocity.z *= MOMENTUM;
    const insideFence = Math.min(1, (MEADOW_RADIUS - 0.7) / length(position));
    position.x *= insideFence;
    position.z *= insideFence;
  }
}
