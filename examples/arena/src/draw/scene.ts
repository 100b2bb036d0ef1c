// Draws a view on every frame. Drawing only reads the match, so it may use anything: the clock, Math.random, Phaser.
import Phaser from "phaser";
import { byId } from "../page/dom.ts";
import { playSound } from "../page/sound.ts";
import type { View } from "../page/view.ts";
import { RING_RADIUS } from "../rules/state.ts";
import { paintSprites, sprite } from "./art.ts";
import { showEffect } from "./effects.ts";
import { ShipSprite } from "./ship-sprite.ts";
import { addStage } from "./stage.ts";

export function draw(view: View, signal: AbortSignal): Phaser.Scene {
  const scene = new ArenaScene(view, signal);
  const phaser = new Phaser.Game({
    type: hasGraphicsCard() ? Phaser.WEBGL : Phaser.CANVAS,
    parent: "field",
    backgroundColor: "#060716",
    scene,
    banner: false,
    audio: { noAudio: true },
    input: { keyboard: false, mouse: false, touch: false },
    // Smoothing follows the real time between two frames.
    fps: { smoothStep: false },
  });
  signal.addEventListener("abort", () => phaser.destroy(true));
  return scene;
}

/** Without one, WebGL draws a few frames a second where a plain canvas draws 60. */
function hasGraphicsCard(): boolean {
  const gl = document.createElement("canvas").getContext("webgl", { failIfMajorPerformanceCaveat: true });
  if (!gl) return false;
  const driver = gl.getParameter(gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
  gl.getExtension("WEBGL_lose_context")?.loseContext();
  return !/SwiftShader|llvmpipe/.test(driver);
}

class ArenaScene extends Phaser.Scene {
  private readonly ships = new Map<string, ShipSprite>();
  private readonly shots = new Map<string, Phaser.GameObjects.Image>();
  private star!: Phaser.GameObjects.Image;

  constructor(
    readonly view: View,
    private readonly signal: AbortSignal,
  ) {
    super("arena");
  }

  create(): void {
    paintSprites(this);
    addStage(this);
    this.star = sprite(this, "star");
    this.view.onEvent = (event) => {
      // A hidden tab draws no frames, so its effects would pile up.
      const cancels = document.hidden || this.signal.aborted ? [] : [showEffect(this, event), playSound(event)];
      return () => {
        if (!this.signal.aborted) for (const cancel of cancels) cancel();
      };
    };
    addEventListener("resize", () => this.fit(), { signal: this.signal });
    this.fit();
  }

  override update(_now: number, elapsedMs: number): void {
    const { view } = this;
    const { state, match } = view;
    if (!state) return;
    const { time } = view;
    view.motion.fade(elapsedMs);

    const ships = new Map([...state.ships.values()].map((ship) => [`${ship.seat} ${ship.colour}`, ship]));
    const names = new Map(match.players.map(({ seat, name }) => [seat, name]));
    for (const [ship, image] of pair(ships, this.ships, (ship) => new ShipSprite(this, ship))) {
      image.show(ship, view.placeOf(ship), names.get(ship.seat) ?? "", ship.seat === match.seat, time, elapsedMs);
    }

    const shots = new Map(state.shots.map((shot) => [`${shot.id} ${shot.colour}`, shot]));
    for (const [shot, image] of pair(shots, this.shots, ({ colour }) => sprite(this, `shot ${colour}`).setDepth(1))) {
      const { x, y } = view.placeOf(shot);
      image.setPosition(x, y).setRotation(Math.atan2(shot.vy, shot.vx));
      image.setAlpha(Math.min(1, 3.5 - (2.5 * Math.hypot(x, y)) / RING_RADIUS));
    }

    this.star.setVisible(state.star !== null).setPosition(state.star?.x, state.star?.y);
    this.star.setRotation(time / 40).setScale(0.5 + 0.05 * Math.sin(time / 7));
  }

  /** The canvas covers the window at the screen's own resolution, and the style sheet says where the ring goes. */
  private fit(): void {
    const density = Math.min(2, devicePixelRatio);
    this.scale.resize(innerWidth * density, innerHeight * density);
    const { left, top, width, height } = byId("ring").getBoundingClientRect();
    const zoom = Math.max(1, Math.min(width, height)) / (2 * RING_RADIUS + 70);
    const [x, y] = [innerWidth / 2 - left - width / 2, innerHeight / 2 - top - height / 2];
    this.cameras.main.setZoom(zoom * density).centerOn(x / zoom, y / zoom);
  }
}

/** Gives each thing a sprite, by id, and destroys the sprites of things that are gone. A rollback may do either. */
function pair<Thing, Sprite extends Phaser.GameObjects.GameObject>(
  things: ReadonlyMap<string, Thing>,
  sprites: Map<string, Sprite>,
  create: (thing: Thing) => Sprite,
): [Thing, Sprite][] {
  for (const [id, image] of sprites) {
    if (things.has(id)) continue;
    image.destroy();
    sprites.delete(id);
  }
  return [...things].map(([id, thing]) => {
    if (!sprites.has(id)) sprites.set(id, create(thing));
    return [thing, sprites.get(id)!];
  });
}
