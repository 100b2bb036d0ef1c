// The sky, the ring and the bumpers: all that never changes.
import type Phaser from "phaser";
import { BUMPER_RADIUS, BUMPERS, RING_RADIUS } from "../rules/state.ts";
import { arc, glow, neon, type Pen, paint, sprite, TURN } from "./art.ts";

const TILE = 34;

export function addStage(scene: Phaser.Scene): void {
  paint(scene, "sky", 128, sky);
  paint(scene, "ring", RING_RADIUS + 70, ring);
  paint(scene, "bumper", 64, bumper);

  scene.add.image(0, 0, "sky").setDisplaySize(3000, 3000);
  const anywhere = () => (Math.random() - 0.5) * 2400;
  for (let count = 0; count < 220; count++) {
    const star = sprite(scene, `spark ${count % 3 === 0 ? 4 : 7}`, anywhere(), anywhere());
    star.setScale(0.06 + 0.14 * Math.random() ** 3).setAlpha(0.3 + 0.7 * Math.random());
  }
  sprite(scene, "ring");
  const targets = BUMPERS.map(({ x, y }) => sprite(scene, "bumper", x, y));
  scene.tweens.add({ targets, angle: 360, duration: 9000, repeat: -1 });
}

function sky(pen: Pen): void {
  for (const [x, y, radius, colour] of [
    [-48, 26, 70, "#7a1fa8"],
    [52, -24, 66, "#124fb8"],
    [36, 52, 48, "#b81e6e"],
    [-22, -62, 50, "#0f6f8a"],
  ] as const) {
    pen.translate(x, y);
    glow(pen, radius, `${colour}70`, `${colour}28`, `${colour}00`);
    pen.translate(-x, -y);
  }
}

function ring(pen: Pen): void {
  const edge = arc(RING_RADIUS);
  // Its underside.
  pen.translate(0, 20);
  neon(pen, edge, "#6a3dff", 3, 40);
  glow(pen, RING_RADIUS, "#0b0a24", "#171047");
  pen.translate(0, -20);

  glow(pen, RING_RADIUS, "#1f2a63", "#151b48", "#0c0f2c");
  pen.save();
  pen.clip(edge);
  tiles(pen);
  neon(pen, edge, "#7d5cff", 14, 60);
  pen.restore();

  neon(pen, arc(104), "#6f8cff50", 2);
  for (let part = 0; part < 3; part++)
    neon(pen, arc(88, (part * TURN) / 3 - 1.2, (part * TURN) / 3 + 0.15), "#6f8cff38", 7, 0);
  for (let part = 0; part < 48; part++) {
    neon(pen, arc(RING_RADIUS - 24, (part * TURN) / 48, ((part + 0.45) * TURN) / 48), "#ff4f9a80", 3);
  }
  neon(pen, edge, "#8f7bff", 7, 26);
  neon(pen, edge, "#f0ecff", 2.5, 4);
}

function tiles(pen: Pen): void {
  pen.strokeStyle = "#7f9bff22";
  for (let row = -9; row <= 9; row++) {
    for (let column = -8; column <= 8; column++) {
      const x = (column + (row % 2) / 2) * TILE * Math.sqrt(3);
      const y = row * TILE * 1.5;
      pen.beginPath();
      for (let angle = TURN / 12; angle < TURN; angle += TURN / 6) {
        pen.lineTo(x + (TILE - 2) * Math.cos(angle), y + (TILE - 2) * Math.sin(angle));
      }
      pen.closePath();
      pen.fillStyle = `rgb(120 150 255 / ${0.09 * Math.random() ** 3})`;
      pen.fill();
      pen.stroke();
    }
  }
}

function bumper(pen: Pen): void {
  glow(pen, 64, "#8f7bffcc", "#8f7bff55", "#8f7bff00");
  glow(pen, BUMPER_RADIUS, "#2c2470", "#0d0b26");
  neon(pen, arc(BUMPER_RADIUS), "#c9bfff", 3);
  for (let part = 0; part < 3; part++) neon(pen, arc(20, (part * TURN) / 3, (part * TURN) / 3 + 1.3), "#8f7bff", 5);
  glow(pen, 11, "#fff", "#c9bfff", "#8f7bff00");
}
