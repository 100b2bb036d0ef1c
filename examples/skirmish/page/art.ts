// Every picture is painted once, in greys where a sprite's tint gives it a player's colour.
import { CanvasSource, Texture } from "pixi.js";
import { constants } from "../rules/constants.ts";
import { basePosition, CENTRE } from "../rules/geometry.ts";

const { width, height, baseCount, baseRadius } = constants;
const OUTLINE = "#10161c";

type Pen = CanvasRenderingContext2D;
export type Art = ReturnType<typeof createArt>;

export function createArt() {
  return {
    terrain: paint(width, height, paintTerrain, 1),
    base: paint(110, 110, paintBase),
    hulls: { scout: hull(24, 13), tank: hull(30, 19), gun: hull(26, 15) },
    turrets: { scout: turret(4.5, 12, 3), tank: turret(7.5, 21, 5), gun: turret(5.5, 29, 4.5) },
    ring: paint(48, 48, (pen) => disc(pen, 0, 0, 21, "#fff2", "#fff")),
    shot: paint(40, 8, (pen) => {
      const trail = pen.createLinearGradient(-20, 0, 2, 0);
      trail.addColorStop(0, "#fff0");
      trail.addColorStop(1, "#fff");
      pen.fillStyle = trail;
      pen.fillRect(-20, -2, 22, 4);
    }),
    glow: paint(64, 64, (pen) => glow(pen, 0, 0, 32, "#ffffff", "ff")),
  };
}

/** The pen starts at the centre. */
function paint(across: number, down: number, draw: (pen: Pen) => void, resolution = 2): Texture {
  const canvas = Object.assign(document.createElement("canvas"), {
    width: across * resolution,
    height: down * resolution,
  });
  const pen = canvas.getContext("2d")!;
  pen.scale(resolution, resolution);
  pen.translate(across / 2, down / 2);
  pen.lineWidth = 1.5;
  draw(pen);
  return new Texture({ source: new CanvasSource({ resource: canvas, resolution, autoGenerateMipmaps: true }) });
}

function hull(length: number, breadth: number): Texture {
  return paint(48, 48, (pen) => {
    pen.shadowColor = "#000a";
    pen.shadowBlur = 8;
    box(pen, -length / 2, -breadth / 2 - 4, length, breadth + 8, "#555");
    pen.shadowBlur = 0;
    box(pen, -length / 2 + 1, -breadth / 2, length, breadth, "#ccc");
  });
}

function turret(radius: number, length: number, calibre: number): Texture {
  return paint(64, 24, (pen) => {
    box(pen, 0, -calibre / 2, length, calibre, "#fff");
    disc(pen, 0, 0, radius, "#fff", OUTLINE);
  });
}

function paintBase(pen: Pen): void {
  glow(pen, 0, 0, 55, "#ffffff", "88");
  for (const [share, fill] of [
    [0.85, "#444"],
    [0.5, "#888"],
    [0.22, "#fff"],
  ] as const) {
    pen.beginPath();
    for (let corner = 0; corner < 6; corner++) {
      const angle = (corner * Math.PI) / 3;
      pen.lineTo(baseRadius * share * Math.cos(angle), baseRadius * share * Math.sin(angle));
    }
    pen.closePath();
    finish(pen, fill, "#fff");
  }
}

// Decoration touches no state, so it may use Math.random.
function paintTerrain(pen: Pen): void {
  const anywhere = () => [Math.random() * width, Math.random() * height] as const;
  pen.translate(-CENTRE.x, -CENTRE.y);
  pen.fillStyle = "#1c2a2c";
  pen.fillRect(0, 0, width, height);
  for (let patch = 0; patch < 90; patch++) {
    glow(pen, ...anywhere(), 60 + Math.random() * 160, ["#33503c", "#101a24", "#464532"][patch % 3]!, "55");
  }
  for (let stone = 0; stone < 700; stone++) disc(pen, ...anywhere(), 1 + Math.random() * 2, "#ffffff0c", "#0002");
  pen.fillStyle = "#ffffff09";
  for (let x = 100; x < width; x += 100) pen.fillRect(x - 1, 0, 2, height);
  for (let y = 50; y < height; y += 100) pen.fillRect(0, y - 1, width, 2);
  pen.lineWidth = 2;
  disc(pen, CENTRE.x, CENTRE.y, 120, "#ffffff05", "#ffffff16");
  pen.setLineDash([8, 8]);
  for (let base = 0; base < baseCount; base++) {
    const { x, y } = basePosition(base);
    disc(pen, x, y, baseRadius, "#0002", "#ffffff20");
  }
}

function box(pen: Pen, x: number, y: number, across: number, down: number, fill: string): void {
  pen.beginPath();
  pen.roundRect(x, y, across, down, 3);
  finish(pen, fill, OUTLINE);
}

function disc(pen: Pen, x: number, y: number, radius: number, fill: string, outline: string): void {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  finish(pen, fill, outline);
}

function finish(pen: Pen, fill: string, outline: string): void {
  pen.fillStyle = fill;
  pen.strokeStyle = outline;
  pen.fill();
  pen.stroke();
}

function glow(pen: Pen, x: number, y: number, radius: number, colour: string, opacity: string): void {
  const gradient = pen.createRadialGradient(x, y, 0, x, y, radius);
  gradient.addColorStop(0, colour + opacity);
  gradient.addColorStop(1, `${colour}00`);
  pen.fillStyle = gradient;
  pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
}
