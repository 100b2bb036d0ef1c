import { Graphics, Rectangle } from "pixi.js";
import { constants } from "../rules/constants.ts";
import { distance, keepOnMap, type Point } from "../rules/geometry.ts";
import type { Unit } from "../rules/state.ts";
import type { Skirmish } from "./match.ts";
import type { Stage } from "./stage.ts";

const CLICK_RADIUS = 1.6 * constants.unitRadius;
const MARKER_MS = 450;
const MOVE_COLOUR = 0x6ee7a0;
const ATTACK_COLOUR = 0xff5d52;

/** Turns the mouse and the keyboard into commands. The selection is this player's own business, and not in the state. */
export class Controls {
  readonly selection = new Set<number>();
  private readonly overlay: Graphics;
  private drag: { from: Point; to: Point } | undefined;
  /** Answers a click at once, while its command is still on the way. */
  private marker: { at: Point; colour: number; sinceMs: number } | undefined;

  constructor(
    private readonly stage: Stage,
    private readonly match: Skirmish,
  ) {
    const { canvas } = stage.app;
    this.overlay = stage.map.addChild(new Graphics());
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("pointerdown", (event) => {
      const at = this.locate(event);
      if (event.button === 2 || event.ctrlKey) this.order(at);
      else if (event.button === 0) this.drag = { from: at, to: at };
    });
    addEventListener("pointermove", (event) => {
      if (this.drag) this.drag.to = this.locate(event);
    });
    addEventListener("pointerup", (event) => {
      if (this.drag) this.select(this.unitsBetween(this.drag.from, this.drag.to), event.shiftKey);
      this.drag = undefined;
    });
    addEventListener("keydown", (event) => {
      if (!event.repeat && !event.ctrlKey && !event.metaKey) this.press(event.key.toLowerCase());
    });
    match.on("reset", () => this.selection.clear());
  }

  draw(): void {
    const { overlay, drag, marker } = this;
    overlay.clear();
    if (drag) {
      const { x, y, width, height } = boxBetween(drag.from, drag.to);
      overlay.rect(x, y, width, height).fill({ color: MOVE_COLOUR, alpha: 0.1 });
      overlay.stroke({ color: MOVE_COLOUR, width: 2 });
    }
    const left = marker ? 1 - (performance.now() - marker.sinceMs) / MARKER_MS : 0;
    if (marker && left > 0) {
      overlay.circle(marker.at.x, marker.at.y, 8 + 26 * left).stroke({ color: marker.colour, width: 3, alpha: left });
    }
  }

  private press(key: string): void {
    if (key === "a") this.select(this.ownUnits(), false);
    const units = this.orderable();
    if (key === "s" && units.length > 0) this.match.send("stop", { units });
  }

  private order(at: Point): void {
    const units = this.orderable();
    if (units.length === 0) return;
    const enemies = [...this.match.state.units.values()].filter((unit) => unit.owner !== this.match.seat);
    const [target] = unitsUnder(at, enemies);
    const { x, y } = keepOnMap(at);
    if (target) this.match.send("attack", { units, target: target.id });
    else this.match.send("move", { units, x: Math.round(x), y: Math.round(y) });
    this.marker = { at: target ?? at, colour: target ? ATTACK_COLOUR : MOVE_COLOUR, sinceMs: performance.now() };
  }

  /** The living part of the selection. Its ids rise, which is the cheapest order on the wire. */
  private orderable(): number[] {
    if (this.match.status === "closed") return [];
    return this.ownUnits()
      .map((unit) => unit.id)
      .filter((id) => this.selection.has(id));
  }

  private select(units: readonly Unit[], add: boolean): void {
    if (!add) this.selection.clear();
    for (const { id } of units) this.selection.add(id);
  }

  private unitsBetween(from: Point, to: Point): Unit[] {
    if (distance(from, to) < constants.unitRadius) return unitsUnder(to, this.ownUnits()).slice(0, 1);
    const box = boxBetween(from, to).pad(constants.unitRadius / 2);
    return this.ownUnits().filter(({ x, y }) => box.contains(x, y));
  }

  private ownUnits(): Unit[] {
    return [...this.match.state.units.values()].filter((unit) => unit.owner === this.match.seat);
  }

  private locate({ clientX, clientY }: PointerEvent): Point {
    const { left, top } = this.stage.app.canvas.getBoundingClientRect();
    return this.stage.map.toLocal({ x: clientX - left, y: clientY - top });
  }
}

/** The nearest first. */
function unitsUnder(at: Point, units: readonly Unit[]): Unit[] {
  return units.filter((unit) => distance(unit, at) <= CLICK_RADIUS).sort((a, b) => distance(a, at) - distance(b, at));
}

function boxBetween(a: Point, b: Point): Rectangle {
  return new Rectangle(Math.min(a.x, b.x), Math.min(a.y, b.y), Math.abs(a.x - b.x), Math.abs(a.y - b.y));
}
