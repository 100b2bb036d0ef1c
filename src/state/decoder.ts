import { ByteReader } from "../base/bytes.ts";
import { LockstrideError, MalformedError } from "../base/errors.ts";
import { BARE_OBJECT, type ClassRegistry, type Kind, PLAIN_OBJECT, type StateType, VIEWS } from "./classes.ts";
import { isIndex } from "./contents.ts";
import { ForeignLoader, Placeholder } from "./foreign.ts";
import { formatValue } from "./format.ts";
import { expectKeys } from "./keys.ts";
import { MAX_ARRAY_LENGTH, MAX_OBJECTS, MAX_SNAPSHOT_BYTES } from "./limits.ts";
import { ObjectFactory } from "./object-factory.ts";
import { ALL_FLAGS, type Attributes, applyAttributes, descriptorOf, LOCKS } from "./properties.ts";
import {
  BARE_SHAPE,
  CLASS_KINDS,
  FIRST_CLASS_SHAPE,
  FIRST_TAG,
  FLOAT_BITS,
  FORMAT_VERSION,
  MAGIC,
  ONE_BYTE_LIMIT,
  PLAIN_SHAPE,
  Tag,
} from "./snapshot-format.ts";

/** Few enough to pass as arguments on any engine. */
const STRING_CHUNK_LENGTH = 4096;

/** Reads one untrusted snapshot. */
export class Decoder {
  private readonly reader: ByteReader;
  private readonly objects: object[] = [];
  /** For each object, its shape, or its kind if it is a built-in container. */
  private readonly layouts: (ObjectFactory | Kind)[] = [];
  private readonly strings: string[] = [];
  private readonly bigints = new Map<string, bigint>();
  private readonly shapes: ObjectFactory[] = [];
  private readonly references: object[] = [];
  /** The objects whose contents end in details. */
  private readonly detailed = new Set<object>();
  private readonly attributes: [object, Attributes][] = [];
  private readonly foreign: ForeignLoader;
  /** Memory is reserved before the bytes that fill it are read, so it is charged against the snapshot's length. */
  private unclaimedBytes: number;

  constructor(
    bytes: Uint8Array,
    private readonly classes: ClassRegistry,
  ) {
    if (bytes.length > MAX_SNAPSHOT_BYTES) throw new MalformedError(`a snapshot is above ${MAX_SNAPSHOT_BYTES} bytes`);
    this.reader = new ByteReader(bytes);
    this.foreign = new ForeignLoader(classes);
    this.unclaimedBytes = bytes.length;
  }

  run(): unknown {
    const { reader, objects, layouts } = this;
    this.header();
    const root = this.value(reader.u8());
    for (let id = 0; id < objects.length; id++) this.contents(objects[id]!, layouts[id]!);
    for (let id = 0; id < objects.length; id++) {
      if (layouts[id] !== "buffer") continue;
      const target = new Uint8Array(objects[id] as ArrayBuffer);
      target.set(reader.bytes(target.length));
    }
    reader.end();
    let shared: Set<object> | undefined;
    const state = this.foreign.finish(root, (object) => {
      shared ??= new Set(this.references);
      return shared.has(object);
    });
    // Last, since foreign objects could not be put into locked fields.
    for (const [object, attributes] of this.attributes) applyAttributes(object, attributes);
    return state;
  }

  /** Reads the value of `holder[key]`. */
  field(holder: object, key: string | number, tag = this.reader.u8()): unknown {
    const value = this.value(tag);
    if (tag >= Tag.reference && value instanceof Placeholder) value.standsAt(holder, key);
    return value;
  }

  private header(): void {
    const version = MAGIC.every((byte) => byte === this.reader.u8()) ? this.reader.u8() : 0;
    if (version === 0) throw new MalformedError("the data is not a snapshot");
    if (version > FORMAT_VERSION) {
      const found = `The snapshot has format version ${version}, and this Lockstride reads up to ${FORMAT_VERSION}`;
      throw new LockstrideError("incompatible", `${found}. Update Lockstride.`);
    }
  }

  private claim(byteCount: number): number {
    this.unclaimedBytes -= byteCount;
    if (this.unclaimedBytes < 0) throw new MalformedError("the snapshot announces more than it holds");
    return byteCount;
  }

