// What an event looks like. It may have been predicted, so each effect can be taken back.
import type Phaser from "phaser";
import type { GameEvent } from "../rules/state.ts";
import { DETAIL, sprite } from "./art.ts";

/** `size` is how far the flash and the wave spread. */
const LOOKS: Record<GameEvent["kind"], { sparks: number; size: number; ms: number; hasWave?: true; shake?: number }> = {
  shot: { sparks: 0, size: 40, ms: 120 },
  hit: { sparks: 12, size: 90, ms: 380 },
  dash: { sparks: 6, size: 70, ms: 300, hasWave: true },
  parry: { sparks: 8, size: 60, ms: 260, hasWave: true },
  bump: { sparks: 0, size: 75, ms: 320, hasWave: true },
  star: { sparks: 20, size: 130, ms: 550, hasWave: true },
  out: { sparks: 46, size: 230, ms: 800, hasWave: true, shake: 0.004 },
  spawn: { sparks: 0, size: 90, ms: 450, hasWave: true },
  won: { sparks: 120, size: 600, ms: 1600, hasWave: true },
};

const prefersCalm = matchMedia("(prefers-reduced-motion: reduce)");

/** Returns a function that removes the effect early. */
export function showEffect(scene: Phaser.Scene, { kind, colour, x, y }: GameEvent): () => void {
  const { sparks, size, ms, hasWave, shake } = LOOKS[kind];
  const images = [sprite(scene, `light ${colour}`), ...(hasWave ? [sprite(scene, `wave ${colour}`)] : [])];
  for (const image of images) image.setPosition(x, y).setDepth(3).setBlendMode("ADD");
  const reach = size / 64 / DETAIL;
  const tween = scene.tweens.add({
    targets: images,
    scale: { from: reach / 3, to: reach },
    alpha: 0,
    duration: ms,
    ease: "Quad.easeOut",
    onComplete: remove,
  });

  const burst =
    sparks === 0
      ? undefined
      : scene.add.particles(x, y, `spark ${colour}`, {
          speed: { min: (200 * size) / ms, max: (1300 * size) / ms },
          lifespan: { min: ms / 2, max: ms },
          scale: { start: 0.55, end: 0 },
          blendMode: "ADD",
          emitting: false,
        });
  burst?.setDepth(3).explode(sparks);
  if (shake && !prefersCalm.matches) scene.cameras.main.shake(180, shake / scene.cameras.main.zoom);

  function remove(): void {
    for (const image of images) image.destroy();
    burst?.destroy();
  }
  return () => {
    tween.stop();
    remove();
  };
}
