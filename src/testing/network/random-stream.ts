import { createRandom } from "../../game/random.ts";
import type { Random } from "../../game/types.ts";

/** Each label has a stream of its own, so that one machine drawing more does not change what happens to the others. */
export class RandomStream {
  private readonly random: Random;

  constructor(seed: number, label: string) {
    this.random = createRandom(`${seed}/${label}`);
  }

  float(): number {
    return this.random.float();
  }

  chance(probability: number): boolean {
    return probability > 0 && this.random.float() < probability;
  }

  bytes(length: number): Uint8Array {
    return new Uint8Array(length).map(() => this.random.int(0, 255));
  }
}
