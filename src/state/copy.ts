// Copies a state again and again, as prediction must. Making objects costs far more than filling them, so each object
// has a twin that is kept from one copy to the next, and filled by code that is compiled for its keys.

import { type ClassRegistry, type StateType, VIEWS } from "./classes.ts";
import { type Fields, hasFields, isObject, itemsOf } from "./contents.ts";
import { ForeignLoader, type Placeholder } from "./foreign.ts";
import { NO_KEYS, ownKeys } from "./keys.ts";
import { type FieldSource, type Layout, Layouts } from "./layouts.ts";
import { ALL_FLAGS, type Attributes, applyAttributes, attributesOf, descriptorOf, ORDINARY } from "./properties.ts";
import { explainInvalid, unsupported } from "./validity.ts";

const REPLACED = {};

interface Twin {
  source: object;
  readonly object: object;
  readonly type: StateType;
  readonly keys: readonly string[];
  /** Only if the twin can be filled again. */
  readonly layout: Layout | undefined;
  readonly isReusable: boolean;
  /** The last copy that it was part of, and the last in which it occurred more than once. */
  round: number;
  sharedIn: number;
  /** Its place in `order` then. */
  position: number;
}

/** Makes copies with all that a snapshot keeps. Each copy overwrites the one before, which its user must have freed. */
export class StateCopier implements FieldSource {
  /** Through a `WeakMap`, the collector would scatter the twins over memory, and a copy take twice as long. */
  private readonly twins = new Map<object, Twin>();
  private readonly layouts = new Layouts();
  private round = 0;
  /** The twins as the last copy met them. Most come in that order again, which spares looking them up. */
  private lastOrder: Twin[] = [];
  private order: Twin[] = [];
  private expected = 0;
  private unfilled: Twin[] = [];
  private attributes: [object, Attributes][] = [];
  private foreign: ForeignLoader;

  constructor(private readonly classes: ClassRegistry) {
    this.foreign = new ForeignLoader(classes);
  }

  /** Throws `invalid-state`. */
  copy<T>(state: T): T {
    try {
      return this.run(state) as T;
    } catch {
      // The rules may have locked a field of the last copy.
      this.twins.clear();
      this.order = [];
    }
    try {
      return this.run(state) as T;
    } catch (failure) {
      throw explainInvalid(state, this.classes, failure);
    }
  }

  /** The copy of a value that is to stand at `holder[key]`. */
  field(value: unknown, holder?: object, key: string | number = 0): unknown {
    if (!isObject(value) || this.classes.constants.nameOf(value)) return value;
    const { object, type } = this.twinOf(value);
    if (type.foreign && holder) (object as Placeholder).standsAt(holder, key);
    return object;
  }

  private run(state: unknown): unknown {
    this.round++;
    this.lastOrder = this.order;
    this.order = [];
    this.expected = 0;
    this.unfilled = [];
    this.attributes = [];
    this.foreign = new ForeignLoader(this.classes);
    const root = this.field(state);
    for (const twin of this.unfilled) this.fill(twin);
    let shared: Set<object> | undefined;
    const copy = this.foreign.finish(root, (object) => {
      shared ??= new Set(this.unfilled.filter(({ sharedIn }) => sharedIn === this.round).map((twin) => twin.object));
      return shared.has(object);
    });
    // Last, since nothing could be put into locked fields.
    for (const [object, attributes] of this.attributes) applyAttributes(object, attributes);
    for (const { round, source } of this.lastOrder) if (round !== this.round) this.twins.delete(source);
    this.unfilled = this.lastOrder = [];
    return copy;
  }

  private twinOf(source: object): Twin {
    let twin = this.lastOrder[this.expected];
    if (twin?.source !== source) twin = this.twins.get(source);
    if (twin?.round === this.round) {
      twin.sharedIn = this.round;
      return twin;
    }
    if (twin) this.expected = twin.position + 1;
    if (!twin?.isReusable || !this.reuse(twin)) {
      // So that it is not met in the last order, and taken for new once more.
      if (twin) twin.source = REPLACED;
      twin = this.create(source);
      this.twins.set(source, twin);
      this.unfilled.push(twin);
    }
    twin.round = this.round;
    twin.position = this.order.push(twin) - 1;
    return twin;
  }

