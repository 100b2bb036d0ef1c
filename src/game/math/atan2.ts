import libraryAtan2 from "@stdlib/math-base-special-atan2";

/** The library answers +π for -π when `y / x` is too small to be told from zero. */
export function atan2(y: number, x: number): number {
  const angle = libraryAtan2(y, x);
  return y < 0 && angle > 0 ? -angle : angle;
}
