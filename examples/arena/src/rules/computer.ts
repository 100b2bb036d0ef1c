// A computer player holds the same keys as a person. It runs inside the rules, so it is predicted without any guess.
import type { Random } from "lockstride";
import { ahead, angleTo, distance, MIDDLE } from "./geometry.ts";
import { nearestRival } from "./ships.ts";
import { type Input, RING_RADIUS, type Ship, type State } from "./state.ts";

/** It changes nothing, so `testBot` can use it too. */
export function decide(state: State, ship: Ship, random: Random): Input {
  const rival = nearestRival(state, ship);
  const room = RING_RADIUS - distance({ x: ship.x + 14 * ship.vx, y: ship.y + 14 * ship.vy }, MIDDLE);
  const fire = rival !== undefined && random.int(1, 5) <= 2;

  if (room < 140) return { ...keysFor(angleTo(ship, MIDDLE)), fire: false, dash: room < 0 && random.int(1, 3) === 1 };
  if (state.star && distance(ship, state.star) < 220)
    return { ...keysFor(angleTo(ship, state.star)), fire, dash: false };
  if (!rival) return { x: 0, y: 0, fire, dash: false };

  const isClose = distance(ship, rival) < 140;
  const dash = isClose && room > 180 && random.int(1, 4) === 1;
  // It circles its rival, and closes in from afar.
  const swerve = dash ? 0 : (isClose ? 1.8 : 0.9) * (ship.seat % 2 === 0 ? 1 : -1) + random.float() - 0.5;
  return { ...keysFor(angleTo(ship, rival) + swerve), fire, dash };
}

function keysFor(angle: number): Pick<Input, "x" | "y"> {
  const { x, y } = ahead(MIDDLE, angle, 1.3);
  return { x: Math.round(x), y: Math.round(y) };
}
