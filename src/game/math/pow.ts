import positivePow from "@stdlib/math-base-special-pow";

/** The library parts from the language at NaN, -0, -1 and the infinities, so signs and those cases are settled here. */
export function pow(base: number, exponent: number): number {
  if (exponent === 0) return 1;
  if (Math.abs(base) === 1 && !Number.isFinite(exponent)) return Number.NaN;
  const magnitude = positivePow(Math.abs(base), exponent);
  if (base > 0 || Object.is(base, 0) || !Number.isFinite(exponent)) return magnitude;
  if (Number.isInteger(exponent)) return exponent % 2 === 0 ? magnitude : -magnitude;
  return base === 0 || base === Number.NEGATIVE_INFINITY ? magnitude : Number.NaN;
}
