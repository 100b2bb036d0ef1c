// Getting an object's fields by name is most of a checksum's time. A function compiled for one list of keys does it
// without looking keys up or boxing numbers. The result is the same whichever runs.
import { type ClassRegistry, PLAIN_OBJECT, type StateType } from "./classes.ts";
import { type Fields, isObject } from "./contents.ts";
import { hashString } from "./hash.ts";
import { ShapeNode } from "./shapes.ts";
import { mixNumber, mixNumberSource, mixPrimitive } from "./words.ts";

/** Wider objects are dictionaries, whose keys seldom repeat. */
export const MAX_SHAPE_KEYS = 64;
const USES_BEFORE_COMPILING = 256;
const MAX_CACHED_CHARACTERS = 2 ** 18;

/** What the last object in one field or array was. The next is most likely alike. */
export class Guess {
  shape: Shape | undefined = undefined;
  type: StateType = PLAIN_OBJECT;
  /** Shapes are shared between games, and another game may know the same class by another name. */
  classes: ClassRegistry | undefined = undefined;
}

export interface ObjectMixer {
  object(hash: number, object: object, guess: Guess): number;
}

export interface Reader {
  /** Mixes in the fields of a flat object with these keys and that prototype. Null if it has them and is not flat. */
  mixFlat(hash: number, object: Fields, prototype: object | null): number | null | undefined;
  /** For an object that is known to have these keys. */
  mixFields(hash: number, object: Fields, mixer: ObjectMixer): number;
  /** Puts field `i` in `numbers[i]`; if it is NaN or no number, puts NaN there and the field in `others[i]`. */
  read(object: Fields, numbers: Float64Array, others: unknown[]): void;
}

/** One list of keys. It reads objects by loops, which cost the same however an engine has laid them out. */
export class Shape implements Reader {
  readonly hash: number;
  private readonly guesses: Guess[] = [];
  private compiled: Reader | undefined = undefined;
  private uses = 0;

  constructor(readonly keys: readonly string[]) {
    this.hash = hashKeys(keys);
  }

  /** Compiled, once the shape is common. */
  get reader(): Reader {
    if (this.compiled !== undefined) return this.compiled;
    if (++this.uses === USES_BEFORE_COMPILING) this.compiled = compile(this.keys) ?? this;
    return this;
  }

  mixFlat(start: number, object: Fields, prototype: object | null): number | null | undefined {
    if (Reflect.getPrototypeOf(object) !== prototype) return undefined;
    const { keys } = this;
    let hash = start | 0;
    let count = 0;
    let isFlat = true;
    for (const key in object) {
      // biome-ignore lint/suspicious/noPrototypeBuiltins: V8 removes this form from a for-in loop, but not Object.hasOwn
      if (!Object.prototype.hasOwnProperty.call(object, key)) continue;
      if (key !== keys[count++]) return undefined;
      const value = object[key];
      if (typeof value === "number") hash = mixNumber(hash, value);
      else if (isObject(value)) isFlat = false;
      else hash = mixPrimitive(hash, value) | 0;
    }
    if (count !== keys.length) return undefined;
    return isFlat ? hash : null;
  }

  mixFields(start: number, object: Fields, mixer: ObjectMixer): number {
    const { guesses, keys } = this;
    let hash = start | 0;
    let count = 0;
    // Its own keys come first.
    for (const key in object) {
      if (count === keys.length) break;
      const value = object[key];
      if (typeof value === "number") hash = mixNumber(hash, value);
      else if (isObject(value)) {
        guesses[count] ??= new Guess();
        hash = mixer.object(hash, value, guesses[count]!) | 0;
      } else hash = mixPrimitive(hash, value) | 0;
      count++;
    }
    return hash;
  }

  read(object: Fields, numbers: Float64Array, others: unknown[]): void {
    for (let i = 0; i < this.keys.length; i++) {
      const value = object[this.keys[i]!];
      numbers[i] = typeof value === "number" ? value : Number.NaN;
      others[i] = value;
    }
  }
}

export function hashKeys(keys: readonly string[]): number {
  let hash = keys.length;
  for (const key of keys) hash = hashString(key, hash);
  return hash | 0;
}

let mayCompile = true;

function compile(keys: readonly string[]): Reader | undefined {
  const each = (statement: (i: number) => string) => keys.map((_, i) => statement(i)).join("\n");
  // A JSON string is a JavaScript string literal, so no key can become code.
  const loads = each((i) => `const v${i} = object[${JSON.stringify(keys[i])}];`);
  const ifNumber = (i: number) => `if (typeof v${i} === "number" && v${i} === v${i})`;
  const isNested = (i: number) => `typeof v${i} === "object" && v${i} !== null`;
  const mix = (i: number) =>
    `${ifNumber(i)} { ${mixNumberSource(`v${i}`)} } else hash = mixPrimitive(hash, v${i}) | 0;`;
  // Once an engine has checked an object's layout for these loads, its keys and prototype cost next to nothing.
  const source = `const float = new Float64Array(1), words = new Int32Array(float.buffer);
  return {
    mixFlat(hash, object, prototype) {
      let count = 0, word;
      for (const key in object) {
        if (Object.prototype.hasOwnProperty.call(object, key) && key !== keys[count++]) return;
      }
      if (count !== ${keys.length}) return;
      ${loads}
      if (Object.getPrototypeOf(object) !== prototype) return;
      ${each((i) => `if (${isNested(i)}) return null;`)}
      ${each(mix)}
      return hash;
    },
    mixFields(hash, object, mixer) {
      let word;
      ${loads}
      ${each((i) => `if (${isNested(i)}) hash = mixer.object(hash, v${i}, guesses[${i}]) | 0; else ${mix(i)}`)}
      return hash;
    },
    read(object, numbers, others) {
      ${loads}
      ${each((i) => `${ifNumber(i)} numbers[${i}] = v${i}; else { numbers[${i}] = NaN; others[${i}] = v${i}; }`)}
    },
  };`;
  return tryCompile(source, { keys, mixPrimitive, guesses: keys.map(() => new Guess()) });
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
