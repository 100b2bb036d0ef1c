// Walks the state breadth first and hashes two words for each value. docs/formats.md defines the result.
import { BufferList } from "./buffers.ts";
import { type ClassRegistry, PLAIN_OBJECT, type StateType } from "./classes.ts";
import { type Fields, fieldNames, isObject, itemsOf } from "./contents.ts";
import { finishHash, mixWord } from "./hash.ts";
import { NO_KEYS } from "./keys.ts";
import { hashKeys, MAX_SHAPE_KEYS, type Shape, shapeOf } from "./readers.ts";
import { checkObjectCount, explainInvalid, quickProblem, unsupported } from "./validity.ts";
import { current, FLAT_OBJECT, HOLE, mixNumber, mixPair, mixPrimitive, OBJECT, REFERENCE } from "./words.ts";

const MAX_FLAT_ARRAY_LENGTH = 16;

export interface ChecksumOptions {
  /** What a refusal calls the value. Default "state". */
  readonly name?: string | undefined;
  /** As version 1 of the files did: also the bytes that no view reaches, and by no class's `hash`. */
  readonly isVersion1?: boolean;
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
    return new Walk(classes, options?.isVersion1).run(value);
  } catch (failure) {
    throw explainInvalid(value, classes, failure, options?.name);
  } finally {
    current.constants = outer;
  }
}

/** Room for the fields of one object. */
class Row {
  readonly numbers = new Float64Array(MAX_SHAPE_KEYS);
  readonly words = new Int32Array(this.numbers.buffer);
  readonly others: unknown[] = new Array(MAX_SHAPE_KEYS).fill(null);
}

// Making rows costs more than hashing a small state. A walk takes them, so one that starts inside `save` gets its own.
let spareRows: [Row, Row] | undefined;

class Walk {
  private readonly ids = new Map<object, number>();
  private readonly queue: object[] = [];
  private readonly types: StateType[] = [];
  private readonly shapes: (Shape | undefined)[] = [];
  private readonly buffers = new BufferList();
  private readonly outer: Row;
  private readonly inner: Row;
  /** What the latest object was, if it was flat. */
  private flatShape: Shape | undefined = undefined;
  private flatType = PLAIN_OBJECT;

  constructor(
    private readonly classes: ClassRegistry,
    private readonly isVersion1?: boolean,
  ) {
    [this.outer, this.inner] = spareRows ?? [new Row(), new Row()];
    spareRows = undefined;
  }

  run(root: unknown): number {
    let hash = this.value(0, root);
    for (let i = 0; i < this.queue.length; i++) {
      const object = this.queue[i]!;
      const shape = this.shapes[i];
      hash = shape ? this.shaped(hash, object, shape) : this.contents(hash, object, this.types[i]!);
    }
    for (const buffer of this.buffers.canonical(this.isVersion1)) hash = mixBuffer(hash, buffer);
    this.outer.others.fill(null);
    this.inner.others.fill(null);
    spareRows = [this.outer, this.inner];
    return finishHash(hash);
  }

  private value(hash: number, value: unknown): number {
    return isObject(value) ? this.object(hash, value) : mixPrimitive(hash, value);
  }

  /**
   * Remembering an object costs more than hashing a small one. Small ones that hold only primitives cannot be part
   * of a cycle, so they are hashed wherever they occur. Any other is numbered and queued.
   */
  private object(hash: number, object: object): number {
    this.flatShape = undefined;
    const id = this.ids.get(object);
    if (id !== undefined) {
      if (this.types[id]!.kind === "buffer") this.buffers.mention(object as ArrayBuffer);
      return mixPair(hash, id, REFERENCE);
    }
    const type = this.classes.typeOf(object) ?? unsupported();
    let shape: Shape | undefined;
    if (type.kind === "object") {
      const keys = Object.keys(object);
      shape = keys.length <= MAX_SHAPE_KEYS ? shapeOf(keys) : undefined;
      if (shape?.read(object as Fields, this.inner.numbers, this.inner.others)) {
        this.flatShape = shape;
        this.flatType = type;
        return this.row(mixPair(hash, type.hash, FLAT_OBJECT), shape, this.inner);
      }
    } else if (quickProblem(object, type)) {
      unsupported();
    } else if (type.kind === "array" && !type.registered && isFlat(object as unknown[])) {
      return this.elements(mixPair(hash, type.hash, FLAT_OBJECT), object as unknown[]);
    } else if (type.kind === "buffer") {
      this.buffers.mention(object as ArrayBuffer);
    }
    this.ids.set(object, this.queue.length);
    checkObjectCount(this.queue.push(object));
    this.types.push(type);
    this.shapes.push(shape);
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
        const withBuffer = this.object(hash, view.buffer);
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
    if (keys.length <= MAX_SHAPE_KEYS) return this.shaped(start, object, shapeOf(keys));
    checkObjectCount(keys.length);
    let hash = mixWord(start, hashKeys(keys));
    for (const key of keys) hash = this.value(hash, (object as Fields)[key]);
    return hash;
  }

  private shaped(hash: number, object: object, shape: Shape): number {
    shape.read(object as Fields, this.outer.numbers, this.outer.others);
    return this.row(hash, shape, this.outer);
  }

  private row(start: number, shape: Shape, { numbers, words, others }: Row): number {
    let hash = mixWord(start, shape.hash);
    for (let i = 0, count = shape.keys.length; i < count; i++) {
      if (Number.isNaN(numbers[i])) hash = this.value(hash, others[i]) | 0;
      else hash = mixPair(hash, words[2 * i]!, words[2 * i + 1]!);
    }
    return hash;
  }

  private elements(start: number, array: readonly unknown[]): number {
    let hash = mixWord(start, array.length);
    // After two flat objects of one shape, the next is most likely a third.
    let previous: Shape | undefined;
    let guess: Shape | undefined;
    for (let i = 0; i < array.length; i++) {
      const value = array[i];
      if (typeof value === "number") {
        hash = mixNumber(hash, value);
      } else if (!isObject(value)) {
        hash = value === undefined && !(i in array) ? mixPair(hash, 0, HOLE) : mixPrimitive(hash, value);
      } else {
        const { flatType } = this;
        const alike = guess?.mixAlike(mixPair(hash, flatType.hash, FLAT_OBJECT), value as Fields, flatType.prototype);
        hash = alike ?? this.object(hash, value);
        if (alike !== undefined) continue;
        guess = this.flatShape === previous ? previous : undefined;
        previous = this.flatShape;
      }
    }
    return hash;
  }
}

function isFlat(array: readonly unknown[]): boolean {
  return array.length <= MAX_FLAT_ARRAY_LENGTH && !array.some(isObject);
}

function mixBuffer(start: number, buffer: ArrayBuffer): number {
  const words = new Int32Array(buffer, 0, buffer.byteLength >>> 2);
  let hash = start | 0;
  for (let i = 0; i < words.length; i++) hash = mixWord(hash, words[i]!);
  if (words.byteLength === buffer.byteLength) return hash;
  return new Uint8Array(buffer, words.byteLength).reduce(mixWord, hash);
}
