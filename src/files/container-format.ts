// What saves, replays, journals and desync reports share: a magic number, a version, then records that check themselves.

import { ByteWriter } from "../base/bytes.ts";
import { hashBytes } from "../state/hash.ts";

export const FORMAT_VERSION = 2;
export const MAGICS = { save: "LKSTSAVE", replay: "LKSTPLAY", "desync report": "LKSTDIFF", journal: "LKSTJRNL" };
/** A kind, the payload's length, the payload's hash, and a hash of these three. */
export const RECORD_HEAD_BYTES = 13;

export type FileKind = keyof typeof MAGICS;

export interface FileRecord {
  readonly kind: number;
  readonly payload: Uint8Array;
}

export function encodeFile(kind: FileKind, records: readonly FileRecord[]): Uint8Array {
  return encodeRecords(records, Uint8Array.of(...magicOf(kind), FORMAT_VERSION));
}

export function encodeRecords(records: readonly FileRecord[], before: Uint8Array = new Uint8Array(0)): Uint8Array {
  const bytes = new Uint8Array(records.reduce((sum, record) => sum + sizeOf(record), before.length));
  bytes.set(before);
  let offset = before.length;
  for (const record of records) {
    const { kind, payload } = record;
    const head = new ByteWriter(RECORD_HEAD_BYTES).u8(kind).u32(payload.length).u32(hashBytes(payload));
    bytes.set(head.u32(hashBytes(head.finish())).finish(), offset);
    bytes.set(payload, offset + RECORD_HEAD_BYTES);
    offset += sizeOf(record);
  }
  return bytes;
}

export function sizeOf({ payload }: FileRecord): number {
  return RECORD_HEAD_BYTES + payload.length;
}

export function encodeWholeFile(kind: FileKind, payloads: readonly Uint8Array[]): Uint8Array {
  return encodeFile(
    kind,
    payloads.map((payload, index) => ({ kind: index + 1, payload })),
  );
}

export function magicOf(kind: FileKind): number[] {
  return Array.from(MAGICS[kind], (letter) => letter.charCodeAt(0));
}
