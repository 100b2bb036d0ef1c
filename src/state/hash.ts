// MurmurHash3 (x86, 32 bits). It is not cryptographic. Replays store its results, so they must never change.

/** One round, in signed 32-bit integers, which engines keep unboxed. A bijection in each argument. */
export function mixWord(hash: number, word: number): number {
  const mixed = hash ^ scramble(word);
  return (Math.imul((mixed << 13) | (mixed >>> 19), 5) + (0xe6546b64 | 0)) | 0;
}

function scramble(word: number): number {
  const product = Math.imul(word, 0xcc9e2d51);
  return Math.imul((product << 15) | (product >>> 17), 0x1b873593);
}

/** Lets every bit of the running hash affect every bit of the result. */
export function finishHash(hash: number): number {
  const first = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
  return (second ^ (second >>> 16)) >>> 0;
}

/** Folds a uint32 into a running uint32 hash. Changing either argument alone always changes the result. */
export function mixHash(hash: number, word: number): number {
  return mixWord(hash, word) >>> 0;
}

export function hashBytes(bytes: Uint8Array, seed = 0): number {
  const whole = bytes.length - (bytes.length % 4);
  let hash = seed | 0;
  for (let i = 0; i < whole; i += 4) {
    hash = mixWord(hash, bytes[i]! | (bytes[i + 1]! << 8) | (bytes[i + 2]! << 16) | (bytes[i + 3]! << 24));
  }
  let tail = 0;
  for (let i = bytes.length - 1; i >= whole; i--) tail = (tail << 8) | bytes[i]!;
  return finishHash(hash ^ scramble(tail) ^ bytes.length);
}

/** Equals `hashBytes` of the text as UTF-16LE, which keeps lone surrogates apart. */
export function hashString(text: string, seed = 0): number {
  const whole = text.length & ~1;
  let hash = seed | 0;
  for (let i = 0; i < whole; i += 2) hash = mixWord(hash, text.charCodeAt(i) | (text.charCodeAt(i + 1) << 16));
  if (whole < text.length) hash ^= scramble(text.charCodeAt(whole));
  return finishHash(hash ^ (text.length * 2));
}
