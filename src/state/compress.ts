// The format: a version byte, the plain length as a varint, then blocks of raw DEFLATE, each behind its length.
// Blocks are independent and small, which bounds both the work of one step and what a hostile block can cost.
import { deflateSync, Inflate } from "fflate";
import { ByteReader, ByteWriter } from "../base/bytes.ts";
import { MalformedError, messageOf } from "../base/errors.ts";
import { MAX_SNAPSHOT_BYTES } from "./limits.ts";

const FORMAT_VERSION = 1;
const BLOCK_BYTES = 64 * 1024;
/** The limit of DEFLATE itself. */
const MAX_RATIO = 1032;
/** Input is inflated in slices, so that a block that lies about its length is stopped within about 4 MiB. */
const SLICE_BYTES = 4096;
const DEFLATE_OPTIONS = { level: 3, mem: 4 } as const;

/** Compresses a block at a time, so that the work can be spread between ticks. `bytes` must not change meanwhile. */
export class Compressor {
  private readonly writer = new ByteWriter();
  private offset = 0;

  constructor(private readonly bytes: Uint8Array) {
    this.writer.u8(FORMAT_VERSION).varint(bytes.length);
  }

  /** How the result begins, once that is known. */
  head(length: number): Uint8Array | undefined {
    return this.writer.length > length ? this.writer.written().subarray(0, length) : undefined;
  }

  /** Does a few milliseconds of work. Returns what `compress` would, once all is done. */
  step(): Uint8Array | undefined {
    const block = this.bytes.subarray(this.offset, this.offset + BLOCK_BYTES);
    if (block.length > 0) {
      const deflated = deflateSync(block, DEFLATE_OPTIONS);
      this.writer.block(deflated.length < block.length ? deflated : block);
      this.offset += block.length;
    }
    return this.offset === this.bytes.length ? this.writer.finish() : undefined;
  }
}

export function compress(bytes: Uint8Array): Uint8Array {
  const compressor = new Compressor(bytes);
  for (;;) {
    const result = compressor.step();
    if (result) return result;
  }
}

/** Throws `MalformedError` for bytes that are damaged or would grow beyond `maxBytes`. */
export function decompress(bytes: Uint8Array, maxBytes: number = MAX_SNAPSHOT_BYTES): Uint8Array {
  const reader = new ByteReader(bytes);
  if (reader.u8() !== FORMAT_VERSION) throw new MalformedError("the data is not compressed in a known format");
  const plain = new Uint8Array(reader.varint(Math.min(maxBytes, reader.remaining * MAX_RATIO)));
  for (let offset = 0; offset < plain.length; offset += BLOCK_BYTES) {
    const target = plain.subarray(offset, offset + BLOCK_BYTES);
    const block = reader.block(target.length);
    if (block.length === target.length) target.set(block);
    else inflateInto(target, block);
  }
  reader.end();
  return plain;
}

function inflateInto(target: Uint8Array, block: Uint8Array): void {
  let filled = 0;
  const inflater = new Inflate((chunk) => {
    if (filled + chunk.length > target.length) throw new Error("it is longer than announced");
    target.set(chunk, filled);
    filled += chunk.length;
  });
  try {
    for (let offset = 0; offset < block.length; offset += SLICE_BYTES) {
      inflater.push(block.subarray(offset, offset + SLICE_BYTES), offset + SLICE_BYTES >= block.length);
    }
  } catch (cause) {
    throw new MalformedError(`a compressed block is damaged: ${messageOf(cause)}`, { cause });
  }
  if (filled < target.length) throw new MalformedError("a compressed block is shorter than announced");
}