  private value(tag: number): unknown {
    const { reader } = this;
    if (tag < ONE_BYTE_LIMIT) return tag;
    if (tag < FIRST_TAG) return ((tag - ONE_BYTE_LIMIT) << 8) | reader.u8();
    switch (tag) {
      case Tag.float64:
        FLOAT_BITS.setInt32(0, reader.u32(), true);
        FLOAT_BITS.setInt32(4, reader.u32(), true);
        return FLOAT_BITS.getFloat64(0, true);
      case Tag.float32:
        FLOAT_BITS.setInt32(0, reader.u32(), true);
        return FLOAT_BITS.getFloat32(0, true);
      case Tag.positive:
        return unboxed(reader.varint());
      case Tag.negative:
        return unboxed(-reader.varint());
      case Tag.object:
        return this.object();
      case Tag.reference:
        return this.reference();
      case Tag.string:
        return this.string();
      case Tag.false:
      case Tag.true:
        return tag === Tag.true;
      case Tag.null:
        return null;
      case Tag.undefined:
        return undefined;
      case Tag.nan:
        return Number.NaN;
      case Tag.bigint:
        return this.bigint();
      case Tag.array:
        // Arrays from one literal share a guess at their element type, which would box those that hold only floats.
        return this.add(Array.of(), "array");
      case Tag.map:
        return this.add(new Map(), "map");
      case Tag.set:
        return this.add(new Set(), "set");
      case Tag.buffer:
        return this.add(new ArrayBuffer(this.claim(reader.varint())), "buffer");
      case Tag.view:
        return this.view();
      case Tag.detailed:
        return this.withDetails(Tag.object, Tag.view);
      case Tag.constant: {
        const name = this.string();
        return (
          this.classes.constants.named(name) ??
          malformed(`${formatValue(name)} is no function or frozen object of the game`)
        );
      }
      default:
        throw new MalformedError(`${tag} does not start a value`);
    }
  }

  private add(object: object, layout: ObjectFactory | Kind): object {
    if (this.objects.push(object) > MAX_OBJECTS) throw new MalformedError(`there are over ${MAX_OBJECTS} objects`);
    this.layouts.push(layout);
    return object;
  }

  /** Reads a new object, whose tag must be in this range. */
  private withDetails(firstTag: number, lastTag: number): object {
    const tag = this.reader.u8();
    const object = tag >= firstTag && tag <= lastTag ? (this.value(tag) as object) : undefined;
    if (!object || object instanceof Placeholder) malformed("a value has details that cannot have any");
    this.detailed.add(object);
    return object;
  }

  private reference(): object {
    const object = this.objects[this.reader.varint()] ?? malformed("a reference leads nowhere");
    this.references.push(object);
    return object;
  }

  private string(): string {
    const header = this.reader.varint(2 ** 31 - 1);
    if (header & 1) return this.strings[header >> 1] ?? malformed("a string is not in the table");
    const bytes = this.reader.bytes((header >> 2) * (header & 2 ? 2 : 1));
    const units = header & 2 ? new Uint16Array(new Uint8Array(bytes).buffer) : bytes;
    let text = "";
    for (let i = 0; i < units.length; i += STRING_CHUNK_LENGTH) {
      text += Reflect.apply(String.fromCharCode, undefined, units.subarray(i, i + STRING_CHUNK_LENGTH));
    }
    this.strings.push(text);
    return text;
  }

  private bigint(): bigint {
    const text = this.string();
    let value = this.bigints.get(text);
    if (value === undefined) {
      if (!/^-?[0-9a-f]+$/.test(text)) malformed("a bigint is not hexadecimal");
      value = text.startsWith("-") ? -BigInt(`0x${text.slice(1)}`) : BigInt(`0x${text}`);
      this.bigints.set(text, value);
    }
    return value;
  }

  private object(): object {
    const id = this.reader.varint(this.shapes.length);
    if (id === this.shapes.length) this.shapes.push(this.shape());
    const shape = this.shapes[id]!;
    this.claim(shape.keys.length);
    return this.add(shape.type.foreign ? this.foreign.add(shape.type) : shape.create(), shape);
  }

