// Speeds and timings, and the bounds that every peer holds them to.

import type { Refusal } from "../../base/rules.ts";
import { MAX_TICK_RATE } from "../../game/rulebook.ts";

export const SPEEDS = { slowest: 0.25, slower: 0.5, slow: 0.75, normal: 1, fast: 1.5, faster: 2, fastest: 3 } as const;
/** "slowest", "slower", "slow", "normal", "fast", "faster" or "fastest": 0.25, 0.5, 0.75, 1, 1.5, 2 or 3 times the tick rate. */
export type Speed = keyof typeof SPEEDS;
export const SPEED_NAMES = Object.keys(SPEEDS) as Speed[];

/** What each latency margin multiplies the measured round trip by. */
export const MARGIN_FACTORS: readonly number[] = [1, 1.5, 2, 3];

export { MAX_TICK_RATE };
export const MAX_PERIOD = 10;
export const MAX_LOOK_AHEAD = 250;

export interface Timing {
  /** A ceiling on the rate that the game and the speed ask for. */
  readonly tickRate: number;
  readonly period: number;
  readonly lookAhead: number;
}

/** Ticks a second at a speed, before the timing's ceiling. */
export function rateAtSpeed(gameTickRate: number, speed: number): number {
  return Math.max(1, Math.min(MAX_TICK_RATE, gameTickRate * SPEEDS[SPEED_NAMES[speed]!]));
}

/** The least look-ahead that a full change may set. */
export function leastLookAhead(period: number): number {
  return Math.ceil(Math.max(4, 3 * period) / period) * period;
}

export function checkFullTiming({ tickRate, period, lookAhead }: Timing, batched: boolean): Refusal | undefined {
  if (!batched) return { rule: "T2", reason: "an unbatched match changes its look-ahead only" };
  const fits =
    isWithin(tickRate, 1, MAX_TICK_RATE) &&
    isWithin(period, 1, MAX_PERIOD) &&
    lookAhead % period === 0 &&
    isWithin(lookAhead, leastLookAhead(period), MAX_LOOK_AHEAD);
  return fits ? undefined : { rule: "T3", reason: "the timing is out of bounds" };
}

/** An unbatched match has a period of 1, so one bound serves both kinds. */
export function checkLookAhead(lookAhead: number, period: number): Refusal | undefined {
  const fits = lookAhead % period === 0 && isWithin(lookAhead, 2 * period, MAX_LOOK_AHEAD);
  return fits ? undefined : { rule: "T4", reason: "the look-ahead is out of bounds" };
}

function isWithin(value: number, min: number, max: number): boolean {
  return value >= min && value <= max;
}
