// The star repairs the ship that takes it, and triples its shots for a while.
import { distance } from "./geometry.ts";
import { announce, type Ctx, isInPlay, SHIP_RADIUS, type State } from "./state.ts";

const STAR_EVERY = 600;
const STAR_TICKS = 300;
const STAR_RADIUS = 18;

export function stepStar(state: State, ctx: Ctx): void {
  if (ctx.tick % STAR_EVERY === 0) state.star ??= { x: ctx.random.int(-70, 70), y: ctx.random.int(-70, 70) };
  for (const ship of state.ships.values()) {
    if (!state.star || !isInPlay(ship) || distance(ship, state.star) > SHIP_RADIUS + STAR_RADIUS) continue;
    announce(ctx, "star", ship, state.star);
    ship.damage = 0;
    ship.timers.star = STAR_TICKS;
    state.star = null;
  }
}
