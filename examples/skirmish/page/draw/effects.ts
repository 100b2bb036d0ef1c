// Short-lived decoration, started by `ctx.emit` and by the player's clicks. None of it is in the state.
import type { Point } from "../../rules/geometry.ts";
import { type Canvas, circle, INK, line, noise, ring, TURN } from "./pen.ts";

const MAX_EFFECTS = 250;

interface Effect extends Point {
  readonly startedAt: number;
  readonly ms: number;
  /** Draws around 0, 0. `age` runs from 0 to 1. */
  draw(c: Canvas, age: number): void;
}

export class Effects {
  private effects: Effect[] = [];
  /** What the minimap points out. */
  pings: (Point & { colour: string; until: number })[] = [];

  blast(at: Point, radius: number): void {
    const seed = Math.random() * 1e9;
    this.add(at, 350 + radius * 7, (c, age) => {
      const random = noise(seed);
      const spread = radius * Math.sqrt(age);
      for (let i = 0; i < (radius > 20 ? 7 : 2); i++) {
        const [angle, reach] = [random() * TURN, random() * spread * 0.7];
        circle(c, Math.cos(angle) * reach, Math.sin(angle) * reach - age * 10, spread * (0.3 + random() * 0.25));
        const heat = age + random() * 0.3;
        c.fillStyle = heat < 0.3 ? "#fff3c4" : heat < 0.5 ? "#ffb23f" : heat < 0.7 ? "#e8622c" : "#3b3735";
        c.globalAlpha = 1 - age * age;
        c.fill();
      }
      c.globalAlpha = (1 - age) / 2;
      if (radius > 20) ring(c, 0, 0, spread * 1.3, "#fff", 2);
    });
  }

  text(at: Point, text: string, colour: string): void {
    this.add(at, 1400, (c, age) => {
      Object.assign(c, { font: "bold 15px system-ui", textAlign: "center", fillStyle: colour, strokeStyle: INK });
      Object.assign(c, { lineWidth: 3, globalAlpha: Math.min(1, 3 - 3 * age) });
      c.strokeText(text, 0, -30 - age * 30);
      c.fillText(text, 0, -30 - age * 30);
    });
  }

  capture(at: Point, radius: number, colour: string): void {
    this.add(at, 1200, (c, age) => {
      c.globalAlpha = 1 - age;
      ring(c, 0, 0, radius + 90 * Math.sqrt(age), colour, 10 * (1 - age) + 1);
    });
    this.text(at, "Captured", colour);
  }

  click(at: Point, colour: string): void {
    this.add(at, 400, (c, age) => ring(c, 0, 0, 22 * (1 - age) + 2, colour, 2.5));
  }

  beacon(at: Point, colour: string): void {
    this.ping(at, colour);
    this.add(at, 4000, (c, age) => {
      line(c, 0, 0, 0, -46, colour, 3);
      ring(c, 0, -52, 6, colour, 4);
      c.globalAlpha = 1 - ((age * 4) % 1);
      ring(c, 0, 0, 70 * ((age * 4) % 1), colour, 4);
    });
  }

  fireworks(at: Point): void {
    this.add(at, 1500, (c, age) => {
      c.globalAlpha = 1 - age * age;
      for (let i = 0; i < 36; i++) {
        const reach = (60 + (i % 3) * 30) * Math.sqrt(age);
        const [x, y] = [Math.cos((i * TURN) / 36) * reach, Math.sin((i * TURN) / 36) * reach + 30 * age * age];
        line(c, x * 0.8, y * 0.8, x, y, `hsl(${i * 50} 100% 70%)`, 3);
      }
    });
  }

  ping({ x, y }: Point, colour: string): void {
    this.pings = [...this.pings.slice(-8), { x, y, colour, until: performance.now() + 4000 }];
  }

  draw(c: Canvas): void {
    for (const { x, y, startedAt, ms, draw } of this.living()) {
      c.save();
      c.translate(x, y);
      draw(c, Math.min(1, (performance.now() - startedAt) / ms));
      c.restore();
    }
  }

  private living(): Effect[] {
    this.effects = this.effects.filter(({ startedAt, ms }) => performance.now() < startedAt + ms);
    return this.effects;
  }

  private add({ x, y }: Point, ms: number, draw: Effect["draw"]): void {
    if (this.effects.push({ x, y, ms, draw, startedAt: performance.now() }) > MAX_EFFECTS) this.effects.shift();
  }
}
