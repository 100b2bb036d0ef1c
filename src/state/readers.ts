// Getting an object's fields by name is most of a checksum's time. A function compiled for one list of keys does it
// without looking keys up or boxing numbers. The result is the same whichever runs.
import { type Fields, isObject } from "./contents.ts";
import { hashString, mixWord } from "./hash.ts";
import { ShapeNode } from "./shapes.ts";
import { mixNumberSource, mixPrimitive } from "./words.ts";

/** Wider objects are dictionaries, whose keys seldom repeat. */
export const MAX_SHAPE_KEYS = 64;
const READS_BEFORE_COMPILING = 256;
const MAX_CACHED_CHARACTERS = 2 ** 18;

type Compiled = Pick<Shape, "read" | "mixAlike">;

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

  /** A short cut for a guess: mixes in the shape and the fields, if the object is flat with these keys and that prototype. */
  mixAlike(start: number, object: Fields, prototype: object | null): number | undefined {
    if (Array.isArray(object) || ArrayBuffer.isView(object)) return undefined;
    let hash = mixWord(start, this.hash);
    if (this.compiled !== undefined) return this.compiled.mixAlike(hash, object, prototype);
    if (mayCompile || Object.getPrototypeOf(object) !== prototype) return undefined;
    let count = 0;
    for (const key in object) {
      // biome-ignore lint/suspicious/noPrototypeBuiltins: V8 removes this form from a for-in loop, but not Object.hasOwn
      if (key !== this.keys[count++] || !Object.prototype.hasOwnProperty.call(object, key)) return undefined;
      const value = object[key];
      if (isObject(value)) return undefined;
      hash = mixPrimitive(hash, value);
    }
    return count === this.keys.length ? hash : undefined;
  }
}

export function hashKeys(keys: readonly string[]): number {
  let hash = keys.length;
  for (const key of keys) hash = hashString(key, hash);
  return hash | 0;
}

let mayCompile = true;

function compile(keys: readonly string[]): Compiled | undefined {
  const each = (statement: (i: number) => string) => keys.map((_, i) => statement(i)).join("\n");
  // A JSON string is a JavaScript string literal, so no key can become code.
  const loads = each((i) => `const v${i} = object[${JSON.stringify(keys[i])}];`);
  const ifNumber = (i: number) => `if (typeof v${i} === "number" && v${i} === v${i})`;
  const isNested = (i: number) => `typeof v${i} === "object" && v${i} !== null`;
  const copies = each(
    (i) => `${ifNumber(i)} numbers[${i}] = v${i};
      else { numbers[${i}] = NaN; others[${i}] = v${i}; if (${isNested(i)}) flat = false; }`,
  );
  const mixes = each(
    (i) => `${ifNumber(i)} { ${mixNumberSource(`v${i}`)} }
      else if (${isNested(i)}) return; else hash = mixPrimitive(hash, v${i}) | 0;`,
  );
  // Once an engine has checked an object's layout for these loads, its keys and prototype cost next to nothing.
  const source = `const float = new Float64Array(1), words = new Int32Array(float.buffer);
  return {
    read(object, numbers, others) { let flat = true; ${loads} ${copies} return flat; },
    mixAlike(hash, object, prototype) {
      let count = 0, word;
      for (const key in object) {
        if (key !== keys[count++] || !Object.prototype.hasOwnProperty.call(object, key)) return;
      }
      if (count !== ${keys.length}) return;
      ${loads}
      if (Object.getPrototypeOf(object) !== prototype) return;
      ${mixes}
      return hash;
    },
  };`;
  return tryCompile(source, { keys, mixPrimitive });
}

/** Runs the body of a function that has these variables. Nothing where that is forbidden. */
export function tryCompile<T>(body: string, variables: Record<string, unknown>): T | undefined {
  try {
    return mayCompile ? new Function(...Object.keys(variables), body)(...Object.values(variables)) : undefined;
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
