import { ByteWriter } from "../base/bytes.ts";
import { BufferList } from "./buffers.ts";
import { type ClassRegistry, PLAIN_OBJECT, type StateType, VIEWS } from "./classes.ts";
import { type Fields, hasFields, itemsOf } from "./contents.ts";
import { Assumed, type Inspection } from "./inspection.ts";
import { NO_KEYS, ownKeys } from "./keys.ts";
import { MAX_SNAPSHOT_BYTES } from "./limits.ts";
import { type Attributes, attributesOf, ORDINARY } from "./properties.ts";
import { MAX_SHAPE_KEYS, type Shape, shapeOf } from "./readers.ts";
import { ShapeNode } from "./shapes.ts";
import {
  BARE_SHAPE,
  CLASS_KINDS,
  FIRST_CLASS_SHAPE,
  FORMAT_VERSION,
  MAGIC,
  ONE_BYTE_LIMIT,
  PLAIN_SHAPE,
  Tag,
  TWO_BYTE_LIMIT,
} from "./snapshot-format.ts";
import { checkObjectCount, quickProblem, TooLarge, unsupported } from "./validity.ts";

/** One type with one list of keys. */
interface Layout {
  readonly type: StateType;
  readonly keys: readonly string[];
  /** Its number as a shape of the snapshot, once it has one. */
  id: number | undefined;
  uses: number;
  /** Once it is common. */
  shape: Shape | undefined;
  assume: ((object: object) => number) | undefined;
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
  /** Room to begin with, since growing and copying take time. The result is then a view of that room. */
  readonly capacity?: number;
  /** How many array elements to look at for getters and attributes, which costs ten times as much as writing them. */
  readonly inspectedElements?: number;
  /** Takes over the slowest part of the work. The bytes count only if its outcome is true. */
  readonly inspection?: Inspection | undefined;
}

const INSPECTED_ELEMENTS = 2048;
const USES_UNTIL_COMMON = 256;
const MOST_NUMBER_BYTES = 9;
/** The fields of the object that is being written. */
const NUMBERS = new Float64Array(MAX_SHAPE_KEYS);

/** Writes one snapshot. An object is announced where it first occurs; contents follow in that order. */
export class Encoder {
  private readonly writer: ByteWriter;
  private readonly ids: Map<object, number>;
  private readonly queue: object[] = [];
  private readonly queuedLayouts: Layout[] = [];
  private readonly detailed = new Map<object, Details>();
  private readonly others: unknown[] = [];
  /** The next object is most likely like the last. */
  private guess: Layout | undefined;
  private readonly strings = new Map<string, number>();
  private readonly layouts = new Map<StateType, ShapeNode<Layout>>();
  private shapeCount = 0;
  private readonly buffers = new BufferList();

  private isVersion2 = false;
  private readonly maxBytes: number;
  private readonly keepsRoom: boolean;
  private inspectionsLeft: number;
  private readonly inspection: Inspection | undefined;

  constructor(
    private readonly classes: ClassRegistry,
    { maxBytes = MAX_SNAPSHOT_BYTES, inspectedElements = INSPECTED_ELEMENTS, capacity, inspection }: EncodeOptions = {},
  ) {
    this.writer = new ByteWriter(capacity ?? 1024);
    this.keepsRoom = capacity !== undefined;
    this.maxBytes = maxBytes;
    this.inspectionsLeft = inspectedElements;
    this.inspection = inspection;
    this.ids = inspection?.ids ?? new Map();
  }

  run(root: unknown): Uint8Array {
    for (const byte of [...MAGIC, 1]) this.writer.u8(byte);
    this.value(root);
    for (let id = 0; id < this.queue.length; id++) {
      this.contents(this.queue[id]!, this.queuedLayouts[id]!);
      this.checkRoom(0);
    }
    for (const piece of this.buffers.canonical()) {
      this.checkRoom(piece.byteLength);
      this.writer.bytes(new Uint8Array(piece));
    }
    this.checkRoom(0);
    const bytes = this.keepsRoom ? this.writer.written() : this.writer.finish();
    if (this.isVersion2) bytes[MAGIC.length] = FORMAT_VERSION;
    return bytes;
  }

  private checkRoom(extraBytes: number): void {
    if (this.writer.length + extraBytes > this.maxBytes) throw new TooLarge(`${this.maxBytes / 2 ** 20} MiB`);
  }

  private value(value: unknown): void {
    const { writer } = this;
    if (typeof value === "number") writer.length = putNumber(writer.room(MOST_NUMBER_BYTES), writer.length, value);
    else if (value === null) writer.u8(Tag.null);
    else if (typeof value === "object") this.object(value);
    else if (typeof value === "boolean") writer.u8(value ? Tag.true : Tag.false);
    else if (typeof value === "string") this.text(Tag.string, value);
    else if (typeof value === "bigint") this.text(Tag.bigint, value.toString(16));
    else if (value === undefined) writer.u8(Tag.undefined);
    else if (!this.constant(value)) unsupported();
  }

