import { t } from "lockstride";
import type { Kind } from "./constants.ts";
import type { Point } from "./geometry.ts";

export interface Unit extends Point {
  readonly id: number;
  readonly owner: number;
  readonly kind: Kind;
  hp: number;
  reloadTicks: number;
  /** Where it was ordered to go. */
  goal: Point | null;
  /** Whom it was ordered to hunt. */
  quarry: number | null;
  /** Whom its turret follows. */
  aim: number | null;
}

export interface Shot extends Point {
  readonly id: number;
  readonly owner: number;
  readonly target: number;
  readonly damage: number;
  /** Where the target was last seen. */
  readonly goal: Point;
}

export interface Army {
  /** Seats only ever rise, so it is the base that gives a player a place and a colour. */
  readonly base: number;
  size: number;
  recruited: number;
  kills: number;
}

export interface State {
  nextId: number;
  /** By seat. */
  readonly armies: Map<number, Army>;
  readonly units: Map<number, Unit>;
  shots: Shot[];
}

export interface Blast extends Point {
  readonly type: "hit" | "destroyed";
}

export const shapes = { events: t.type<Blast>() };
export type Shapes = typeof shapes;
