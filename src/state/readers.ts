// Copying an object's fields out by name is most of a checksum's time. A function compiled for one list of keys does
// it without looking keys up or boxing numbers. Readers only copy, so which one runs cannot affect the result.
import { type Fields, isObject } from "./contents.ts";
import { hashString } from "./hash.ts";
import { ShapeNode } from "./shapes.ts";

/** Wider objects are dictionaries, whose keys seldom repeat. */
export const MAX_SHAPE_KEYS = 64;
const READS_BEFORE_COMPILING = 256;
const MAX_CACHED_CHARACTERS = 2 ** 18;

/**
 * Puts field `i` in `numbers[i]`; if it is NaN or no number, puts NaN there and the field in `others[i]`.
 * Returns whether all fields are primitives.
 */
type Reader = (object: Fields, numbers: Float64Array, others: unknown[]) => boolean;

export class Shape {
  readonly hash: number;
  private compiled: Reader | undefined = undefined;
  private reads = 0;

  constructor(readonly keys: readonly string[]) {
    this.hash = hashKeys(keys);
  }

  read(object: Fields, numbers: Float64Array, others: unknown[]): boolean {
    if (this.compiled !== undefined) return this.compiled(object, numbers, others);
    if (mayCompile && ++this.reads === READS_BEFORE_COMPILING) this.compiled = compile(this.keys);
    let flat = true;
    for (let i = 0; i < this.keys.length; i++) {
      const value = object[this.keys[i]!];
      numbers[i] = typeof value === "number" ? value : Number.NaN;
      others[i] = value;
      if (isObject(value)) flat = false;
    }
    return flat;
  }
}

export function hashKeys(keys: readonly string[]): number {
  let hash = keys.length;
  for (const key of keys) hash = hashString(key, hash);
  return hash | 0;
}

let mayCompile = true;

function compile(keys: readonly string[]): Reader | undefined {
  // A JSON string is a JavaScript string literal, so no key can become code.
  const steps = keys.map(
    (key, i) => `value = object[${JSON.stringify(key)}];
      if (typeof value === "number" && value === value) numbers[${i}] = value;
      else { numbers[${i}] = NaN; others[${i}] = value; if (typeof value === "object" && value !== null) flat = false; }`,
  );
  try {
    return new Function(
      "object",
      "numbers",
      "others",
      `let value, flat = true; ${steps.join("\n")} return flat;`,
    ) as Reader;
  } catch {
    // A content security policy forbids it. Asking once keeps the page's violation reports to one.
    mayCompile = false;
    return undefined;
  }
}

let shapes = new ShapeNode<Shape>();
let cachedCharacters = 0;

export function shapeOf(keys: readonly string[]): Shape {
  return shapes.find(keys).value ?? addShape(keys);
}

function addShape(keys: readonly string[]): Shape {
  for (const key of keys) cachedCharacters += key.length + 1;
  const shape = new Shape(keys);
  shapes.find(keys).value = shape;
  if (cachedCharacters > MAX_CACHED_CHARACTERS) {
    shapes = new ShapeNode();
    cachedCharacters = 0;
  }
  return shape;
}
