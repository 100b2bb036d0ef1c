// What the page remembers about a unit and the rules do not: where it was a tick ago, and which way it faces.
import { UNITS } from "../../rules/catalogue.ts";
import type { Point } from "../../rules/geometry.ts";
import { NONE, type State, type Unit } from "../../rules/state.ts";
import { find } from "../../rules/things.ts";
import type { Camera } from "../camera.ts";
import type { Source } from "../source.ts";
import { TURN } from "./pen.ts";

/** `x` and `y` are where it is drawn in this frame. */
export interface Figure extends Point {
  /** Looked up anew for each frame. */
  unit: Unit;
  isUnconfirmed: boolean;
  fromX: number;
  fromY: number;
  toX: number;
  toY: number;
  heading: number;
  aim: number;
}

/** After a longer gap, as in a seek, units jump rather than glide. */
const MAX_GLIDE_TICKS = 10;
/** From further away, nobody can tell which way a unit faces. */
const MIN_TURNING_ZOOM = 0.25;

export class Figures {
  readonly byId = new Map<number, Figure>();
  private tick = -1;

  constructor(private readonly camera: Camera) {}

  update(source: Source): void {
    const { state, tick, alpha } = source;
    const ticks = tick - this.tick;
    this.tick = tick;
    if (ticks < 0 || ticks > MAX_GLIDE_TICKS) this.byId.clear();
    // Also between two ticks, when an order or a repair may change the state.
    for (const unit of state.units.values()) {
      const { id, x, y } = unit;
      let figure = this.byId.get(id);
      // The id of an unconfirmed unit may be another's by now.
      if (!figure || figure.isUnconfirmed) {
        const heading = Math.atan2(-y, -x);
        const isUnconfirmed = source.isUnconfirmed(id);
        figure = { unit, isUnconfirmed, x, y, fromX: x, fromY: y, toX: x, toY: y, heading, aim: heading };
        this.byId.set(id, figure);
      }
      figure.unit = unit;
      if (ticks !== 0 || x !== figure.toX || y !== figure.toY) this.follow(figure, state, ticks);
      figure.x = figure.fromX + (x - figure.fromX) * alpha;
      figure.y = figure.fromY + (y - figure.fromY) * alpha;
    }
    if (this.byId.size === state.units.size) return;
    for (const id of this.byId.keys()) if (!state.units.has(id)) this.byId.delete(id);
  }

  private follow(figure: Figure, state: State, ticks: number): void {
    const { unit } = figure;
    const { x, y } = unit;
    const stepX = x - figure.toX;
    const stepY = y - figure.toY;
    // Only the last tick's share of the way is left to glide.
    figure.fromX = x - stepX / Math.max(1, ticks);
    figure.fromY = y - stepY / Math.max(1, ticks);
    figure.toX = x;
    figure.toY = y;
    if (this.camera.zoom < MIN_TURNING_ZOOM || !this.camera.sees(unit, 200)) return;
    const isMoving = Math.abs(stepX) + Math.abs(stepY) > UNITS[unit.kind].speed * 0.6;
    if (isMoving) figure.heading = turn(figure.heading, Math.atan2(stepY, stepX));
    const target = unit.target === NONE ? undefined : find(state, unit.target);
    figure.aim = turn(figure.aim, target ? Math.atan2(target.y - y, target.x - x) : figure.heading);
  }
}

function turn(from: number, to: number): number {
  const difference = to - from;
  return from + (difference - TURN * Math.round(difference / TURN)) * 0.4;
}
