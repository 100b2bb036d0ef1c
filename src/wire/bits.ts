import { ByteReader, ByteWriter } from "../base/bytes.ts";
import { MalformedError } from "../base/errors.ts";

/** The width of the largest safe integer, and so of any number here. */
export const MAX_WIDTH = 53;
/** The order of the Golomb code for a varuint's width: widths below 8 take four bits. */
const VARUINT_ORDER = 3;
/** Bits moved in one step: with seven left over from before, they still fit a 32-bit operation. */
const CHUNK_BITS = 24;
const CHUNK_SIZE = 1 << CHUNK_BITS;

// A table, because `**` is not exact on every engine.
const POWERS_OF_TWO = [1];
for (let width = 0; width < MAX_WIDTH; width++) POWERS_OF_TWO.push(POWERS_OF_TWO[width]! * 2);

/** The bits needed for a whole number; 0 needs none. */
export function widthOf(value: number): number {
  return value <= 0xffff_ffff ? 32 - Math.clz32(value) : 64 - Math.clz32(value / 0x1_0000_0000);
}

/** The size of `BitWriter.golomb` for any value of this width. */
export function golombBits(width: number, order: number): number {
  return width <= order ? order + 1 : 2 * width - order;
}

export function varuintBits(value: number): number {
  const width = widthOf(value);
  return golombBits(widthOf(width), VARUINT_ORDER) + Math.max(0, width - 1);
}

/** Packs whole numbers, lowest bit first. */
export class BitWriter {
  private readonly output = new ByteWriter();
  private pending = 0;
  private pendingBits = 0;

  /** Writes the lowest `width` bits of `value`. */
  bits(value: number, width: number): void {
    if (width > CHUNK_BITS) {
      this.bits(value, CHUNK_BITS);
      this.bits(Math.floor(value / CHUNK_SIZE), width - CHUNK_BITS);
      return;
    }
    this.pending |= (value & ((1 << width) - 1)) << this.pendingBits;
    for (this.pendingBits += width; this.pendingBits >= 8; this.pendingBits -= 8) {
      this.output.u8(this.pending);
      this.pending >>>= 8;
    }
  }

  flag(value: boolean): void {
    this.bits(value ? 1 : 0, 1);
  }

  /** For values of about `order` bits: the bits beyond that in unary, then the value without its leading one. */
  golomb(value: number, order: number): void {
    const excess = Math.max(0, widthOf(value) - order);
    this.bits(0, excess);
    this.flag(true);
    this.bits(value, order + Math.max(0, excess - 1));
  }

  /** For values of unknown size: the width, then the value without its leading one. */
  varuint(value: number): void {
    const width = widthOf(value);
    this.golomb(width, VARUINT_ORDER);
    this.bits(value, Math.max(0, width - 1));
  }

  /** Starts on a byte boundary, so that both ends copy in bulk. */
  bytes(bytes: Uint8Array): void {
    this.align();
    this.output.bytes(bytes);
  }

  finish(): Uint8Array {
    this.align();
    return this.output.finish();
  }

  private align(): void {
    this.bits(0, -this.pendingBits & 7);
  }
}

/** Reads what `BitWriter` wrote, and throws `MalformedError` for anything else. */
export class BitReader {
  private readonly input: ByteReader;
  private pending = 0;
  private pendingBits = 0;

  constructor(source: Uint8Array) {
    this.input = new ByteReader(source);
  }

  get remainingBits(): number {
    return this.input.remaining * 8 + this.pendingBits;
  }

  bits(width: number): number {
    if (width > CHUNK_BITS) return this.bits(CHUNK_BITS) + this.bits(width - CHUNK_BITS) * CHUNK_SIZE;
    for (; this.pendingBits < width; this.pendingBits += 8) this.pending |= this.input.u8() << this.pendingBits;
    const value = this.pending & ((1 << width) - 1);
    this.pending >>>= width;
    this.pendingBits -= width;
    return value;
  }

  flag(): boolean {
    return this.bits(1) === 1;
  }

  golomb(order: number): number {
    let width = order;
    while (!this.flag()) checkWidth(++width);
    return width === order ? this.bits(order) : this.withLeadingOne(width);
  }

  varuint(): number {
    const width = this.width(VARUINT_ORDER);
    return width === 0 ? 0 : this.withLeadingOne(width);
  }

  /** A Golomb-coded number of bits. */
  width(order: number): number {
    return checkWidth(this.golomb(order));
  }

  /** A copy with a buffer of its own. */
  bytes(length: number): Uint8Array {
    this.align();
    return new Uint8Array(this.input.bytes(length));
  }

  end(): void {
    this.align();
    this.input.end();
  }

  private withLeadingOne(width: number): number {
    return POWERS_OF_TWO[width - 1]! + this.bits(width - 1);
  }

  private align(): void {
    if (this.bits(this.pendingBits) !== 0) throw new MalformedError("a padding bit is set");
  }
}

function checkWidth(width: number): number {
  if (width > MAX_WIDTH) throw new MalformedError(`a number is wider than ${MAX_WIDTH} bits`);
  return width;
}
