import "../../examples/arena/src/main.ts";
import type Phaser from "phaser";
import type { ArenaMatch } from "../../examples/arena/src/page/view.ts";

declare const match: ArenaMatch;
declare const scene: Phaser.Scene;

export interface Sample {
  /** From the key event's own time stamp to the end of Phaser's drawing. */
  readonly ms: number;
  /** 1 if the first frame after the key shows it. */
  readonly frames: number;
}

const STILL_FRAMES = 3;
/** Less is what remains of smoothing. */
const LEAST_MOVE = 0.001;

const drawnX = () => (scene.children.getByName(`ship ${match.seat}`) as Phaser.GameObjects.Container).x;
const nextFrame = () =>
  new Promise<number>((resolve) => scene.game.events.once("postrender", () => resolve(performance.now())));

async function measure(restingX: number): Promise<Sample> {
  const { timeStamp } = await new Promise<Event>((resolve) => addEventListener("keydown", resolve, { once: true }));
  for (let frames = 1; ; frames++) {
    const drawnAt = await nextFrame();
    if (Math.abs(drawnX() - restingX) > LEAST_MOVE) return { ms: drawnAt - timeStamp, frames };
  }
}

let homeX: number | undefined;

const probe = {
  sample: undefined as Promise<Sample> | undefined,

  async join(address: string): Promise<void> {
    if (!(await document.querySelector("lockstride-menu")!.join(address))) throw new Error("The page could not join.");
  },

  /** Waits until the ship is at rest, and returns the key that keeps it near its start. */
  async ready(): Promise<string> {
    for (let still = 0; still < STILL_FRAMES; ) {
      const before = drawnX();
      await nextFrame();
      const isResting = [match, match.predicted].every(({ state }) => state.ships.get(match.seat!)!.vx === 0);
      still = isResting && Math.abs(drawnX() - before) < LEAST_MOVE / 100 ? still + 1 : 0;
    }
    homeX ??= drawnX();
    probe.sample = measure(drawnX());
    return drawnX() < homeX ? "ArrowRight" : "ArrowLeft";
  },

  conditions: () => ({ roundTrip: match.stats.roundTrip, framesPerSecond: scene.game.loop.actualFps }),
};

export type Probe = typeof probe;
Object.assign(window, { probe });
