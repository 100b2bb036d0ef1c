// The gun aims by itself, so keys and a thumb are equally good. The skill is in where to be.
import { ahead, angleTo, distance, launch, MIDDLE, push } from "./geometry.ts";
import { hit, nearestRival } from "./ships.ts";
import {
  announce,
  BUMPER_RADIUS,
  BUMPERS,
  type Ctx,
  isInPlay,
  RING_RADIUS,
  SHIP_RADIUS,
  type Ship,
  type Shot,
  type State,
} from "./state.ts";

const SHOT_SPEED = 12;
const SHOT_RADIUS = 7;
const RELOAD_TICKS = 15;
const RECOIL = 0.4;
const SCATTER = 0.12;

export function shoot(state: State, ship: Ship, ctx: Ctx): void {
  const rival = nearestRival(state, ship);
  ship.aim = rival ? angleTo(ship, rival) : ship.heading;
  if (!ship.input.fire || ship.timers.reload > 0 || state.winner) return;

  const { seat, colour, aim } = ship;
  const muzzle = ahead(ship, aim, SHIP_RADIUS + SHOT_RADIUS);
  for (const fan of ship.timers.star > 0 ? [-0.22, 0, 0.22] : [0]) {
    const shot = { id: `${seat}:${ship.shotsFired++}`, seat, colour, ...muzzle, vx: 0, vy: 0 };
    launch(shot, aim + fan + (ship.random.float() - 0.5) * SCATTER, SHOT_SPEED);
    state.shots.push(shot);
  }
  ship.timers.reload = RELOAD_TICKS;
  push(ship, aim, -RECOIL);
  announce(ctx, "shot", ship, muzzle);
}

export function moveShots(state: State, ctx: Ctx): void {
  state.shots = state.shots.filter((shot) => moveShot(state, shot, ctx));
}

/** Returns whether it flies on. */
function moveShot(state: State, shot: Shot, ctx: Ctx): boolean {
  shot.x += shot.vx;
  shot.y += shot.vy;
  for (const bumper of BUMPERS) {
    if (distance(shot, bumper) < BUMPER_RADIUS) launch(shot, angleTo(bumper, shot), SHOT_SPEED);
  }
  for (const ship of state.ships.values()) {
    if (ship.seat === shot.seat || !isInPlay(ship) || distance(ship, shot) > SHIP_RADIUS + SHOT_RADIUS) continue;
    if (ship.timers.dash === 0) {
      hit(ship, shot.seat, angleTo(MIDDLE, { x: shot.vx, y: shot.vy }), 1, ctx);
      return false;
    }
    Object.assign(shot, { seat: ship.seat, colour: ship.colour, vx: -shot.vx, vy: -shot.vy });
    announce(ctx, "parry", ship, shot);
  }
  return distance(shot, MIDDLE) < 1.4 * RING_RADIUS;
}
