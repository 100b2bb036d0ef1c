import { ByteWriter } from "../base/bytes.ts";
import { BufferList } from "./buffers.ts";
import { type ClassRegistry, PLAIN_OBJECT, type StateType, VIEWS } from "./classes.ts";
import { type Fields, hasFields, itemsOf } from "./contents.ts";
import { NO_KEYS, ownKeys } from "./keys.ts";
import { MAX_SNAPSHOT_BYTES } from "./limits.ts";
import { type Attributes, attributesOf, ORDINARY } from "./properties.ts";
import { ShapeNode } from "./shapes.ts";
import {
  BARE_SHAPE,
  CLASS_KINDS,
  FIRST_CLASS_SHAPE,
  FLOAT_BITS,
  FORMAT_VERSION,
  MAGIC,
  ONE_BYTE_LIMIT,
  PLAIN_SHAPE,
  Tag,
  TWO_BYTE_LIMIT,
} from "./snapshot-format.ts";
import { checkObjectCount, quickProblem, TooLarge, unsupported } from "./validity.ts";

interface Shape {
  readonly id: number;
  readonly keys: readonly string[];
}

interface Queued {
  readonly object: object;
  readonly type: StateType;
  readonly keys: readonly string[];
  readonly details: Details | undefined;
}

/** What few objects have. */
interface Details {
  readonly extraKeys: readonly string[];
  readonly attributes: Attributes;
}

export interface EncodeOptions {
  /** What a refusal calls the value. Default "state"; with "", paths begin at its keys. */
  readonly name?: string;
  readonly maxBytes?: number;
  /** How many array elements to look at for getters and attributes, which costs ten times as much as writing them. */
  readonly inspectedElements?: number;
}

const INSPECTED_ELEMENTS = 2048;

/** Writes one snapshot. An object is announced where it first occurs; contents follow in that order. */
export class Encoder {
  private readonly writer = new ByteWriter(1024);
  private readonly ids = new Map<object, number>();
  private readonly queue: Queued[] = [];
  private readonly strings = new Map<string, number>();
  private readonly shapes = new Map<StateType, ShapeNode<Shape>>();
  private shapeCount = 0;
  private readonly buffers = new BufferList();

  private isVersion2 = false;
  private readonly maxBytes: number;
  private inspectionsLeft: number;

  constructor(
    private readonly classes: ClassRegistry,
    { maxBytes = MAX_SNAPSHOT_BYTES, inspectedElements = INSPECTED_ELEMENTS }: EncodeOptions = {},
  ) {
    this.maxBytes = maxBytes;
    this.inspectionsLeft = inspectedElements;
  }

  run(root: unknown): Uint8Array {
    for (const byte of [...MAGIC, 1]) this.writer.u8(byte);
    this.value(root);
    for (const queued of this.queue) {
      this.contents(queued);
      this.checkRoom(0);
    }
    for (const piece of this.buffers.canonical()) {
      this.checkRoom(piece.byteLength);
      this.writer.bytes(new Uint8Array(piece));
    }
    this.checkRoom(0);
    const bytes = this.writer.finish();
    if (this.isVersion2) bytes[MAGIC.length] = FORMAT_VERSION;
    return bytes;
  }

  private checkRoom(extraBytes: number): void {
    if (this.writer.length + extraBytes > this.maxBytes) throw new TooLarge(`${this.maxBytes / 2 ** 20} MiB`);
  }

  private value(value: unknown): void {
    if (typeof value === "number") this.number(value);
    else if (value === null) this.writer.u8(Tag.null);
    else if (typeof value === "object") this.object(value);
    else if (typeof value === "boolean") this.writer.u8(value ? Tag.true : Tag.false);
    else if (typeof value === "string") this.text(Tag.string, value);
    else if (typeof value === "bigint") this.text(Tag.bigint, value.toString(16));
    else if (value === undefined) this.writer.u8(Tag.undefined);
    else if (!this.constant(value)) unsupported();
  }

  private constant(value: unknown): boolean {
    const name = this.classes.constants.nameOf(value);
    if (name === undefined) return false;
    this.isVersion2 = true;
    this.text(Tag.constant, name);
    return true;
  }

  private number(value: number): void {
    const { writer } = this;
    if (Number.isSafeInteger(value)) {
      if (value < 0 || Object.is(value, -0)) writer.u8(Tag.negative).varint(-value);
      else if (value < ONE_BYTE_LIMIT) writer.u8(value);
      else if (value < TWO_BYTE_LIMIT) writer.u8(ONE_BYTE_LIMIT + (value >> 8)).u8(value & 0xff);
      else writer.u8(Tag.positive).varint(value);
    } else if (Number.isNaN(value)) {
      writer.u8(Tag.nan);
    } else if (Math.fround(value) === value) {
      FLOAT_BITS.setFloat32(0, value, true);
      writer.u8(Tag.float32).u32(FLOAT_BITS.getInt32(0, true));
    } else {
      FLOAT_BITS.setFloat64(0, value, true);
      writer.u8(Tag.float64).u32(FLOAT_BITS.getInt32(0, true)).u32(FLOAT_BITS.getInt32(4, true));
    }
  }

