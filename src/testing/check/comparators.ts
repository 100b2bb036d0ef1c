export type Comparator = (a: unknown, b: unknown) => unknown;

/** Every pair of a sample is compared, so this sets the cost of watching one sort. */
const SAMPLE_SIZE = 8;

/**
 * Whether a comparator agrees with itself about what it has sorted. Long arrays are sampled twice: neighbours, among
 * which the ties are, and items far apart. `round` moves the samples along.
 */
export function isConsistent(sorted: ArrayLike<unknown>, compare: Comparator, round: number): boolean {
  const sample = (first: number, stride: number) =>
    Array.from({ length: SAMPLE_SIZE }, (_, i) => sorted[first + i * stride]).filter((item) => item !== undefined);
  if (sorted.length <= SAMPLE_SIZE) return isOrdered(sample(0, 1), compare);
  const stride = Math.floor(sorted.length / SAMPLE_SIZE);
  const neighbours = sample(round % (sorted.length - SAMPLE_SIZE + 1), 1);
  return isOrdered(neighbours, compare) && isOrdered(sample(round % stride, stride), compare);
}

/** Ranks the items by their neighbours. A consistent comparator then says of any pair what their ranks say. */
function isOrdered(items: readonly unknown[], compare: Comparator): boolean {
  // A sort takes NaN for 0.
  const sign = (i: number, j: number) => Math.sign(Number(compare(items[i], items[j]))) || 0;
  const ranks = [0];
  for (let i = 1; i < items.length; i++) ranks.push(ranks[i - 1]! + Math.abs(sign(i - 1, i)));
  return items.every((_, i) => items.every((_, j) => sign(i, j) === Math.sign(ranks[i]! - ranks[j]!)));
}
