// The dogs and the sheep. Each faces along z.
import { Group, type Mesh } from "three";
import { colourOf } from "../page/match.ts";
import { Motion } from "./motion.ts";
import { BALL, BOX, CONE, paint, part } from "./parts.ts";

const WOOL = "#fbf8f0";
const DARK = "#37322f";

export class Animal extends Group {
  readonly motion = new Motion();
  private stride = 10 * Math.random();

  /** Once a frame. It turns the way that it goes, and hops as it runs. */
  animate(alpha: number, elapsedMs: number): void {
    const { step } = this.motion;
    this.motion.place(this.position, alpha, elapsedMs);
    const turn = Math.atan2(step.x, step.z) - this.rotation.y;
    const eagerness = Math.min(1, step.length() * 10);
    this.rotation.y += Math.atan2(Math.sin(turn), Math.cos(turn)) * Math.min(1, (eagerness * elapsedMs) / 60);
    this.stride += elapsedMs / 90;
    this.position.y = 0.25 * eagerness * Math.abs(Math.sin(this.stride));
  }
}

export class Dog extends Animal {
  constructor(seat: number) {
    super();
    const coat = colourOf(seat);
    this.add(
      part(BOX, coat, [0.65, 0.6, 1.4], [0, 0.7, 0]),
      part(BOX, coat, [0.6, 0.55, 0.6], [0, 1.15, 0.75]),
      part(BOX, WOOL, [0.32, 0.26, 0.4], [0, 1.05, 1.2]),
      part(BOX, WOOL, [0.16, 0.16, 0.7], [0, 1.05, -0.9]),
      ...[-0.2, 0.2].map((x) => part(CONE, DARK, [0.26, 0.4, 0.26], [x, 1.6, 0.65])),
      ...[-0.5, 0.5].map((z) => part(BOX, WOOL, [0.55, 0.45, 0.2], [0, 0.22, z])),
    );
  }
}

export class Sheep extends Animal {
  private readonly mark: Mesh = part(BALL, WOOL, [0.5, 0.25, 0.55], [0, 1.13, -0.05]);

  constructor() {
    super();
    this.add(
      this.mark,
      part(BALL, WOOL, [1.05, 0.9, 1.3], [0, 0.75, 0]),
      part(BALL, DARK, [0.45, 0.48, 0.58], [0, 0.92, 0.72]),
      ...[-0.3, 0.3].map((z) => part(BOX, DARK, [0.5, 0.45, 0.14], [0, 0.22, z])),
    );
  }

  /** It wears the colour of the dog that it would count for. */
  markFor(herder: number): void {
    this.mark.material = paint(herder < 0 ? WOOL : colourOf(herder));
  }
}
