import { MalformedError } from "./errors.ts";

export const NO_BYTES: Uint8Array = new Uint8Array(0);

/** A larger buffer that is full is handed out itself, since copying takes milliseconds. Only small writers are reused. */
const MOST_COPIED_BYTES = 65_536;

/** Appends little-endian values to a buffer that grows as needed. */
export class ByteWriter {
  private buffer: Uint8Array;
  private view: DataView | undefined = undefined;
  length = 0;

  constructor(capacity = 64) {
    this.buffer = new Uint8Array(capacity);
  }

  u8(value: number): this {
    this.reserve(1);
    this.buffer[this.length++] = value;
    return this;
  }

  u16(value: number): this {
    return this.u8(value).u8(value >>> 8);
  }

  u32(value: number): this {
    this.reserve(4);
    const { buffer, length } = this;
    buffer[length] = value;
    buffer[length + 1] = value >>> 8;
    buffer[length + 2] = value >>> 16;
    buffer[length + 3] = value >>> 24;
    this.length += 4;
    return this;
  }

  /** LEB128, for whole numbers from 0 to 2^53 - 1. */
  varint(value: number): this {
    let rest = value;
    for (; rest > 0x7f; rest = Math.floor(rest / 0x80)) this.u8((rest % 0x80) | 0x80);
    return this.u8(rest);
  }

  bytes(bytes: Uint8Array): this {
    this.reserve(bytes.length);
    this.buffer.set(bytes, this.length);
    this.length += bytes.length;
    return this;
  }

  /** Bytes behind their length. */
  block(bytes: Uint8Array): this {
    return this.varint(bytes.length).bytes(bytes);
  }

  /** All that is written, with room for so much more. Whoever writes there adds to `length`. */
  room(extra: number): DataView {
    this.reserve(extra);
    this.view ??= new DataView(this.buffer.buffer);
    return this.view;
  }

  /** All that is written so far, without a copy. */
  written(): Uint8Array {
    return this.buffer.subarray(0, this.length);
  }

  finish(): Uint8Array {
    const { buffer, length } = this;
    return length === buffer.length && length > MOST_COPIED_BYTES ? buffer : buffer.slice(0, length);
  }

  private reserve(extra: number): void {
    if (this.length + extra <= this.buffer.length) return;
    const grown = new Uint8Array(Math.max(this.buffer.length * 2, this.length + extra));
    grown.set(this.buffer);
    this.buffer = grown;
    this.view = undefined;
  }
}

/** Reads what `ByteWriter` wrote. Reading past the end throws `MalformedError`, before anything is allocated. */
export class ByteReader {
  offset = 0;

  constructor(private readonly source: Uint8Array) {}

  get remaining(): number {
    return this.source.length - this.offset;
  }

  u8(): number {
    if (this.offset >= this.source.length) throw new MalformedError("the data ends too early");
    return this.source[this.offset++]!;
  }

  u16(): number {
    return this.u8() | (this.u8() << 8);
  }

  u32(): number {
    return (this.u16() | (this.u16() << 16)) >>> 0;
  }

  varint(max = Number.MAX_SAFE_INTEGER): number {
    let value = 0;
    for (let scale = 1; scale <= 2 ** 49; scale *= 0x80) {
      const byte = this.u8();
      value += (byte & 0x7f) * scale;
      if (value > max) break;
      if (byte < 0x80) return value;
    }
    throw new MalformedError(`a number is above its limit of ${max}`);
  }

  /** A view of the source, not a copy. */
  bytes(length: number): Uint8Array {
    if (length > this.remaining) throw new MalformedError("the data ends too early");
    this.offset += length;
    return this.source.subarray(this.offset - length, this.offset);
  }

  block(maxLength?: number): Uint8Array {
    return this.bytes(this.varint(maxLength));
  }

  rest(): Uint8Array {
    return this.bytes(this.remaining);
  }

  end(): void {
    if (this.remaining > 0) throw new MalformedError("the data goes on past its end");
  }
}

export function varintLength(value: number): number {
  let length = 1;
  for (let rest = value; rest > 0x7f; rest = Math.floor(rest / 0x80)) length++;
  return length;
}
