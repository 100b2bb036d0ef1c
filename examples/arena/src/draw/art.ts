// Paints the textures of all that moves. Each colour has its own, since Phaser's canvas renderer cannot tint.
import type Phaser from "phaser";
import { SHIP_RADIUS } from "../rules/state.ts";

export const COLOURS = ["#35e0ff", "#ff4f9a", "#9dff4a", "#ffb13d", "#b388ff", "#ff6247", "#3dffc0", "#e8eeff"];
/** Pixels of a texture for each unit of the game. */
export const DETAIL = 2;
export const TURN = 2 * Math.PI;

export type Pen = CanvasRenderingContext2D;

export function colourOf({ colour }: { colour: number }): string {
  return COLOURS[colour]!;
}

/** The pen works in the game's units, from the texture's middle. */
export function paint(scene: Phaser.Scene, key: string, radius: number, draw: (pen: Pen) => void): void {
  const canvas = document.createElement("canvas");
  canvas.width = canvas.height = 2 * radius * DETAIL;
  const pen = canvas.getContext("2d")!;
  pen.setTransform(DETAIL, 0, 0, DETAIL, radius * DETAIL, radius * DETAIL);
  pen.lineCap = pen.lineJoin = "round";
  draw(pen);
  scene.textures.addCanvas(key, canvas);
}

export function sprite(scene: Phaser.Scene, key: string, x = 0, y = 0): Phaser.GameObjects.Image {
  return scene.add.image(x, y, key).setScale(1 / DETAIL);
}

/** A disc whose colours run from its middle to its edge. */
export function glow(pen: Pen, radius: number, ...colours: string[]): void {
  const gradient = pen.createRadialGradient(0, 0, 0, 0, 0, radius);
  for (const [index, colour] of colours.entries()) gradient.addColorStop(index / (colours.length - 1), colour);
  pen.fillStyle = gradient;
  pen.fill(arc(radius));
}

export function neon(pen: Pen, path: Path2D, colour: string, width: number, blur = 4 * width): void {
  pen.save();
  pen.strokeStyle = pen.shadowColor = colour;
  pen.shadowBlur = blur * DETAIL;
  pen.lineWidth = width;
  pen.stroke(path);
  pen.restore();
}

export function arc(radius: number, from = 0, to = TURN): Path2D {
  const path = new Path2D();
  path.arc(0, 0, radius, from, to);
  return path;
}

export function paintSprites(scene: Phaser.Scene): void {
  for (const [index, colour] of COLOURS.entries()) {
    paint(scene, `hull ${index}`, 44, (pen) => hull(pen, colour));
    paint(scene, `gun ${index}`, 40, (pen) => gun(pen, colour));
    paint(scene, `light ${index}`, 64, (pen) => glow(pen, 64, `${colour}88`, `${colour}26`, `${colour}00`));
    paint(scene, `spark ${index}`, 12, (pen) => glow(pen, 12, "#fff", colour, `${colour}44`, `${colour}00`));
    paint(scene, `wave ${index}`, 80, (pen) => neon(pen, arc(64), colour, 3));
    paint(scene, `shot ${index}`, 44, (pen) => {
      neon(pen, new Path2D("M-34 0H0"), `${colour}66`, 4, 6);
      neon(pen, new Path2D("M-14 0H2"), colour, 10, 14);
      neon(pen, new Path2D("M-10 0H2"), "#fff", 4.5, 2);
    });
  }
  paint(scene, "shield", 48, (pen) => {
    glow(pen, SHIP_RADIUS + 14, "#fff0", "#fff0", "#fff1", "#fff5");
    neon(pen, arc(SHIP_RADIUS + 14), "#fff", 1.5);
  });
  paint(scene, "star", 56, (pen) => {
    glow(pen, 56, "#ffe066aa", "#ffb13d22", "#ffb13d00");
    const star = new Path2D("M0-24Q4-4 24 0Q4 4 0 24Q-4 4-24 0Q-4-4 0-24Z");
    neon(pen, star, "#ffd23d", 4);
    pen.fillStyle = "#fffbe0";
    pen.fill(star);
  });
}

function hull(pen: Pen, colour: string): void {
  const body = new Path2D("M31 0L14-13L-4-26L-23-23L-15-9L-20 0L-15 9L-23 23L-4 26L14 13Z");
  neon(pen, body, colour, 4, 10);
  pen.fillStyle = "#10152e";
  pen.fill(body);
  pen.fillStyle = colour;
  pen.fill(new Path2D("M9-12L-5-22L-18-20L-11-11ZM9 12L-5 22L-18 20L-11 11ZM27 0L15-7V7Z"));
  neon(pen, body, "#ffffffb0", 1, 0);
}

function gun(pen: Pen, colour: string): void {
  neon(pen, new Path2D("M0 0H22"), "#080a18", 9, 0);
  neon(pen, new Path2D("M0 0H22"), "#dfe8ff", 4.5, 0);
  glow(pen, 11, "#fff", colour, "#080a18");
  neon(pen, arc(10), colour, 1.5);
}
