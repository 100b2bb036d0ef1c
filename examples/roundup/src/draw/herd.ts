// Keeps one figure for each animal in the view.
import { Group } from "three";
import type { View } from "../view.ts";
import { Dog, Sheep } from "./animals.ts";

export class Herd extends Group {
  /** By seat. */
  readonly dogs = new Map<number, Dog>();
  private readonly sheep: Sheep[] = [];

  show({ dogs, sheep }: View, isCorrection: boolean): void {
    for (const [seat, figure] of this.dogs) {
      if (dogs.some((dog) => dog.seat === seat)) continue;
      this.remove(figure);
      this.dogs.delete(seat);
    }
    for (const dog of dogs) {
      if (!this.dogs.has(dog.seat)) this.dogs.set(dog.seat, this.added(new Dog(dog.seat)));
      this.dogs.get(dog.seat)!.motion.moveTo(dog, isCorrection);
    }
    for (const [index, x] of sheep.x.entries()) {
      this.sheep[index] ??= this.added(new Sheep());
      const figure = this.sheep[index];
      figure.motion.moveTo({ x, z: sheep.z[index]! }, isCorrection);
      figure.scale.setScalar(Math.min(1, 2 * sheep.size[index]!));
      figure.markFor(sheep.herder[index]!);
    }
  }

  animate(alpha: number, elapsedMs: number): void {
    for (const figure of [...this.dogs.values(), ...this.sheep]) figure.animate(alpha, elapsedMs);
  }

  private added<Figure extends Group>(figure: Figure): Figure {
    this.add(figure);
    return figure;
  }
}