  /** False if either has changed its shape. */
  private reuse(twin: Twin): boolean {
    const { source, object, layout, type } = twin;
    if (layout) {
      const outcome = layout.assign(source as Fields, object as Fields);
      if (outcome === "nested") this.unfilled.push(twin);
      return outcome !== "unlike";
    }
    const fits =
      Object.isExtensible(source) && Object.isExtensible(object) && (type.kind === "array" || this.hasSameMemory(twin));
    if (fits) this.unfilled.push(twin);
    return fits;
  }

  private hasSameMemory({ source, object, type: { kind } }: Twin): boolean {
    if (kind === "view") return this.field((source as DataView).buffer) === (object as DataView).buffer;
    return kind !== "buffer" || (source as ArrayBuffer).byteLength === (object as ArrayBuffer).byteLength;
  }

  /** What is hidden, locked or extra is looked for here alone. Objects get such things at birth. */
  private create(source: object): Twin {
    const type = this.classes.typeOf(source) ?? unsupported();
    const keys = ownKeys(source, type);
    const attributes = attributesOf(source, type, keys, 0);
    if (typeof attributes === "string") unsupported();
    const layout = hasFields(type) ? this.layouts.of(type, keys) : undefined;
    const object = layout ? layout.create() : this.container(source, type);
    for (const key of layout ? NO_KEYS : keys) Object.defineProperty(object, key, descriptorOf(ALL_FLAGS));
    if (attributes !== ORDINARY) this.attributes.push([object, attributes]);
    const isReusable = attributes === ORDINARY && (layout !== undefined || (!type.foreign && keys.length === 0));
    return { source, object, type, keys, layout, isReusable, round: 0, sharedIn: 0, position: 0 };
  }

  private container(source: object, type: StateType): object {
    if (type.foreign) return this.foreign.add(type);
    if (type.kind === "array") return Array.of();
    if (type.kind === "map") return new Map();
    if (type.kind === "set") return new Set();
    if (type.kind === "buffer") return new ArrayBuffer((source as ArrayBuffer).byteLength);
    const { buffer, byteOffset, byteLength } = source as ArrayBufferView;
    const View = VIEWS.find(({ prototype }) => prototype === type.prototype)!;
    return new View(this.field(buffer) as ArrayBuffer, byteOffset, byteLength / (View.BYTES_PER_ELEMENT ?? 1));
  }

  private fill({ source, object, type, keys, layout }: Twin): void {
    if (layout) layout.link(source as Fields, object as Fields, this);
    else for (const key of keys) (object as Fields)[key] = this.field((source as Fields)[key], object, key);
    const { kind, foreign } = type;
    if (foreign) (object as Placeholder).saved = this.field(foreign.save(source));
    else if (kind === "array") this.fillArray(source as unknown[], object as unknown[]);
    else if (kind === "buffer") new Uint8Array(object as ArrayBuffer).set(new Uint8Array(source as ArrayBuffer));
    else if (kind === "map" || kind === "set") this.fillCollection(source, object, kind);
  }

  /** Most hold the same twins as last time, and to see that costs less than to fill them. */
  private fillCollection(source: object, twin: object, kind: "map" | "set"): void {
    const items = itemsOf(source, kind);
    const held = itemsOf(twin, kind);
    let isSame = items.length === held.length;
    for (let i = 0; i < items.length; i++) {
      items[i] = this.field(items[i]);
      isSame &&= Object.is(items[i], held[i]);
    }
    if (isSame) return;
    (kind === "map" ? Map : Set).prototype.clear.call(twin);
    this.foreign.fillCollection(twin, kind, items);
  }

  private fillArray(source: readonly unknown[], twin: unknown[]): void {
    const { length } = source;
    for (let i = 0; i < length; i++) {
      const value = source[i];
      if (value === undefined && !(i in source)) delete twin[i];
      else twin[i] = isObject(value) ? this.field(value, twin, i) : value;
    }
    if (twin.length !== length) twin.length = length;
  }
}
