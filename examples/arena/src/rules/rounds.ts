// Entering the ring, falling out of it, and winning.
import { ahead, distance, MIDDLE } from "./geometry.ts";
import { announce, type Ctx, isInPlay, MAX_PLAYERS, RING_RADIUS, type Ship, type State } from "./state.ts";

export const RESPAWN_TICKS = 80;
export const BREAK_TICKS = 240;
const SHIELD_TICKS = 120;

export function addShip(state: State, seat: number, ctx: Ctx): void {
  const taken = [...state.ships.values()].map(({ colour }) => colour);
  let colour = 0;
  while (taken.includes(colour) && colour < MAX_PLAYERS - 1) colour++;
  const input = { x: 0, y: 0, fire: false, dash: false };
  const random = ctx.random.fork();
  state.ships.set(seat, { seat, colour, random, input, isAway: false, points: 0, shotsFired: 0, ...atStart(colour) });
}

export function stepRound(state: State, ctx: Ctx): void {
  for (const ship of state.ships.values()) {
    const { timers } = ship;
    if (timers.respawn === 1) spawn(ship, ctx);
    for (const name of Object.keys(timers) as (keyof Ship["timers"])[]) if (timers[name] > 0) timers[name]--;
    if (isInPlay(ship) && distance(ship, MIDDLE) > RING_RADIUS) fall(state, ship, ctx);
  }
  if (state.winner && ctx.tick >= state.winner.untilTick) nextRound(state, ctx);
}

function fall(state: State, ship: Ship, ctx: Ctx): void {
  ship.timers.respawn = RESPAWN_TICKS;
  announce(ctx, "out", ship, ship);
  const scorer = ship.pushedBy === null ? undefined : state.ships.get(ship.pushedBy);
  if (!scorer || state.winner || ++scorer.points < ctx.options.pointsToWin) return;
  state.winner = { seat: scorer.seat, untilTick: ctx.tick + BREAK_TICKS };
  announce(ctx, "won", scorer, scorer);
}

function nextRound(state: State, ctx: Ctx): void {
  state.round++;
  state.winner = state.star = null;
  state.shots = [];
  for (const ship of state.ships.values()) {
    ship.points = 0;
    spawn(ship, ctx);
  }
}

function spawn(ship: Ship, ctx: Ctx): void {
  Object.assign(ship, atStart(ship.colour));
  announce(ctx, "spawn", ship, ship);
}

/** Three eighths of a turn from one colour to the next keep even a few ships well apart. */
function atStart(colour: number) {
  const heading = (colour * 3 * Math.PI) / 4;
  const timers = { reload: 0, dash: 0, recharge: 0, stun: 0, shield: SHIELD_TICKS, star: 0, respawn: 0 };
  return { ...ahead(MIDDLE, heading, -300), vx: 0, vy: 0, heading, aim: heading, damage: 0, pushedBy: null, timers };
}
