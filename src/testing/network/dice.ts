/**
 * A seeded stream of random numbers (sfc32). Each label has a stream of its own, so that one machine drawing more
 * does not change what happens to the others.
 */
export class Dice {
  private readonly words = new Int32Array([0, 0x243f6a88, 0x13198a2e, 1]);

  constructor(seed: number, label: string) {
    for (const character of `${seed}/${label}`.padEnd(32)) {
      this.words[0]! ^= character.codePointAt(0)!;
      this.next();
      this.next();
    }
    for (let round = 0; round < 12; round++) this.next();
  }

  /** From 0 up to, but not including, 1. */
  float(): number {
    return this.next() / 2 ** 32;
  }

  chance(probability: number): boolean {
    return probability > 0 && this.float() < probability;
  }

  bytes(length: number): Uint8Array {
    const bytes = new Uint8Array(length);
    for (let index = 0; index < length; index++) bytes[index] = this.next();
    return bytes;
  }

  private next(): number {
    const words = this.words;
    const b = words[1]!;
    const c = words[2]!;
    const result = (words[0]! + b + words[3]!++) | 0;
    words[0] = b ^ (b >>> 9);
    words[1] = c + (c << 3);
    words[2] = ((c << 21) | (c >>> 11)) + result;
    return result >>> 0;
  }
}
