// Arithmetic and Math.sqrt give the same bits on every engine. Math.hypot and Math.sin do not: `math` has those.
import { math } from "lockstride";
import { constants } from "./constants.ts";

export interface Point {
  x: number;
  y: number;
}

const { width, height, unitRadius, baseCount, baseRadius } = constants;
/** Places on the ring, ordered so that each new player is far from those before. */
const BASE_ORDER = [8, 0, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15];

export const CENTRE: Readonly<Point> = { x: width / 2, y: height / 2 };

export function basePosition(base: number): Point {
  const angle = (2 * Math.PI * BASE_ORDER[base]!) / baseCount;
  const margin = 2 * baseRadius;
  return { x: CENTRE.x + (CENTRE.x - margin) * math.cos(angle), y: CENTRE.y + (CENTRE.y - margin) * math.sin(angle) };
}

export function distance(a: Point, b: Point): number {
  const dx = a.x - b.x;
  const dy = a.y - b.y;
  return Math.sqrt(dx * dx + dy * dy);
}

/** Moves `point` by at most `length`, and returns whether it has arrived. */
export function approach(point: Point, goal: Point, length: number): boolean {
  const left = distance(point, goal);
  const share = left <= length ? 1 : length / left;
  point.x += (goal.x - point.x) * share;
  point.y += (goal.y - point.y) * share;
  return left <= length;
}

export function keepOnMap(point: Point, margin: number = unitRadius): Point {
  point.x = Math.min(Math.max(point.x, margin), width - margin);
  point.y = Math.min(Math.max(point.y, margin), height - margin);
  return point;
}
