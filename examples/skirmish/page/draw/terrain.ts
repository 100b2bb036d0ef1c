import { RULES } from "../../rules/catalogue.ts";
import { CENTRE, type Circle, type Point } from "../../rules/geometry.ts";
import { FIELD_RADIUS } from "../../rules/placement.ts";
import type { Island } from "../../rules/state.ts";
import type { Camera } from "../camera.ts";
import { blot, paintGround, scatter } from "./ground.ts";
import { blank, type Canvas, circle, line, noise, type Pen, TURN } from "./pen.ts";
import { makeSprite, type Sprite, stamp } from "./sprites.ts";

export const SEA = "#12405c";
const GROUND_PIXELS = 2048;
export const SHORE = 260;
const CRYSTALS_A_FIELD = 22;

/** Tells one round's island from the next, and a snapshot's copy of it from neither. */
export const keyOf = (island: Island): string => JSON.stringify([island.radius, island.rocks]);

export class Terrain {
  readonly key: string;
  readonly reach: number;
  /** Soft shapes only, since it is stretched. Whatever has an edge is a sprite. */
  readonly ground = blank(GROUND_PIXELS);
  private readonly decor: (Point & { sprite: Sprite; scale: number })[] = [];
  private readonly crystal = makeSprite(16, paintCrystal);

  constructor(island: Island) {
    this.key = keyOf(island);
    this.reach = island.radius + SHORE;
    const scale = GROUND_PIXELS / 2 / this.reach;
    const random = noise(island.sites[0]!.x);
    this.ground.setTransform(scale, 0, 0, scale, GROUND_PIXELS / 2, GROUND_PIXELS / 2);
    paintGround(this.ground, island, random);

    const plants = [0, 1, 2, 3].map((kind) => makeSprite(14, (pen) => paintPlant(pen, kind, random)));
    for (let i = 0; i < (island.radius * island.radius) / 2600; i++) {
      this.decor.push({
        ...scatter(CENTRE, island.radius - 50, random),
        sprite: plants[i % 4]!,
        scale: 0.6 + random() / 2,
      });
    }
    const boulders = [0, 1, 2].map(() => makeSprite(100, (pen) => paintRock(pen, random)));
    for (const [i, { x, y, radius }] of island.rocks.entries()) {
      this.decor.push({ x, y, sprite: boulders[i % 3]!, scale: radius / 76 });
    }
  }

  scorch({ x, y, radius }: Circle): void {
    blot(this.ground, x, y, radius, "#14120e", 0.45);
  }

  draw(c: Canvas, camera: Camera, island: Island): void {
    c.drawImage(this.ground.canvas, -this.reach, -this.reach, 2 * this.reach, 2 * this.reach);
    for (const item of this.decor) {
      const isWorthIt = item.sprite.reach * camera.zoom > 6;
      if (isWorthIt && camera.sees(item, 130)) stamp(c, item.sprite, item.x, item.y, 0, item.scale);
    }
    for (const field of island.fields) {
      if (!camera.sees(field, 100)) continue;
      const left = Math.ceil((CRYSTALS_A_FIELD * field.ore) / RULES.fullField);
      for (let i = 0; i < left; i++) {
        // A sunflower's spiral, which thins from the outside as the field is mined.
        const reach = FIELD_RADIUS * Math.sqrt(i / CRYSTALS_A_FIELD);
        const size = 1.25 - i / 40 + (i % 3) / 8;
        stamp(c, this.crystal, field.x + Math.cos(i * 2.4) * reach, field.y + Math.sin(i * 2.4) * reach, 0, size);
      }
    }
  }
}

function paintPlant({ c }: Pen, kind: number, random: () => number): void {
  for (let i = 0; i < 7; i++) {
    const [x, y] = [random() * 14 - 7, random() * 10 - 4];
    if (kind > 0) line(c, x, y, x + random() * 4 - 2, y - 5, i % 2 ? "#35573a" : "#86a85c", 1.2);
    circle(c, x, kind === 0 ? y - i / 2 : y - 5, kind === 0 ? 5.5 - i / 3 : kind === 1 ? 1.1 : 0);
    c.fillStyle = kind === 0 ? (i < 4 ? "#2f5236" : "#477445") : "#efe6a8";
    c.fill();
  }
}

function paintRock(pen: Pen, random: () => number): void {
  const outline = (radius: number, x: number, y: number) =>
    Array.from({ length: 9 }, (_, i) => {
      const [angle, reach] = [((i + random() / 2) * TURN) / 9, radius * (0.9 + random() / 6)];
      return [x + Math.cos(angle) * reach, y + Math.sin(angle) * reach];
    }).flat();
  pen.shape(outline(78, 0, 0), "#565c5e");
  pen.shape(outline(64, -4, -10), "#757c7b");
  pen.shape(outline(40, -14, -22), "#939a95");
  pen.shape(outline(20, 36, 36), "#838a87");
  pen.shape(outline(18, -20, -32), "#b0b5ad");
}

function paintCrystal(pen: Pen): void {
  pen.shape([2, 6, 9, -5, 10, 2, 6, 7], "#2fbfae");
  pen.shape([-5, 4, -4, -7, 0, -14, 0, 7], "#a5ffec");
  pen.shape([5, 4, 4, -7, 0, -14, 0, 7], "#37d9bd");
}
