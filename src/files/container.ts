// Reads the records of a file, and names what is wrong with it.

import { ByteReader } from "../base/bytes.ts";
import { LockstrideError, MalformedError } from "../base/errors.ts";
import { describe } from "../game/wording.ts";
import { hashBytes } from "../state/hash.ts";
import {
  type FileKind,
  type FileRecord,
  FORMAT_VERSION,
  MAGICS,
  magicOf,
  RECORD_HEAD_BYTES,
} from "./container-format.ts";

const MAGIC_BYTES = 8;
const HASH_BYTES = 4;

export const USES: Record<FileKind, string> = {
  save: "Pass it to host() as the option save.",
  replay: "Open it with openReplay() or `lockstride replay`.",
  "desync report": "Read it with `lockstride desync`.",
  journal: "A server reads it from its data folder, as world.journal.",
};

/** The whole records, as views of `input`. A file that ends inside a record gives those before it. */
export function decodeFile(kind: FileKind, input: unknown): { records: FileRecord[]; isCut: boolean } {
  const { records, isCut, damage } = salvageFile(kind, input);
  if (damage) throw damaged(kind, damage);
  return { records, isCut };
}

/** Like `decodeFile`, but a damaged record gives those before it too. */
export function salvageFile(
  kind: FileKind,
  input: unknown,
): { records: FileRecord[]; isCut: boolean; damage?: string } {
  const bytes = toBytes(kind, input);
  checkStart(kind, bytes);
  const reader = new ByteReader(bytes.subarray(MAGIC_BYTES + 1));
  // A power cut can leave zeros where the last writes were to go.
  let written = bytes.length;
  while (bytes[written - 1] === 0) written--;

  const records: FileRecord[] = [];
  while (reader.remaining >= RECORD_HEAD_BYTES) {
    const offset = bytes.length - reader.remaining;
    const [recordKind, length, hash, headHash] = [reader.u8(), reader.u32(), reader.u32(), reader.u32()];
    const isHeadSound = hashBytes(bytes.subarray(offset, offset + RECORD_HEAD_BYTES - HASH_BYTES)) === headHash;
    if (isHeadSound && length > reader.remaining) return { records, isCut: true };
    const payload = isHeadSound ? reader.bytes(length) : undefined;
    if (!payload || hashBytes(payload) !== hash) {
      if (written < bytes.length - reader.remaining) return { records, isCut: true };
      return { records, isCut: false, damage: `the integrity check fails for the record at byte ${offset}` };
    }
    records.push({ kind: recordKind, payload });
  }
  return { records, isCut: reader.remaining > 0 };
}

/** The payloads of a file that holds exactly `count` records, of the kinds 1 to `count`. */
export function decodeWholeFile(kind: FileKind, input: unknown, count: number): Uint8Array[] {
  const { records, isCut } = decodeFile(kind, input);
  if (records.length < count) throw cutShort(kind);
  if (isCut || records.length > count) throw damaged(kind, "it goes on past its end");
  if (records.some((record, index) => record.kind !== index + 1)) throw damaged(kind, "its records are out of order");
  return records.map(({ payload }) => payload);
}

/** Of a file that has been decoded. */
export function versionOf(kind: FileKind, input: unknown): number {
  return toBytes(kind, input)[MAGIC_BYTES]!;
}

/** Reports what a decoder finds wrong as `bad-file`. */
export function reading<T>(kind: FileKind, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof MalformedError ? damaged(kind, error.message) : error;
  }
}

export function cutShort(kind: FileKind): LockstrideError {
  return new LockstrideError("bad-file", `The ${kind} is cut short. Copy or download it again, or use another.`);
}

function damaged(kind: FileKind, cause: string): LockstrideError {
  return new LockstrideError("bad-file", `The ${kind} is damaged: ${cause}. Use another copy of it.`);
}

/** Always a plain array, since `slice` on Node's `Buffer` makes no copy. */
export function toBytes(kind: FileKind, input: unknown): Uint8Array {
  if (ArrayBuffer.isView(input)) return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
  if (Object.prototype.toString.call(input) === "[object ArrayBuffer]") return new Uint8Array(input as ArrayBuffer);
  throw new LockstrideError(
    "bad-file",
    `A ${kind} must be bytes, not ${describe(input)}. Read the file as a Uint8Array, Buffer or ArrayBuffer.`,
  );
}

/** By its first bytes alone. A file that ends within them counts as the first kind that they fit. */
export function kindOf(bytes: Uint8Array): FileKind | undefined {
  const kinds = Object.keys(MAGICS) as FileKind[];
  return kinds.find((kind) => magicOf(kind).every((byte, index) => byte === (bytes[index] ?? byte)));
}

function checkStart(kind: FileKind, bytes: Uint8Array): void {
  if (bytes.length === 0) throw new LockstrideError("bad-file", `The ${kind} is empty. Use another copy of it.`);
  const startsAs = (other: FileKind) => magicOf(other).every((byte, index) => byte === (bytes[index] ?? byte));
  if (!startsAs(kind)) {
    const actual = (Object.keys(MAGICS) as FileKind[]).find(startsAs);
    const problem = actual
      ? `This is a ${actual}, not a ${kind}. ${USES[actual]}`
      : `This is not a Lockstride ${kind}. Check that it is the right file, and that nothing packed or converted it.`;
    throw new LockstrideError("bad-file", problem);
  }
  const version = bytes[MAGIC_BYTES];
  if (version === undefined) throw cutShort(kind);
  if (version === 0) throw damaged(kind, "its format has no version");
  if (version > FORMAT_VERSION) {
    const found = `The ${kind} has format version ${version}, and this Lockstride reads up to ${FORMAT_VERSION}`;
    throw new LockstrideError("incompatible", `${found}. Update Lockstride.`);
  }
}
