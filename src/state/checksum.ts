// Walks the state breadth first and hashes two words for each value. docs/formats.md defines the result.
import { BufferList } from "./buffers.ts";
import { ARRAY, type ClassRegistry, type StateType } from "./classes.ts";
import { type Fields, fieldNames, isObject, itemsOf } from "./contents.ts";
import { finishHash, mixWord } from "./hash.ts";
import { NO_KEYS } from "./keys.ts";
import { Numbering } from "./numbering.ts";
import { ReaderChoice } from "./reader-choice.ts";
import { Guess, hashKeys, MAX_SHAPE_KEYS, type ObjectMixer, type Reader, type Shape, shapeOf } from "./readers.ts";
import { checkObjectCount, explainInvalid, quickProblem, unsupported } from "./validity.ts";
import { current, FLAT_OBJECT, HOLE, mixNumber, mixPair, mixPrimitive, OBJECT, REFERENCE } from "./words.ts";

const MAX_FLAT_ARRAY_LENGTH = 16;

const choices = new WeakMap<ClassRegistry, ReaderChoice>();
/** By the root of the state. */
const numberings = new WeakMap<object, Numbering>();
const LEAST_KEPT_OBJECTS = 64;

export interface ChecksumOptions {
  /** What a refusal calls the value. Default "state". */
  readonly name?: string | undefined;
  /** As version 1 of the files did: also the bytes that no view reaches, and by no class's `hash`. */
  readonly isVersion1?: boolean;
  /** A clock, for a caller that hashes on every tick. The walk's times then choose the faster way to read objects. */
  readonly now?: (() => number) | undefined;
}

/**
 * A uint32 of the state, the same on every engine and for a restored snapshot. It leaves out what is slow to find:
 * attributes, fields that are not enumerable, and extra properties of arrays, buffers and views.
 * Throws `invalid-state`, naming the path, for a value on its way that a state cannot hold.
 */
export function checksumState(value: unknown, classes: ClassRegistry, options?: ChecksumOptions): number {
  const outer = current.constants;
  current.constants = classes.constants;
  try {
    const choice = choices.get(classes) ?? new ReaderChoice();
    choices.set(classes, choice);
    const root = value as object;
    const numbering = numberings.get(root) ?? new Numbering();
    // A walk that fails leaves it unfit for another.
    numberings.delete(root);
    const walk = new Walk(classes, numbering, choice.usesLoops, options?.isVersion1);
    const now = options?.now;
    const startedAt = now?.() ?? 0;
    const hash = walk.run(value);
    if (now) choice.note(now() - startedAt, walk.objectCount);
    if (numbering.queue.length >= LEAST_KEPT_OBJECTS && numbering.endWalk()) numberings.set(root, numbering);
    return hash;
  } catch (failure) {
    throw explainInvalid(value, classes, failure, options?.name);
  } finally {
    current.constants = outer;
  }
}

class Walk implements ObjectMixer {
  objectCount = 0;
  private readonly buffers = new BufferList();
  /** For all that is not a field of a shape. */
  private readonly guess = new Guess();

  constructor(
    private readonly classes: ClassRegistry,
    private readonly numbering: Numbering,
    private readonly usesLoops: boolean,
    private readonly isVersion1?: boolean,
  ) {}

  run(root: unknown): number {
    let hash = this.value(0, root);
    const { queue } = this.numbering;
    for (let i = 0; i < queue.length; i++) {
      const { object, shape, type } = queue[i]!;
      if (shape) hash = this.readerOf(shape).mixFields(mixWord(hash, shape.hash), object as Fields, this);
      else hash = this.contents(hash, object, type);
    }
    for (const buffer of this.buffers.canonical(this.isVersion1)) hash = mixBuffer(hash, buffer);
    return finishHash(hash);
  }

  /**
   * Remembering an object costs more than hashing a small one. Small ones that hold only primitives cannot be part
   * of a cycle, so they are hashed wherever they occur. Any other is numbered and queued.
   */
  object(hash: number, object: object, guess: Guess): number {
    this.objectCount++;
    if (Array.isArray(object)) {
      const mixed = mixFlatArray(hash, object);
      if (mixed !== undefined) return mixed;
    } else if (guess.shape !== undefined && guess.classes === this.classes && !ArrayBuffer.isView(object)) {
      const mixed = this.shaped(hash, object, guess.type, guess.shape);
      if (mixed !== undefined) return mixed;
    }
    return this.unexpected(hash, object, guess);
  }

  private readerOf(shape: Shape): Reader {
    return this.usesLoops ? shape : shape.reader;
  }

