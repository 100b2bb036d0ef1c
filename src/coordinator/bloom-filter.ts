// A Bloom filter of one cache line for each listing. A search tests these, side by side in memory, and reads only the
// listings that may match. A very long text fills its filter, and is then always read.

import type { SearchText } from "../wire/search.ts";

export const FILTER_WORDS = 16;
const SPACE = 0x20;

/** Marks every run of three characters within a word, each tag, and each of the `traits`. */
export function bloomFilterOf({ all, tags }: SearchText, traits: readonly string[]): Int32Array {
  const filter = new Int32Array(FILTER_WORDS);
  function mark(hash: number): void {
    const bit = Math.imul(hash ^ (hash >>> 15), 0x9e3779b1) >>> 23;
    filter[bit >> 5]! |= 1 << bit;
  }
  for (let at = 2; at < all.length; at++) {
    const isInWord =
      all.charCodeAt(at - 2) !== SPACE && all.charCodeAt(at - 1) !== SPACE && all.charCodeAt(at) !== SPACE;
    if (isInWord) mark(hashOf(all, at - 2, at + 1, 0));
  }
  // A whole text has no neighbours to make up for a chance hit, so it gets three bits.
  for (const text of [...tags, ...traits])
    for (let seed = 1; seed <= 3; seed++) mark(hashOf(text, 0, text.length, seed));
  return filter;
}

/** Whether the filter in that row of the table has every mark of the wanted one. */
export function covers(table: Int32Array, row: number, wanted: Int32Array): boolean {
  for (let word = 0; word < FILTER_WORDS; word++) {
    if (wanted[word]! & ~table[row * FILTER_WORDS + word]!) return false;
  }
  return true;
}

function hashOf(text: string, from: number, to: number, seed: number): number {
  let hash = 0x811c9dc5 + seed;
  for (let at = from; at < to; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}
