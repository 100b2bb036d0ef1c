// Angles come from `math`, because `Math.sin` and its kin differ between browsers.
import { math } from "lockstride";
import type { Body, Point } from "./state.ts";

export const MIDDLE: Point = { x: 0, y: 0 };

export function distance(a: Point, b: Point): number {
  const x = a.x - b.x;
  const y = a.y - b.y;
  return Math.sqrt(x * x + y * y);
}

export function angleTo(from: Point, to: Point): number {
  return math.atan2(to.y - from.y, to.x - from.x);
}

export function ahead({ x, y }: Point, angle: number, length: number): Point {
  return { x: x + math.cos(angle) * length, y: y + math.sin(angle) * length };
}

export function push(body: Body, angle: number, speed: number): void {
  body.vx += math.cos(angle) * speed;
  body.vy += math.sin(angle) * speed;
}

export function launch(body: Body, angle: number, speed: number): void {
  body.vx = body.vy = 0;
  push(body, angle, speed);
}
