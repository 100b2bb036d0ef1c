// Within these, squares and their sum neither overflow nor lose digits that count.
const SMALLEST_SAFE = 1e-140;
const LARGEST_SAFE = 1e140;
/** 2^600, written out because `**` may differ between engines. Scaling by a power of two is exact. */
const SCALE = 4.149515568880993e180;

/** Sums the squares themselves, so that whole distances such as `hypot(5, 12)` come out whole. */
export function hypot(...values: number[]): number {
  let largest = 0;
  for (const value of values) if (Math.abs(value) > largest) largest = Math.abs(value);
  if (largest === Number.POSITIVE_INFINITY) return largest;
  const scale = largest > LARGEST_SAFE ? 1 / SCALE : largest < SMALLEST_SAFE ? SCALE : 1;
  let sum = 0;
  for (const value of values) sum += value * scale * (value * scale);
  return Math.sqrt(sum) / scale;
}
