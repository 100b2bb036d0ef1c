// Packs whole numbers, and lists of them by their gaps.

import { MalformedError } from "../base/errors.ts";
import { type BitReader, type BitWriter, golombBits, MAX_WIDTH, varuintBits, widthOf } from "./bits.ts";

/** The bounds of a `t.int`, or `IDS`. */
export interface Range {
  readonly min: number;
  readonly max: number;
}

/** Ids have no useful upper bound, so they are written with a variable length. */
export const IDS: Range = { min: 0, max: Number.MAX_SAFE_INTEGER };

// How the elements after a list's first are written. The writer takes whichever is shortest.
/** Each as it would be alone. */
const PLAIN = 0;
/** A rising list: each gap less one, all at the same width. */
const EVEN_GAPS = 1;
/** A rising list: each gap less one, Golomb-coded. */
const UNEVEN_GAPS = 2;
/** Any order: each distance, Golomb-coded, and its sign. */
const SIGNED_GAPS = 3;
const CODING_BITS = 2;
/** The order of the Golomb code for a coding's width. */
const WIDTH_ORDER = 2;

interface Plan {
  readonly coding: number;
  readonly width: number;
  readonly bits: number;
}

/** A range of more than 2^53 values has no exact offsets, and is written as sign and magnitude. */
const isWide = ({ min, max }: Range): boolean => max - min > Number.MAX_SAFE_INTEGER;

export function writeInteger(writer: BitWriter, range: Range, value: number): void {
  if (range === IDS) {
    writer.varuint(value);
  } else if (isWide(range)) {
    writer.flag(value < 0);
    writer.bits(Math.abs(value), MAX_WIDTH);
  } else {
    writer.bits(value - range.min, widthOf(range.max - range.min));
  }
}

export function readInteger(reader: BitReader, range: Range): number {
  if (range === IDS) return reader.varuint();
  if (isWide(range)) return within(range, reader.flag() ? 0 - reader.bits(MAX_WIDTH) : reader.bits(MAX_WIDTH));
  return within(range, range.min + reader.bits(widthOf(range.max - range.min)));
}

/** Writes the elements, not their number. */
export function writeIntegers(writer: BitWriter, range: Range, values: readonly number[]): void {
  if (values.length > 0) writeInteger(writer, range, values[0]!);
  if (values.length < 2) return;
  const { coding, width } = shortestPlan(range, values);
  writer.bits(coding, CODING_BITS);
  if (coding !== PLAIN) writer.golomb(width, WIDTH_ORDER);
  for (let index = 1; index < values.length; index++) {
    const gap = values[index]! - values[index - 1]!;
    if (coding === PLAIN) writeInteger(writer, range, values[index]!);
    else if (coding === EVEN_GAPS) writer.bits(gap - 1, width);
    else if (coding === UNEVEN_GAPS) writer.golomb(gap - 1, width);
    else {
      writer.golomb(Math.abs(gap), width);
      writer.flag(gap < 0);
    }
  }
}

export function readIntegers(reader: BitReader, range: Range, length: number): number[] {
  const values = length > 0 ? [readInteger(reader, range)] : [];
  if (length < 2) return values;
  const coding = reader.bits(CODING_BITS);
  const width = coding === PLAIN ? 0 : reader.width(WIDTH_ORDER);
  if (coding === EVEN_GAPS && width === 0) throw new MalformedError("a list's gaps have no width");
  for (let index = 1; index < length; index++) {
    values.push(
      coding === PLAIN
        ? readInteger(reader, range)
        : within(range, values[index - 1]! + readGap(reader, coding, width)),
    );
  }
  return values;
}

function readGap(reader: BitReader, coding: number, width: number): number {
  if (coding === EVEN_GAPS) return reader.bits(width) + 1;
  const size = reader.golomb(width);
  if (coding === UNEVEN_GAPS) return size + 1;
  return reader.flag() ? -size : size;
}

function within(range: Range, value: number): number {
  if (value < range.min || value > range.max) throw new MalformedError("a number is out of its range");
  return value;
}

function shortestPlan(range: Range, values: readonly number[]): Plan {
  const gaps = values.length - 1;
  const fixedBits = isWide(range) ? MAX_WIDTH + 1 : widthOf(range.max - range.min);
  // A Golomb code's size depends on the value's width alone, so a count by width prices every order.
  const risesByWidth: number[] = [];
  const distancesByWidth: number[] = [];
  let plainBits = 0;
  let rising = true;
  for (let index = 1; index <= gaps; index++) {
    const gap = values[index]! - values[index - 1]!;
    if (!Number.isSafeInteger(gap)) return { coding: PLAIN, width: 0, bits: gaps * fixedBits };
    plainBits += range === IDS ? varuintBits(values[index]!) : fixedBits;
    rising &&= gap > 0;
    if (rising) count(risesByWidth, gap - 1);
    count(distancesByWidth, Math.abs(gap));
  }

  let best: Plan = { coding: PLAIN, width: 0, bits: plainBits };
  const consider = (coding: number, width: number, gapBits: number): void => {
    const bits = golombBits(widthOf(width), WIDTH_ORDER) + gapBits;
    if (bits < best.bits) best = { coding, width, bits };
  };
  // At least one bit a gap, so that a few bytes cannot stand for a huge list.
  const evenWidth = Math.max(1, risesByWidth.length - 1);
  if (rising) consider(EVEN_GAPS, evenWidth, gaps * evenWidth);
  for (let order = 0; order < distancesByWidth.length; order++) {
    if (rising) consider(UNEVEN_GAPS, order, totalBits(risesByWidth, order));
    consider(SIGNED_GAPS, order, totalBits(distancesByWidth, order) + gaps);
  }
  return best;
}

function count(byWidth: number[], value: number): void {
  const width = widthOf(value);
  byWidth[width] = (byWidth[width] ?? 0) + 1;
}

function totalBits(byWidth: readonly number[], order: number): number {
  return byWidth.reduce((total, values, width) => total + values * golombBits(width, order), 0);
}
