import { Container, Sprite, Texture } from "pixi.js";
import { constants } from "../rules/constants.ts";
import type { Point } from "../rules/geometry.ts";
import type { Shot, Unit } from "../rules/state.ts";
import type { Art } from "./art.ts";

const BAR_WIDTH = 28;
const TURN_MS = 90;

/** Glides from where a thing was one tick ago to where it is now. */
export class Figure extends Container {
  protected heading = 0;
  private from: Point;
  private to: Point;

  constructor({ x, y }: Point) {
    super();
    this.from = { x, y };
    this.to = { x, y };
  }

  /** Called once a tick. It copies the position, because the state is live and moves on. */
  follow({ x, y }: Point): void {
    this.from = this.to;
    this.to = { x, y };
    // Being nudged by a neighbour does not turn a vehicle.
    if (Math.hypot(x - this.from.x, y - this.from.y) > 2) this.heading = bearing(this.from, this.to);
  }

  glide(alpha: number): void {
    const { from, to } = this;
    this.position.set(from.x + (to.x - from.x) * alpha, from.y + (to.y - from.y) * alpha);
  }
}

export class ShotFigure extends Figure {
  constructor(shot: Shot, art: Art, tint: string) {
    super(shot);
    this.rotation = bearing(shot, shot.goal);
    const scale = 0.8 + shot.damage / 40;
    this.addChild(new Sprite({ texture: art.shot, anchor: 0.5, scale, tint }));
    this.addChild(new Sprite({ texture: art.glow, anchor: 0.5, scale: scale / 8 }));
  }
}

export class UnitFigure extends Figure {
  private readonly ring: Sprite;
  private readonly hull: Sprite;
  private readonly turret: Sprite;
  private readonly barBack: Sprite;
  private readonly bar: Sprite;

  constructor(unit: Unit, art: Art, tint: string) {
    super(unit);
    const bar = { texture: Texture.WHITE, x: -BAR_WIDTH / 2, y: -26, width: BAR_WIDTH, height: 4 };
    this.ring = this.addChild(new Sprite({ texture: art.ring, anchor: 0.5 }));
    this.hull = this.addChild(new Sprite({ texture: art.hulls[unit.kind], anchor: 0.5, tint }));
    this.turret = this.addChild(new Sprite({ texture: art.turrets[unit.kind], anchor: 0.5, tint }));
    this.barBack = this.addChild(new Sprite({ ...bar, tint: "#0a0f14" }));
    this.bar = this.addChild(new Sprite(bar));
  }

  show(unit: Unit, aim: Point | undefined, selected: boolean, elapsedMs: number): void {
    const health = unit.hp / constants.kinds[unit.kind].hp;
    turn(this.hull, this.heading, elapsedMs);
    turn(this.turret, aim ? bearing(unit, aim) : this.heading, elapsedMs);
    this.ring.visible = selected;
    this.bar.visible = selected || health < 1;
    this.barBack.visible = this.bar.visible;
    this.bar.width = BAR_WIDTH * health;
    this.bar.tint = health > 0.6 ? 0x6ee7a0 : health > 0.3 ? 0xffc857 : 0xff5d52;
  }
}

function bearing(from: Point, to: Point): number {
  return Math.atan2(to.y - from.y, to.x - from.x);
}

function turn(sprite: Sprite, angle: number, elapsedMs: number): void {
  const shortWay = Math.atan2(Math.sin(angle - sprite.rotation), Math.cos(angle - sprite.rotation));
  sprite.rotation += shortWay * (1 - Math.exp(-elapsedMs / TURN_MS));
}
