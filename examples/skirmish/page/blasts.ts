import { Container, Sprite, type Texture } from "pixi.js";
import type { Blast } from "../rules/state.ts";

/** A hidden tab gets events but draws no frames, in which sparks would burn out. */
const MAX_SPARKS = 400;
const DEBRIS_PER_WRECK = 8;

interface Spark {
  readonly sprite: Sprite;
  readonly direction: number;
  readonly pixelsPerMs: number;
  readonly lifeMs: number;
}

/** Flashes and flying debris. They differ from machine to machine, and nothing depends on them. */
export class Blasts extends Container {
  private readonly sparks = new Set<Spark>();

  constructor(private readonly glow: Texture) {
    super();
  }

  add(blast: Blast): void {
    if (this.sparks.size >= MAX_SPARKS) return;
    this.spark(blast, 0.5, 0, 160);
    if (blast.type === "hit") return;
    this.spark(blast, 1.9, 0, 450);
    for (let piece = 0; piece < DEBRIS_PER_WRECK; piece++) this.spark(blast, 0.2, 0.05 + Math.random() * 0.15, 550);
  }

  burn(elapsedMs: number): void {
    for (const spark of this.sparks) {
      const { sprite, direction, pixelsPerMs, lifeMs } = spark;
      sprite.alpha -= elapsedMs / lifeMs;
      sprite.x += Math.cos(direction) * pixelsPerMs * elapsedMs * sprite.alpha;
      sprite.y += Math.sin(direction) * pixelsPerMs * elapsedMs * sprite.alpha;
      if (sprite.alpha > 0) continue;
      this.sparks.delete(spark);
      sprite.destroy();
    }
  }

  private spark({ x, y }: Blast, scale: number, pixelsPerMs: number, lifeMs: number): void {
    const sprite = new Sprite({ texture: this.glow, anchor: 0.5, x, y, scale, tint: 0xffb25e });
    this.sparks.add({ sprite: this.addChild(sprite), direction: Math.random() * 2 * Math.PI, pixelsPerMs, lifeMs });
  }
}
