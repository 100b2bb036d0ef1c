// The constants of the snapshot format, which docs/formats.md describes.
import type { Kind } from "./classes.ts";

export const MAGIC = [0x4c, 0x53, 0x53] as const; // "LSS"
/** Version 2 adds `Tag.detailed` and `Tag.constant`. A snapshot without either is written as version 1. */
export const FORMAT_VERSION = 2;

/** A first byte below this is a whole number itself. */
export const ONE_BYTE_LIMIT = 0x80;
/** A first byte from there up to the tags holds the high six bits of a whole number below this. */
export const TWO_BYTE_LIMIT = 0x4000;
export const FIRST_TAG = 0xc0;

export const Tag = {
  undefined: 0xc0,
  null: 0xc1,
  false: 0xc2,
  true: 0xc3,
  nan: 0xc4,
  positive: 0xc5,
  negative: 0xc6,
  float32: 0xc7,
  float64: 0xc8,
  string: 0xc9,
  bigint: 0xca,
  hole: 0xcb,
  reference: 0xcc,
  object: 0xcd,
  array: 0xce,
  map: 0xcf,
  set: 0xd0,
  buffer: 0xd1,
  view: 0xd2,
  detailed: 0xd3,
  constant: 0xd4,
} as const;

/** A shape opens with one of these two, or with `FIRST_CLASS_SHAPE` plus a position in `CLASS_KINDS`. */
export const PLAIN_SHAPE = 0;
export const BARE_SHAPE = 1;
export const FIRST_CLASS_SHAPE = 2;
export const CLASS_KINDS: readonly Kind[] = ["object", "array", "map", "set", "foreign"];

/** Scratch space that turns floats into their little-endian words and back. */
export const FLOAT_BITS = new DataView(new ArrayBuffer(8));