  private constant(value: unknown): boolean {
    const name = this.classes.constants.nameOf(value);
    if (name === undefined) return false;
    this.isVersion2 = true;
    this.text(Tag.constant, name);
    return true;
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
      if (this.queuedLayouts[id]!.type.kind === "buffer") this.buffers.mention(object as ArrayBuffer);
      this.writer.u8(Tag.reference).varint(id);
      return;
    }
    if (this.constant(object) || this.assume(object, this.guess)) return;
    const type = this.classes.typeOf(object) ?? unsupported();
    if (quickProblem(object, type)) unsupported();
    const keys = ownKeys(object, type);
    const layout = this.layoutOf(type, hasFields(type) ? keys : NO_KEYS);
    if (this.assume(object, layout)) return;
    this.announceDetails(object, type, keys);
    if (type.registered || type.kind === "object" || type.kind === "foreign") this.shape(layout);
    else if (type.kind === "buffer") this.buffer(object as ArrayBuffer);
    else if (type.kind === "view") this.view(object as ArrayBufferView, type);
    else this.writer.u8(Tag[type.kind]);
    this.enqueue(object, layout, true);
  }

  /** False if nothing can be assumed, and the object is still to be announced. */
  private assume(object: object, layout: Layout | undefined): boolean {
    const assumed = layout?.assume?.(object);
    this.guess = assumed ? layout : undefined;
    if (!assumed) return false;
    this.shape(layout!);
    this.enqueue(object, layout!, assumed !== Assumed.single);
    return true;
  }

  private enqueue(object: object, layout: Layout, mayRecur: boolean): void {
    if (mayRecur) this.ids.set(object, this.queue.length);
    this.queuedLayouts.push(layout);
    checkObjectCount(this.queue.push(object));
  }

  private layoutOf(type: StateType, keys: readonly string[]): Layout {
    checkObjectCount(keys.length);
    let tree = this.layouts.get(type);
    if (!tree) {
      tree = new ShapeNode();
      this.layouts.set(type, tree);
    }
    const node = tree.find(keys);
    node.value ??= { type, keys, id: undefined, uses: 0, shape: undefined, assume: undefined };
    if (++node.value.uses === USES_UNTIL_COMMON && type.kind === "object" && keys.length <= MAX_SHAPE_KEYS) {
      node.value.shape = shapeOf(keys);
      node.value.assume = this.inspection?.assumer(type, node.value.shape);
    }
    return node.value;
  }

  private announceDetails(object: object, type: StateType, keys: readonly string[]): void {
    const elementCount = type.kind === "array" ? Math.min((object as unknown[]).length, this.inspectionsLeft) : 0;
    this.inspectionsLeft -= elementCount;
    const attributes = attributesOf(object, type, keys, elementCount);
    if (typeof attributes === "string") unsupported();
    const extraKeys = hasFields(type) ? NO_KEYS : keys;
    if (attributes === ORDINARY && extraKeys.length === 0) return;
    checkObjectCount(extraKeys.length);
    this.isVersion2 = true;
    this.writer.u8(Tag.detailed);
    this.detailed.set(object, { extraKeys, attributes });
  }

  private shape(layout: Layout): void {
    const { writer } = this;
    const { type, keys, id } = layout;
    writer.u8(Tag.object).varint(id ?? this.shapeCount);
    if (id !== undefined) return;

    if (type.registered) this.text(FIRST_CLASS_SHAPE + CLASS_KINDS.indexOf(type.kind), type.name);
    else writer.u8(type === PLAIN_OBJECT ? PLAIN_SHAPE : BARE_SHAPE);
    writer.varint(keys.length);
    for (const key of keys) this.string(key);
    layout.id = this.shapeCount++;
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

  private contents(object: object, { type, keys, shape }: Layout): void {
    if (shape) this.fields(object as Fields, shape);
    else for (const key of keys) this.value((object as Fields)[key]);
    if (type.foreign) this.value(type.foreign.save(object));
    else if (type.kind === "array") this.elements(object as unknown[]);
    else if (type.kind === "map" || type.kind === "set") this.elements(itemsOf(object, type.kind));
    const details = this.detailed.size > 0 && this.detailed.get(object);
    if (details) this.details(object, details);
  }

  private fields(object: Fields, shape: Shape): void {
    const { others, writer } = this;
    shape.reader.read(object, NUMBERS, others);
    for (let i = 0; i < shape.keys.length; i++) {
      const number = NUMBERS[i]!;
      if (Number.isNaN(number)) this.value(others[i]);
      else writer.length = putNumber(writer.room(MOST_NUMBER_BYTES), writer.length, number);
    }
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

/** Returns where the number ends. Most of a large state passes through here, so it writes to memory itself. */
function putNumber(view: DataView, at: number, value: number): number {
  const whole = value | 0;
  if (whole === value && whole >= 0 && whole < TWO_BYTE_LIMIT && (whole > 0 || 1 / value > 0)) {
    if (whole < ONE_BYTE_LIMIT) view.setUint8(at, whole);
    else view.setUint16(at, (ONE_BYTE_LIMIT << 8) + whole);
    return at + (whole < ONE_BYTE_LIMIT ? 1 : 2);
  }
  if (Number.isSafeInteger(value)) return putInteger(view, at, value);
  if (Math.fround(value) === value) {
    view.setUint8(at, Tag.float32);
    view.setFloat32(at + 1, value, true);
    return at + 5;
  }
  view.setUint8(at, Number.isNaN(value) ? Tag.nan : Tag.float64);
  view.setFloat64(at + 1, value, true);
  return at + (Number.isNaN(value) ? 1 : 9);
}

function putInteger(view: DataView, start: number, value: number): number {
  view.setUint8(start, value > 0 ? Tag.positive : Tag.negative);
  let at = start + 1;
  let rest = Math.abs(value);
  for (; rest > 0x7f; rest = Math.floor(rest / 0x80)) view.setUint8(at++, (rest & 0x7f) | 0x80);
  view.setUint8(at, rest);
  return at + 1;
}
