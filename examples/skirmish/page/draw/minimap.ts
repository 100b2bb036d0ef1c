import { BUILDINGS } from "../../rules/catalogue.ts";
import type { Point } from "../../rules/geometry.ts";
import type { State } from "../../rules/state.ts";
import type { Camera } from "../camera.ts";
import type { Effects } from "./effects.ts";
import { drawAdvised } from "./marks.ts";
import { blank, type Canvas, circle, colourOf, INK, ring } from "./pen.ts";
import { SEA, type Terrain } from "./terrain.ts";

const PIXELS = 320;
const REDRAW_MS = 250;

export class Minimap {
  private readonly c: Canvas;
  /** The island and the forces, which are drawn less often than the camera's frame. */
  private readonly still = blank(PIXELS);
  private drawnAt = Number.NEGATIVE_INFINITY;
  private reach = 1;

  constructor(readonly canvas: HTMLCanvasElement) {
    this.c = Object.assign(canvas, { width: PIXELS, height: PIXELS }).getContext("2d")!;
  }

  /** Map units for each CSS pixel. */
  get scale(): number {
    return (2 * this.reach) / this.canvas.clientWidth;
  }

  toMap({ offsetX, offsetY }: MouseEvent): Point {
    return { x: offsetX * this.scale - this.reach, y: offsetY * this.scale - this.reach };
  }

  draw(state: State, terrain: Terrain, camera: Camera, effects: Effects, advised?: Point): void {
    const { c } = this;
    const now = performance.now();
    this.reach = terrain.reach;
    const pixel = (2 * this.reach) / PIXELS;
    for (const each of [c, this.still]) each.setTransform(1 / pixel, 0, 0, 1 / pixel, PIXELS / 2, PIXELS / 2);
    if (now > this.drawnAt + REDRAW_MS) {
      this.drawnAt = now;
      this.drawStill(state, terrain, pixel);
    }
    c.drawImage(this.still.canvas, -this.reach, -this.reach, 2 * this.reach, 2 * this.reach);
    for (const { x, y, colour, until } of effects.pings) {
      if (until > now) ring(c, x, y, (4 + ((until - now) % 800) / 30) * pixel, colour, 3 * pixel);
    }
    if (advised) drawAdvised(c, advised, pixel);
    const corner = camera.toMap({ x: 0, y: 0 });
    Object.assign(c, { strokeStyle: "#fff", lineWidth: 1.5 * pixel });
    c.strokeRect(corner.x, corner.y, camera.width / camera.zoom, camera.height / camera.zoom);
  }

  private drawStill(state: State, { ground, reach }: Terrain, pixel: number): void {
    const c = this.still;
    const square = ({ x, y }: Point, size: number, colour: string) => {
      c.fillStyle = colour;
      c.fillRect(x - size / 2, y - size / 2, size, size);
    };
    square({ x: 0, y: 0 }, 2 * reach, SEA);
    c.drawImage(ground.canvas, -reach, -reach, 2 * reach, 2 * reach);
    for (const spot of [...state.island.rocks, ...state.island.fields]) {
      circle(c, spot.x, spot.y, "radius" in spot ? spot.radius : 20 + Math.sqrt(spot.ore) / 2.5);
      c.fillStyle = "radius" in spot ? "#4a5153" : "#4be8c6";
      c.fill();
    }
    for (const building of state.buildings.values()) {
      const size = Math.max(2 * BUILDINGS[building.kind].radius, 6 * pixel);
      square(building, size + 2 * pixel, INK);
      square(building, size, colourOf(building.colour));
    }
    // Of a horde, every third unit gives the same picture.
    const [dot, every] = state.units.size > 2000 ? [2 * pixel, 3] : [3.5 * pixel, 1];
    for (const { colour } of state.armies.values()) {
      c.fillStyle = colourOf(colour);
      for (const unit of state.units.values()) {
        if (unit.colour === colour && unit.id % every === 0) c.fillRect(unit.x - dot / 2, unit.y - dot / 2, dot, dot);
      }
    }
  }
}
