import { sha256 } from "@noble/hashes/sha2.js";
import { encodeMessage, type ListedFile } from "../../wire/messages.ts";
import type { Content } from "../replica/content.ts";

/** Files travel in pieces, so that neither compressing nor verifying one holds up a tick. */
export const PIECE_BYTES = 64 * 1024;

/** A match's content, with the list by which it is compared and fetched. */
export interface PackedContent {
  readonly files: Content;
  /** In the order of the names. */
  readonly list: ListedFile[];
  /** Of the list, and so of every file. */
  readonly hash: Uint8Array;
}

/** What the replica has: a host's from the start, and a joiner's from its first snapshot. */
export class MatchContent {
  /** What this peer's player last sent to the master, so that it need not come back. */
  offered: PackedContent | undefined;

  constructor(public packed: PackedContent = packContent({})) {}

  install(packed: PackedContent): void {
    this.packed = packed;
  }

  offer(packed: PackedContent): void {
    this.offered = packed;
  }
}

export function packContent(files: Content): PackedContent {
  const list = Object.keys(files)
    .sort()
    .map((name) => ({ name, size: files[name]!.length, hash: sha256(files[name]!) }));
  return { files, list, hash: hashOfList(list) };
}

export function hashOfList(list: ListedFile[]): Uint8Array {
  return sha256(encodeMessage({ kind: "contentList", files: list }));
}

export function sizeOf(list: readonly { size: number }[]): number {
  return list.reduce((sum, { size }) => sum + size, 0);
}
