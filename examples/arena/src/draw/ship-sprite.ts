import Phaser from "phaser";
import { RESPAWN_TICKS } from "../rules/rounds.ts";
import { RECHARGE_TICKS } from "../rules/ships.ts";
import type { Point, Ship } from "../rules/state.ts";
import { colourOf, DETAIL, sprite, TURN } from "./art.ts";

type Image = Phaser.GameObjects.Image;

const FALL_TICKS = 35;
const TEXT = { fontFamily: "system-ui, sans-serif", fontSize: 30, fontStyle: "bold", stroke: "#080a18" };

export class ShipSprite extends Phaser.GameObjects.Container {
  private readonly flame: Image;
  private readonly hull: Image;
  private readonly gun: Image;
  private readonly shield: Image;
  private readonly star: Image;
  private readonly charge: Phaser.GameObjects.Graphics;
  private readonly label: Phaser.GameObjects.Text;
  private readonly trail: Phaser.GameObjects.Particles.ParticleEmitter;

  constructor(scene: Phaser.Scene, ship: Ship) {
    super(scene);
    const light = sprite(scene, `light ${ship.colour}`).setScale(0.7).setBlendMode("ADD");
    this.flame = sprite(scene, `shot ${ship.colour}`).setOrigin(0.74, 0.5);
    this.hull = sprite(scene, `hull ${ship.colour}`);
    this.gun = sprite(scene, `gun ${ship.colour}`);
    this.shield = sprite(scene, "shield");
    this.star = sprite(scene, "star").setScale(0.22);
    this.charge = scene.add.graphics();
    this.label = scene.add.text(0, -44, "", { ...TEXT, color: colourOf(ship), strokeThickness: 6 }).setOrigin(0.5, 1);
    this.add([light, this.charge, this.flame, this.hull, this.gun, this.shield, this.star, this.label]);
    scene.add.existing(this.setName(`ship ${ship.seat}`).setDepth(2));

    // Outside the container, so that it stays where the ship was.
    const fading = { lifespan: 450, speed: 14, scale: { start: 0.9, end: 0.1 }, alpha: { start: 0.4, end: 0 } };
    this.trail = scene.add.particles(0, 0, `spark ${ship.colour}`, { ...fading, blendMode: "ADD", follow: this });
    this.once("destroy", () => this.trail.destroy());
  }

  /** `time` is in ticks. */
  show(ship: Ship, { x, y }: Point, name: string, isOwn: boolean, time: number, elapsedMs: number): void {
    const { timers, input } = ship;
    const fallenTicks = timers.respawn > 0 ? RESPAWN_TICKS - timers.respawn : 0;
    const size = Math.max(0, 1 - fallenTicks / FALL_TICKS);
    const drift = 0.5 * fallenTicks;
    this.setPosition(x + ship.vx * drift, y + ship.vy * drift);
    this.setScale(size).setAlpha(ship.isAway ? 0.4 : size);

    const turn = (image: Image, angle: number) =>
      image.setRotation(image.rotation + Phaser.Math.Angle.Wrap(angle - image.rotation) * Math.min(1, elapsedMs / 45));
    turn(this.hull, ship.heading + fallenTicks / 3);
    turn(this.gun, ship.aim);
    this.flame.setVisible(input.x !== 0 || input.y !== 0 || timers.dash > 0).setRotation(this.hull.rotation);
    this.flame.setScale((timers.dash > 0 ? 1.6 : 1 + 0.1 * Math.sin(time * 1.7)) / DETAIL, 1.1 / DETAIL);
    this.trail.emitting = size === 1 && !ship.isAway && Math.hypot(ship.vx, ship.vy) > 2;
    this.shield.setVisible(timers.shield > 0 || timers.dash > 0).setAlpha(0.7 + 0.3 * Math.sin(time / 3));
    this.star.setVisible(timers.star > 0).setPosition(40 * Math.cos(time / 8), 40 * Math.sin(time / 8));

    // The player's own ship wears a circle, which closes as the dash recharges.
    this.charge.clear();
    if (isOwn) {
      this.charge.lineStyle(3, 0xffffff, timers.recharge === 0 ? 0.9 : 0.35);
      const end = TURN * (0.75 - timers.recharge / RECHARGE_TICKS);
      this.charge
        .beginPath()
        .arc(0, 0, 39, -TURN / 4, end)
        .strokePath();
    }

    const note = ship.isAway ? " (away)" : ship.damage > 0 ? ` ${ship.damage}%` : "";
    // Text stays readable however small the ring is shown.
    const pixelsPerUnit = (this.scene.cameras.main.zoom * innerWidth) / this.scene.scale.width;
    this.label.setText((isOwn ? "You" : name) + note).setScale(Math.max(0.55, 0.37 / pixelsPerUnit));
  }
}
