// Engines differ in the last bit of `Math.sin` and its kin. These are built from arithmetic, `sqrt` and bit operations
// alone, which IEEE 754 and the language define exactly.
import acos from "@stdlib/math-base-special-acos";
import asin from "@stdlib/math-base-special-asin";
import atan from "@stdlib/math-base-special-atan";
import cbrt from "@stdlib/math-base-special-cbrt";
import cos from "@stdlib/math-base-special-cos";
import exp from "@stdlib/math-base-special-exp";
import log from "@stdlib/math-base-special-ln";
import sin from "@stdlib/math-base-special-sin";
import tan from "@stdlib/math-base-special-tan";
import { atan2 } from "./math/atan2.ts";
import { hypot } from "./math/hypot.ts";
import { pow } from "./math/pow.ts";

/**
 * Spelled out, so that the published types do not depend on the bundled packages.
 *
 * @inline
 */
export interface DeterministicMath {
  readonly sin: (x: number) => number;
  readonly cos: (x: number) => number;
  readonly tan: (x: number) => number;
  readonly asin: (x: number) => number;
  readonly acos: (x: number) => number;
  readonly atan: (x: number) => number;
  readonly atan2: (y: number, x: number) => number;
  readonly exp: (x: number) => number;
  /** The natural logarithm. */
  readonly log: (x: number) => number;
  /** Use it in place of `**` too. */
  readonly pow: (base: number, exponent: number) => number;
  readonly hypot: (...values: number[]) => number;
  readonly cbrt: (x: number) => number;
}

/**
 * Stand-ins for the functions of `Math` whose results differ between engines, with the same bits everywhere.
 * `Math.sqrt`, `abs`, `floor`, `round`, `fround`, `min`, `max` and `imul` are safe as they are.
 *
 * @example
 * const [dx, dy] = [3, 4];
 * const angle = math.atan2(dy, dx);
 * const step = { x: math.cos(angle), y: math.sin(angle) };
 */
export const math: DeterministicMath = { sin, cos, tan, asin, acos, atan, atan2, exp, log, pow, hypot, cbrt };