  private value(hash: number, value: unknown): number {
    return isObject(value) ? this.object(hash, value, this.guess) : mixPrimitive(hash, value);
  }

  /** Nothing if the object has another type or shape. */
  private shaped(hash: number, object: object, type: StateType, shape: Shape): number | undefined {
    const start = mixWord(mixPair(hash, type.hash, FLAT_OBJECT), shape.hash);
    const flat = this.readerOf(shape).mixFlat(start, object as Fields, type.prototype);
    return flat === null ? this.numbered(hash, object, type, shape) : flat;
  }

  private unexpected(hash: number, object: object, guess: Guess): number {
    guess.shape = undefined;
    const found = this.numbering.find(object);
    if (found && this.numbering.isQueued(found)) return this.numbered(hash, object, found.type, found.shape);
    const type = this.classes.typeOf(object) ?? unsupported();
    if (type.kind === "object") {
      const keys = Object.keys(object);
      if (keys.length <= MAX_SHAPE_KEYS) {
        guess.type = type;
        guess.classes = this.classes;
        guess.shape = shapeOf(keys);
        return this.shaped(hash, object, type, guess.shape) ?? unsupported();
      }
    } else if (quickProblem(object, type)) {
      unsupported();
    }
    return this.numbered(hash, object, type, undefined);
  }

  private numbered(hash: number, object: object, type: StateType, shape: Shape | undefined): number {
    const { numbering } = this;
    if (shape === undefined && type.kind === "buffer") this.buffers.mention(object as ArrayBuffer);
    const found = numbering.find(object);
    if (found !== undefined && numbering.isQueued(found)) return mixPair(hash, found.id, REFERENCE);
    checkObjectCount(numbering.add(object, found, type, shape));
    return mixPair(hash, type.hash, OBJECT);
  }

  private contents(hash: number, object: object, type: StateType): number {
    switch (type.kind) {
      case "object":
        return this.fields(hash, object, Object.keys(object));
      case "foreign": {
        const foreign = type.foreign!;
        return this.value(hash, foreign.hash && !this.isVersion1 ? foreign.hash(object) : foreign.save(object));
      }
      case "buffer":
        return mixWord(hash, (object as ArrayBuffer).byteLength);
      case "view": {
        const view = object as ArrayBufferView;
        const withBuffer = this.value(hash, view.buffer);
        this.buffers.addView(view);
        return mixPair(withBuffer, view.byteOffset, view.byteLength);
      }
      default: {
        const keys = type.registered || type.kind !== "array" ? fieldNames(object) : NO_KEYS;
        const withFields = type.registered || keys.length > 0 ? this.fields(hash, object, keys) : hash;
        return this.elements(withFields, type.kind === "array" ? (object as unknown[]) : itemsOf(object, type.kind));
      }
    }
  }

  private fields(start: number, object: object, keys: readonly string[]): number {
    checkObjectCount(keys.length);
    let hash = mixWord(start, hashKeys(keys));
    for (const key of keys) hash = this.value(hash, (object as Fields)[key]);
    return hash;
  }

  private elements(start: number, array: readonly unknown[]): number {
    let hash = mixWord(start, array.length);
    for (let i = 0; i < array.length; i++) {
      const value = array[i];
      if (typeof value === "number") hash = mixNumber(hash, value);
      else if (isObject(value)) hash = this.object(hash, value, this.guess) | 0;
      else hash = value === undefined && !(i in array) ? mixPair(hash, 0, HOLE) : mixPrimitive(hash, value) | 0;
    }
    return hash;
  }
}

/** Nothing unless it is a short, plain array of primitives. */
function mixFlatArray(start: number, array: readonly unknown[]): number | undefined {
  const { length } = array;
  if (length > MAX_FLAT_ARRAY_LENGTH || Reflect.getPrototypeOf(array) !== Array.prototype) return undefined;
  let hash = mixWord(mixPair(start, ARRAY.hash, FLAT_OBJECT), length);
  for (let i = 0; i < length; i++) {
    const value = array[i];
    if (typeof value === "number") hash = mixNumber(hash, value);
    else if (isObject(value)) return undefined;
    else hash = value === undefined && !(i in array) ? mixPair(hash, 0, HOLE) : mixPrimitive(hash, value) | 0;
  }
  return hash;
}

function mixBuffer(start: number, buffer: ArrayBuffer): number {
  const words = new Int32Array(buffer, 0, buffer.byteLength >>> 2);
  let hash = start | 0;
  for (let i = 0; i < words.length; i++) hash = mixWord(hash, words[i]!);
  if (words.byteLength === buffer.byteLength) return hash;
  return new Uint8Array(buffer, words.byteLength).reduce(mixWord, hash);
}
