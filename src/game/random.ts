// xoshiro128**. Replays depend on every number that comes out of this file, so none of them may ever change.

import { invalidOption, LockstrideError } from "../base/errors.ts";
import { finishHash } from "../state/hash.ts";
import type { Random } from "./types.ts";
import { describe } from "./wording.ts";

const STATE_WORDS = 4;
const TWO_TO_32 = 0x1_0000_0000;
const TWO_TO_53 = Number.MAX_SAFE_INTEGER + 1;
const GOLDEN_RATIO = 0x9e37_79b9;

/** A generator of its own, for bots and simulated networks. */
export function createRandom(seed: number | string): Random {
  return randomOver(seedWords(seed), () => {});
}

/** The generator's first state. A number and its text give the same, so a seed survives a command line. */
export function seedWords(seed: number | string): Uint32Array {
  if (typeof seed !== "number" && typeof seed !== "string") {
    throw invalidOption(`The seed must be a number or a string, not ${describe(seed)}.`);
  }
  const text = String(seed);
  const words = new Uint32Array(STATE_WORDS).map((_, lane) => {
    let hash = finishHash(Math.imul(lane + 1, GOLDEN_RATIO));
    for (let index = 0; index < text.length; index++) hash = finishHash((hash + GOLDEN_RATIO) ^ text.charCodeAt(index));
    return hash;
  });
  // A state of all zeros would stay so.
  words[0]! |= 1;
  return words;
}

export function isRandomState(value: unknown): value is number[] {
  if (!Array.isArray(value) || value.length !== STATE_WORDS) return false;
  return [...value].every(isWord) && value.some((word) => word !== 0);
}

export function isWord(value: unknown): value is number {
  return typeof value === "number" && value >>> 0 === value;
}

/** Draws from `words` and advances them. `guard` is called first, and may throw to forbid the draw. */
export function randomOver(words: Uint32Array, guard: (what: string) => void): Random {
  const next53 = (): number => (next32(words) >>> 11) * TWO_TO_32 + next32(words);

  // Draws from the last, incomplete round of `count` are thrown away, or the low results would be more likely.
  function below(count: number): number {
    const wide = count > TWO_TO_32;
    const outcomes = wide ? TWO_TO_53 : TWO_TO_32;
    const limit = outcomes - (outcomes % count);
    for (;;) {
      const draw = wide ? next53() : next32(words);
      if (draw < limit) return draw % count;
    }
  }

  return Object.freeze({
    int(min: number, max: number): number {
      guard("random.int");
      if (!Number.isSafeInteger(min) || !Number.isSafeInteger(max) || min > max || max - min >= TWO_TO_53) {
        throw new LockstrideError(
          "game-error",
          `random.int(${describe(min)}, ${describe(max)}) needs two whole numbers, the lower one first and less than 2^53 apart.`,
        );
      }
      return min + below(max - min + 1);
    },
    float(): number {
      guard("random.float");
      return next53() / TWO_TO_53;
    },
    pick<T>(items: ArrayLike<T>): T {
      guard("random.pick");
      if (items?.length > 0) return items[below(items.length)]!;
      throw new LockstrideError("game-error", `random.pick needs an array with an item in it, not ${describe(items)}.`);
    },
    shuffle<T>(items: T[]): T[] {
      guard("random.shuffle");
      if (typeof items?.length !== "number") {
        throw new LockstrideError("game-error", `random.shuffle needs an array, not ${describe(items)}.`);
      }
      for (let last = items.length - 1; last > 0; last--) {
        const other = below(last + 1);
        [items[last], items[other]] = [items[other]!, items[last]!];
      }
      return items;
    },
    fork(): Random {
      guard("random.fork");
      return new ForkedRandom(next32(words) | 1, next32(words) | 0, next32(words) | 0, next32(words) | 0);
    },
  });
}

const forkWords = new Uint32Array(STATE_WORDS);
const overForkWords = /* @__PURE__ */ randomOver(forkWords, () => {});

/** A generator in a state. Its words are plain fields, which are quick to hash and to copy. Snapshots hold their names. */
export class ForkedRandom implements Random {
  constructor(
    public a: number,
    public b: number,
    public c: number,
    public d: number,
  ) {}

  int(min: number, max: number): number {
    return drawFrom(this, (random) => random.int(min, max));
  }

  float(): number {
    return drawFrom(this, (random) => random.float());
  }

  pick<T>(items: ArrayLike<T>): T {
    return drawFrom(this, (random) => random.pick(items));
  }

  shuffle<T>(items: T[]): T[] {
    return drawFrom(this, (random) => random.shuffle(items));
  }

  fork(): Random {
    return drawFrom(this, (random) => random.fork());
  }
}

function drawFrom<T>(fork: ForkedRandom, draw: (random: Random) => T): T {
  forkWords.set([fork.a, fork.b, fork.c, fork.d]);
  const drawn = draw(overForkWords);
  fork.a = forkWords[0]! | 0;
  fork.b = forkWords[1]! | 0;
  fork.c = forkWords[2]! | 0;
  fork.d = forkWords[3]! | 0;
  return drawn;
}

function next32(words: Uint32Array): number {
  const a = words[0]!;
  const b = words[1]!;
  const c = words[2]! ^ a;
  const d = words[3]! ^ b;
  words[0] = a ^ d;
  words[1] = b ^ c;
  words[2] = c ^ (b << 9);
  words[3] = rotate(d, 11);
  return Math.imul(rotate(Math.imul(b, 5), 7), 9) >>> 0;
}

function rotate(word: number, bits: number): number {
  return (word << bits) | (word >>> (32 - bits));
}
