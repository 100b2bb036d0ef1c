// What the game consists of. Lengths are in units from the middle of the ring, and times in ticks.
import { type Context, type Random, t, type ValuesOf } from "lockstride";

export const RING_RADIUS = 440;
export const SHIP_RADIUS = 25;
export const BUMPER_RADIUS = 32;
export const BUMPERS: readonly Point[] = [
  { x: 0, y: -190 },
  { x: 165, y: 95 },
  { x: -165, y: 95 },
];
export const MAX_PLAYERS = 8;

export const shapes = {
  options: { pointsToWin: t.int(1, 20).default(5) },
  input: { x: t.int(-1, 1), y: t.int(-1, 1), fire: t.bool(), dash: t.bool() },
  events: t.type<GameEvent>(),
};

export type Ctx = Context<typeof shapes>;
export type Input = ValuesOf<typeof shapes.input>;

export interface Point {
  x: number;
  y: number;
}

export interface Body extends Point {
  vx: number;
  vy: number;
}

/** A rollback may move an event a little. With its place under `x` and `y`, it is still known as the same one. */
export interface GameEvent extends Point {
  kind: "shot" | "hit" | "dash" | "parry" | "bump" | "star" | "out" | "spawn" | "won";
  colour: number;
}

export interface Ship extends Body {
  readonly seat: number;
  /** From 0 to 7. */
  readonly colour: number;
  /** Its own, so that a wrong guess about another player does not change what this ship draws. */
  readonly random: Random;
  input: Input;
  isAway: boolean;
  points: number;
  shotsFired: number;
  /** Angles. */
  heading: number;
  aim: number;
  /** The more it has, the further a hit throws it. */
  damage: number;
  /** The seat that scores if this ship falls. */
  pushedBy: number | null;
  /** The ticks that are left of each. */
  timers: Record<"reload" | "dash" | "recharge" | "stun" | "shield" | "star" | "respawn", number>;
}

export interface Shot extends Body {
  /** Counted for each ship, so that a rollback gives the shot the same id again, and it keeps its sprite. */
  readonly id: string;
  seat: number;
  colour: number;
}

export interface State {
  ships: Map<number, Ship>;
  shots: Shot[];
  star: Point | null;
  round: number;
  /** Between two rounds. */
  winner: { readonly seat: number; readonly untilTick: number } | null;
}

export function isInPlay(ship: Ship): boolean {
  return !ship.isAway && ship.timers.respawn === 0;
}

export function announce(ctx: Ctx, kind: GameEvent["kind"], { colour }: { colour: number }, { x, y }: Point): void {
  ctx.emit({ kind, colour, x, y });
}