  private shape(): ObjectFactory {
    const type = this.shapeType();
    const keys: string[] = [];
    for (let left = this.reader.varint(MAX_OBJECTS); left > 0; left--) keys.push(this.string());
    return new ObjectFactory(type, keys);
  }

  private shapeType(): StateType {
    const code = this.reader.u8();
    if (code === PLAIN_SHAPE) return PLAIN_OBJECT;
    if (code === BARE_SHAPE) return BARE_OBJECT;
    const name = this.string();
    const type = this.classes.named(name) ?? malformed(`the class ${formatValue(name)} is not in the game's classes`);
    if (type.kind !== CLASS_KINDS[code - FIRST_CLASS_SHAPE]) malformed(`classes.${name} was saved as another kind`);
    return type;
  }

  private view(): object {
    const { reader } = this;
    const View = VIEWS[reader.u8()] ?? malformed("a typed array is of no known type");
    const tag = reader.u8();
    let buffer: unknown;
    if (tag === Tag.detailed) buffer = this.withDetails(Tag.buffer, Tag.buffer);
    else if (tag === Tag.buffer || tag === Tag.reference) buffer = this.value(tag);
    if (!(buffer instanceof ArrayBuffer)) malformed("a typed array has no buffer");
    const byteOffset = reader.varint(buffer.byteLength);
    const byteLength = reader.varint(buffer.byteLength - byteOffset);
    const size = View.BYTES_PER_ELEMENT ?? 1;
    if (byteOffset % size !== 0 || byteLength % size !== 0) malformed("a typed array is not aligned");
    return this.add(new View(buffer, byteOffset, byteLength / size), "view");
  }

  private contents(object: object, layout: ObjectFactory | Kind): void {
    const { reader } = this;
    const kind = typeof layout === "string" ? layout : layout.type.kind;
    if (typeof layout !== "string") layout.fill(object, this);
    if (kind === "foreign") {
      (object as Placeholder).saved = this.value(reader.u8());
    } else if (kind === "array") {
      this.elements(object as unknown[]);
    } else if (kind === "map" || kind === "set") {
      const items: unknown[] = [];
      for (let left = reader.varint(MAX_ARRAY_LENGTH); left > 0; left--) items.push(this.value(reader.u8()));
      if (kind === "map" && items.length % 2 !== 0) malformed("a map has a key without a value");
      this.foreign.fillCollection(object, kind, items);
    }
    if (this.detailed.size > 0 && this.detailed.has(object)) this.details(object, layout);
  }

  private details(object: object, layout: ObjectFactory | Kind): void {
    const { reader } = this;
    const isIndexed = Array.isArray(object) || (layout === "view" && !(object instanceof DataView));
    for (let left = reader.varint(typeof layout === "string" ? MAX_OBJECTS : 0); left > 0; left--) {
      const key = this.string();
      if (key in object || (isIndexed && isIndex(key))) malformed("an extra property takes the place of another");
      Object.defineProperty(object, key, { ...descriptorOf(ALL_FLAGS), value: this.field(object, key) });
      if (isIndexed) expectKeys(object);
    }
    const lock = reader.varint(layout === "view" ? 1 : LOCKS.length - 1);
    const flags: [string, number][] = [];
    for (let left = reader.varint(MAX_OBJECTS); left > 0; left--) {
      const key = this.string();
      if (!Object.hasOwn(object, key)) malformed("a property that is not there has attributes");
      flags.push([key, reader.varint(ALL_FLAGS)]);
    }
    if (isIndexed && flags.length > 0) expectKeys(object);
    this.attributes.push([object, { lock, flags }]);
  }

  private elements(array: unknown[]): void {
    const length = this.reader.varint(MAX_ARRAY_LENGTH);
    for (let i = 0; i < length; i++) {
      const tag = this.reader.u8();
      if (tag === Tag.hole) array.length = i + 1;
      else Array.prototype.push.call(array, this.field(array, i, tag));
    }
  }
}

/** A whole number that came out of float arithmetic would make V8 box that field in every object of the shape. */
function unboxed(value: number): number {
  return value !== 0 && (value | 0) === value ? value | 0 : value;
}

function malformed(problem: string): never {
  throw new MalformedError(problem);
}
