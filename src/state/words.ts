// The two words that stand for each value in a checksum.
import type { ConstantNames } from "./classes.ts";
import { hashString, mixWord } from "./hash.ts";
import { unsupported } from "./validity.ts";

// High words of NaNs, which no number that is hashed by its bits can have.
const NAN = 0x7ff80000;
const UNDEFINED = NAN + 1;
const NULL = NAN + 2;
const BOOLEAN = NAN + 3;
const STRING = NAN + 4;
const BIGINT = NAN + 5;
export const HOLE = NAN + 6;
export const REFERENCE = NAN + 7;
export const OBJECT = NAN + 8;
export const FLAT_OBJECT = NAN + 9;
const FUNCTION = NAN + 10;

/** Those of the checksum that is being taken. Compiled code calls `mixPrimitive` with nothing else. */
export const current: { constants?: ConstantNames | undefined } = {};

const FLOAT = new Float64Array(1);
const FLOAT_WORDS = new Int32Array(FLOAT.buffer);

/** Folds two words into one round. A bijection in each argument. */
export function mixPair(hash: number, low: number, high: number): number {
  const spread = Math.imul(low, 0x9e3779b1);
  return mixWord(hash, spread ^ (spread >>> 15) ^ high);
}

export function mixNumber(hash: number, value: number): number {
  if (Number.isNaN(value)) return mixPair(hash, 0, NAN);
  FLOAT[0] = value;
  return mixPair(hash, FLOAT_WORDS[0]!, FLOAT_WORDS[1]!);
}

export function mixPrimitive(hash: number, value: unknown): number {
  if (typeof value === "number") return mixNumber(hash, value);
  let low = 0;
  let high = NULL;
  if (typeof value === "string") {
    low = hashString(value);
    high = STRING;
  } else if (typeof value === "boolean") {
    low = value ? 1 : 0;
    high = BOOLEAN;
  } else if (typeof value === "bigint") {
    low = hashString(value.toString(16));
    high = BIGINT;
  } else if (value === undefined) {
    high = UNDEFINED;
  } else if (value !== null) {
    low = hashString(current.constants?.nameOf(value) ?? unsupported());
    high = FUNCTION;
  }
  return mixPair(hash, low, high);
}

/**
 * `mixNumber` and all that it calls, as statements for compiled code, which may use `hash`, `word`, and a `float` with
 * its `words`. An engine inlines only so many calls into one function, and the rest would double a checksum's time.
 */
export function mixNumberSource(value: string): string {
  return `float[0] = ${value}; word = Math.imul(words[0], 0x9e3779b1);
    word = Math.imul(word ^ word >>> 15 ^ words[1], 0xcc9e2d51);
    word = hash ^ Math.imul(word << 15 | word >>> 17, 0x1b873593);
    hash = Math.imul(word << 13 | word >>> 19, 5) + ${0xe6546b64 | 0} | 0;`;
}
