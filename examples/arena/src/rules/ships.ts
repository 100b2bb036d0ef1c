// How ships fly, and what happens when they run into something.
import { ahead, angleTo, distance, launch, MIDDLE, push } from "./geometry.ts";
import { announce, BUMPER_RADIUS, BUMPERS, type Ctx, isInPlay, SHIP_RADIUS, type Ship, type State } from "./state.ts";

export const RECHARGE_TICKS = 80;
const THRUST = 0.8;
const DASH_SPEED = 15;
const DASH_TICKS = 10;
const BOUNCE_SPEED = 9;

export function fly(ship: Ship, ctx: Ctx): void {
  const { input, timers } = ship;
  const isSteering = input.x !== 0 || input.y !== 0;
  if (isSteering && timers.dash === 0) {
    ship.heading = angleTo(MIDDLE, input);
    push(ship, ship.heading, THRUST * (timers.stun > 0 ? 0.25 : input.fire ? 0.65 : 1));
  }
  if (input.dash && timers.recharge === 0) {
    timers.dash = DASH_TICKS;
    timers.recharge = RECHARGE_TICKS;
    timers.stun = 0;
    launch(ship, ship.heading, DASH_SPEED);
    announce(ctx, "dash", ship, ship);
  }
  ship.x += ship.vx;
  ship.y += ship.vy;

  const isResting = !isSteering && Math.abs(ship.vx) + Math.abs(ship.vy) < 0.2;
  const glide = isResting ? 0 : timers.dash > 0 || timers.stun > 0 ? 0.96 : 0.88;
  ship.vx *= glide;
  ship.vy *= glide;

  for (const bumper of BUMPERS) {
    if (distance(ship, bumper) >= BUMPER_RADIUS + SHIP_RADIUS) continue;
    const angle = angleTo(bumper, ship);
    Object.assign(ship, ahead(bumper, angle, BUMPER_RADIUS + SHIP_RADIUS));
    launch(ship, angle, BOUNCE_SPEED);
    announce(ctx, "bump", ship, bumper);
  }
}

export function collideShips(state: State, ctx: Ctx): void {
  const ships = [...state.ships.values()].filter(isInPlay);
  for (const ship of ships) {
    for (const other of ships) {
      const overlap = 2 * SHIP_RADIUS - distance(ship, other);
      if (ship === other || overlap <= 0) continue;
      // Two ships on the very same spot part in opposite directions.
      const angle = overlap === 2 * SHIP_RADIUS && ship.seat > other.seat ? Math.PI : angleTo(ship, other);
      push(other, angle, overlap / 4);
      if (ship.timers.dash === 0) continue;
      ship.timers.dash = 0;
      launch(ship, angle, 0);
      hit(other, ship.seat, angle, 2, ctx);
    }
  }
}

export function hit(ship: Ship, bySeat: number, angle: number, strength: number, ctx: Ctx): void {
  if (ship.timers.shield > 0) return;
  ship.damage = Math.min(200, ship.damage + 10 * strength);
  ship.pushedBy = bySeat;
  ship.timers.stun = 14;
  push(ship, angle, strength * (3 + ship.damage / 16));
  announce(ctx, "hit", ship, ship);
}

export function nearestRival(state: State, ship: Ship): Ship | undefined {
  let nearest: Ship | undefined;
  for (const other of state.ships.values()) {
    if (other === ship || !isInPlay(other)) continue;
    if (!nearest || distance(ship, other) < distance(ship, nearest)) nearest = other;
  }
  return nearest;
}
