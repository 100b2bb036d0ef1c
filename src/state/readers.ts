// Copying an object's fields out by name is most of a checksum's time. A function compiled for one list of keys does
// it without looking keys up or boxing numbers. Readers only copy, so which one runs cannot affect the result.
import { type Fields, isObject } from "./contents.ts";
import { hashString } from "./hash.ts";
import { ShapeNode } from "./shapes.ts";

/** Wider objects are dictionaries, whose keys seldom repeat. */
export const MAX_SHAPE_KEYS = 64;
const READS_BEFORE_COMPILING = 256;
const MAX_CACHED_CHARACTERS = 2 ** 18;

type Compiled = Pick<Shape, "read" | "readAlike">;

export class Shape {
  readonly hash: number;
  private compiled: Compiled | undefined = undefined;
  private reads = 0;

  constructor(readonly keys: readonly string[]) {
    this.hash = hashKeys(keys);
  }

  /**
   * Puts field `i` in `numbers[i]`; if it is NaN or no number, puts NaN there and the field in `others[i]`.
   * Returns whether the object is flat: all its fields are primitives.
   */
  read(object: Fields, numbers: Float64Array, others: unknown[]): boolean {
    if (this.compiled !== undefined) return this.compiled.read(object, numbers, others);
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

  /** A short cut for a guess: true only if it has read a flat object with these keys and that prototype. */
  readAlike(object: Fields, prototype: object | null, numbers: Float64Array, others: unknown[]): boolean {
    if (Array.isArray(object) || ArrayBuffer.isView(object)) return false;
    if (this.compiled !== undefined) return this.compiled.readAlike(object, prototype, numbers, others);
    if (mayCompile || Object.getPrototypeOf(object) !== prototype) return false;
    let count = 0;
    for (const key in object) {
      // biome-ignore lint/suspicious/noPrototypeBuiltins: V8 removes this form from a for-in loop, but not Object.hasOwn
      if (key !== this.keys[count] || !Object.prototype.hasOwnProperty.call(object, key)) return false;
      const value = object[key];
      if (isObject(value)) return false;
      numbers[count] = typeof value === "number" ? value : Number.NaN;
      others[count++] = value;
    }
    return count === this.keys.length;
  }
}

export function hashKeys(keys: readonly string[]): number {
  let hash = keys.length;
  for (const key of keys) hash = hashString(key, hash);
  return hash | 0;
}

let mayCompile = true;

function compile(keys: readonly string[]): Compiled | undefined {
  // A JSON string is a JavaScript string literal, so no key can become code.
  const steps = keys.map(
    (key, i) => `value = object[${JSON.stringify(key)}];
      if (typeof value === "number" && value === value) numbers[${i}] = value;
      else { numbers[${i}] = NaN; others[${i}] = value; flat &&= typeof value !== "object" || value === null; }`,
  );
  const copy = `let value, flat = true; ${steps.join("\n")}`;
  // Once an engine has checked an object's layout for these loads, its keys and prototype cost next to nothing.
  const source = `return {
    read(object, numbers, others) { ${copy} return flat; },
    readAlike(object, prototype, numbers, others) {
      let count = 0;
      for (const key in object) {
        if (key !== keys[count++] || !Object.prototype.hasOwnProperty.call(object, key)) return false;
      }
      if (count !== ${keys.length}) return false;
      ${copy}
      return flat && Object.getPrototypeOf(object) === prototype;
    },
  };`;
  try {
    return new Function("keys", source)(keys);
  } catch {
    // A content security policy forbids it. Asking once keeps the page's violation reports to one.
    mayCompile = false;
    return undefined;
  }
}

let shapes = new ShapeNode<Shape>();
let cachedCharacters = 0;

/** The latest shape of each width. Most objects are like one met just before. */
const recent: (Shape | undefined)[] = Array.from({ length: MAX_SHAPE_KEYS + 1 });

export function shapeOf(keys: readonly string[]): Shape {
  const latest = recent[keys.length];
  if (latest !== undefined && startsWith(latest.keys, keys)) return latest;
  const shape = shapes.find(keys).value ?? addShape(keys);
  recent[keys.length] = shape;
  return shape;
}

function startsWith(list: readonly string[], keys: readonly string[]): boolean {
  for (let i = 0; i < keys.length; i++) if (!Object.is(list[i], keys[i])) return false;
  return true;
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
