// Where to draw one animal: between its last two ticks, and without a jump when a rollback has moved it.
import { Vector3 } from "three";
import type { Point } from "../rules/world.ts";

/** A correction is down to about a third after this long. */
const SMOOTHING_MS = 70;
/** An animal that moves further at once, as from the pen to the fence, is drawn there straight away. */
const LONGEST_GLIDE = 5;

export class Motion {
  /** How far it went in the latest tick. */
  readonly step = new Vector3();
  private readonly latest = new Vector3(Number.POSITIVE_INFINITY);
  /** What is left to hide of corrections. */
  private readonly error = new Vector3();

  moveTo({ x, z }: Point, isCorrection: boolean): void {
    const jump = new Vector3(x, 0, z).sub(this.latest);
    this.latest.set(x, 0, z);
    if (jump.length() > LONGEST_GLIDE) this.step.copy(this.error.setScalar(0));
    else if (isCorrection) this.error.sub(jump);
    else this.step.copy(jump);
  }

  /** Once a frame. */
  place(position: Vector3, alpha: number, elapsedMs: number): void {
    this.error.multiplyScalar(Math.exp(-elapsedMs / SMOOTHING_MS));
    position
      .copy(this.latest)
      .addScaledVector(this.step, alpha - 1)
      .add(this.error);
  }
}