  private text(tag: number, text: string): void {
    this.writer.u8(tag);
    this.string(text);
  }

  private string(text: string): void {
    const { writer } = this;
    const id = this.strings.get(text);
    if (id !== undefined) {
      writer.varint(id * 2 + 1);
      return;
    }
    this.strings.set(text, this.strings.size);
    const wide = /[\u0100-\uffff]/.test(text);
    this.checkRoom(text.length * (wide ? 2 : 1));
    writer.varint(text.length * 4 + (wide ? 2 : 0));
    if (wide) for (let i = 0; i < text.length; i++) writer.u16(text.charCodeAt(i));
    else for (let i = 0; i < text.length; i++) writer.u8(text.charCodeAt(i));
  }

  private object(object: object): void {
    const id = this.ids.get(object);
    if (id !== undefined) {
      if (this.queue[id]!.type.kind === "buffer") this.buffers.mention(object as ArrayBuffer);
      this.writer.u8(Tag.reference).varint(id);
      return;
    }
    if (this.constant(object)) return;
    const type = this.classes.typeOf(object) ?? unsupported();
    if (quickProblem(object, type)) unsupported();
    let keys = ownKeys(object, type);
    const details = this.announceDetails(object, type, keys);
    if (type.registered || type.kind === "object" || type.kind === "foreign") keys = this.shape(type, keys).keys;
    else if (type.kind === "buffer") this.buffer(object as ArrayBuffer);
    else if (type.kind === "view") this.view(object as ArrayBufferView, type);
    else this.writer.u8(Tag[type.kind]);
    this.ids.set(object, this.queue.length);
    checkObjectCount(this.queue.push({ object, type, keys: hasFields(type) ? keys : NO_KEYS, details }));
  }

  private announceDetails(object: object, type: StateType, keys: readonly string[]): Details | undefined {
    const elementCount = type.kind === "array" ? Math.min((object as unknown[]).length, this.inspectionsLeft) : 0;
    this.inspectionsLeft -= elementCount;
    const attributes = attributesOf(object, type, keys, elementCount);
    if (typeof attributes === "string") unsupported();
    const extraKeys = hasFields(type) ? NO_KEYS : keys;
    if (attributes === ORDINARY && extraKeys.length === 0) return undefined;
    checkObjectCount(extraKeys.length);
    this.isVersion2 = true;
    this.writer.u8(Tag.detailed);
    return { extraKeys, attributes };
  }

  private shape(type: StateType, keys: readonly string[]): Shape {
    const { writer } = this;
    checkObjectCount(keys.length);
    let tree = this.shapes.get(type);
    if (!tree) {
      tree = new ShapeNode();
      this.shapes.set(type, tree);
    }
    const node = tree.find(keys);
    writer.u8(Tag.object).varint(node.value?.id ?? this.shapeCount);
    if (node.value) return node.value;

    if (type.registered) this.text(FIRST_CLASS_SHAPE + CLASS_KINDS.indexOf(type.kind), type.name);
    else writer.u8(type === PLAIN_OBJECT ? PLAIN_SHAPE : BARE_SHAPE);
    writer.varint(keys.length);
    for (const key of keys) this.string(key);
    node.value = { id: this.shapeCount++, keys };
    return node.value;
  }

  private buffer(buffer: ArrayBuffer): void {
    this.writer.u8(Tag.buffer).varint(buffer.byteLength);
    this.buffers.mention(buffer);
  }

  private view(view: ArrayBufferView, type: StateType): void {
    this.writer.u8(Tag.view).u8(VIEWS.findIndex(({ prototype }) => prototype === type.prototype));
    this.object(view.buffer);
    this.writer.varint(view.byteOffset).varint(view.byteLength);
    this.buffers.addView(view);
  }

  private contents({ object, type, keys, details }: Queued): void {
    for (const key of keys) this.value((object as Fields)[key]);
    if (type.foreign) this.value(type.foreign.save(object));
    else if (type.kind === "array") this.elements(object as unknown[]);
    else if (type.kind === "map" || type.kind === "set") this.elements(itemsOf(object, type.kind));
    if (details) this.details(object, details);
  }

  private details(object: object, { extraKeys, attributes }: Details): void {
    const { writer } = this;
    writer.varint(extraKeys.length);
    for (const key of extraKeys) {
      this.string(key);
      this.value((object as Fields)[key]);
    }
    writer.u8(attributes.lock).varint(attributes.flags.length);
    for (const [key, flags] of attributes.flags) {
      this.string(key);
      writer.u8(flags);
    }
  }

  private elements(array: readonly unknown[]): void {
    this.writer.varint(array.length);
    for (let i = 0; i < array.length; i++) {
      const value = array[i];
      if (value === undefined && !(i in array)) this.writer.u8(Tag.hole);
      else this.value(value);
    }
  }
}
