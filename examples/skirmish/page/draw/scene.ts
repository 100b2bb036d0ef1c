// Draws one frame. Like all of the page, it only reads the state.
import type { Point } from "../../rules/geometry.ts";
import type { Camera } from "../camera.ts";
import { byId } from "../dom.ts";
import type { Commander } from "../input/commander.ts";
import type { Source } from "../source.ts";
import { Effects } from "./effects.ts";
import { Figures } from "./figures.ts";
import { drawBuildings, drawUnits } from "./forces.ts";
import { drawAdvised, drawOrders, drawPointer } from "./marks.ts";
import { Minimap } from "./minimap.ts";
import { drawShots } from "./shots.ts";
import { keyOf, SEA, Terrain } from "./terrain.ts";

const MAX_PIXEL_RATIO = 2;

export class Scene {
  readonly canvas = byId<HTMLCanvasElement>("field");
  readonly minimap = new Minimap(byId("minimap"));
  readonly effects = new Effects();
  terrain: Terrain;
  /** The place that the coach speaks of. */
  advised: Point | undefined;
  private readonly c = this.canvas.getContext("2d", { alpha: false })!;
  private readonly figures: Figures;

  constructor(
    private readonly source: Source,
    private readonly camera: Camera,
  ) {
    this.figures = new Figures(camera);
    this.terrain = new Terrain(source.state.island);
    this.fit();
  }

  draw(commander: Commander): void {
    const { c, camera, source, figures } = this;
    const { state, tick, alpha } = source;
    if (keyOf(state.island) !== this.terrain.key) this.terrain = new Terrain(state.island);
    const scale = this.fit() * camera.zoom;
    c.resetTransform();
    c.fillStyle = SEA;
    c.fillRect(0, 0, c.canvas.width, c.canvas.height);
    c.setTransform(scale, 0, 0, scale, c.canvas.width / 2 - camera.x * scale, c.canvas.height / 2 - camera.y * scale);

    figures.update(source);
    const frame = { c, camera, state, time: tick + alpha, selection: commander.selection };
    this.terrain.draw(c, camera, state.island);
    drawBuildings(frame, source);
    drawOrders(frame, source, figures);
    drawUnits(frame, figures.byId.values());
    drawShots(frame, figures);
    this.effects.draw(c);
    if (this.advised) drawAdvised(c, this.advised, 1 / camera.zoom);
    drawPointer(frame, source, commander);
    this.minimap.draw(state, this.terrain, camera, this.effects, this.advised);
  }

  /** Follows the window's size, and returns the canvas's pixels for each CSS pixel. */
  private fit(): number {
    const { canvas, camera } = this;
    const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
    camera.width = canvas.clientWidth;
    camera.height = canvas.clientHeight;
    camera.islandRadius = this.source.state.island.radius;
    const [width, height] = [Math.round(camera.width * ratio), Math.round(camera.height * ratio)];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    return ratio;
  }
}
