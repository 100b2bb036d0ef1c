// Walks several states in step, breadth first, so that each difference is named by its shortest path.
import type { ClassRegistry, StateType } from "./classes.ts";
import { type Fields, isObject, itemsOf } from "./contents.ts";
import { className, describeObject, fieldStep, formatPath, formatValue, type Path } from "./format.ts";
import { ownKeys } from "./keys.ts";
import { attributesOf, LOCKS } from "./properties.ts";

export interface Difference {
  /** Such as `units[2].hp`; empty for the state itself. */
  path: string;
  /** Each side's value: a primitive as it is, `undefined` if missing, a description for anything else. */
  values: unknown[];
}

const DEFAULT_LIMIT = 100;
const OBJECTS_PER_STEP = 500;
const MISSING = Symbol("missing");

/** Up to `limit` places where the states are not all alike, the shallowest first. */
export function diffStates(states: readonly unknown[], classes: ClassRegistry, limit = DEFAULT_LIMIT): Difference[] {
  const steps = diffInSteps(states, classes, limit);
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** The same, yielding every few milliseconds. The states must not change meanwhile. */
export function diffInSteps(
  states: readonly unknown[],
  classes: ClassRegistry,
  limit: number,
): Generator<void, Difference[]> {
  return new Comparison(states.length, classes, limit).run(states);
}

interface Place extends Path {
  readonly objects: readonly object[];
  readonly type: StateType;
}

/** A collection's contents by key. Objects have no identity across states, so they are matched by their order. */
interface Members {
  readonly byKey: Map<unknown, unknown>;
  readonly objectKeys: unknown[];
  readonly objectValues: unknown[];
  readonly order: unknown[];
}

const OBJECT_KEY = Object.freeze({});

class Comparison {
  private readonly found: Difference[] = [];
  private readonly queue: Place[] = [];
  /** For each side, where each object was first met. */
  private readonly seen: Map<object, Path>[];
  /** Buffers wait until last: their bytes are reported only if no view has shown the difference. */
  private readonly buffers: Place[] = [];
  private readonly explained = new Set<object>();
  /** The buffers that the state holds itself. Of any other, only what its views show is part of the state. */
  private readonly held = new Set<object>();

  constructor(
    sideCount: number,
    private readonly classes: ClassRegistry,
    private readonly limit: number,
  ) {
    this.seen = Array.from({ length: sideCount }, () => new Map());
  }

  *run(states: readonly unknown[]): Generator<void, Difference[]> {
    if (states.length > 1) this.compare(undefined, "", states);
    for (const [index, place] of this.queue.entries()) {
      if (this.full) break;
      this.contents(place);
      if (index % OBJECTS_PER_STEP === 0) yield;
    }
    for (const place of this.buffers) {
      const buffers = place.objects as ArrayBuffer[];
      if (this.explained.has(buffers[0]!)) continue;
      if (!this.held.has(buffers[0]!)) {
        this.compare(
          place,
          ".byteLength",
          buffers.map((buffer) => buffer.byteLength),
        );
        continue;
      }
      this.elements(
        place,
        buffers.map((buffer) => new Uint8Array(buffer)),
        ".byteLength",
      );
    }
    return this.found;
  }

  private get full(): boolean {
    return this.found.length >= this.limit;
  }

  private report(parent: Path | undefined, step: string, values: readonly unknown[]): void {
    if (!this.full) this.found.push({ path: pathText({ parent, step }), values: values.map((v) => this.describe(v)) });
  }

  private describe(value: unknown): unknown {
    if (value === MISSING) return undefined;
    if (isObject(value)) return describeObject(value, this.classes.typeOf(value)?.name ?? className(value));
    return typeof value === "function" || typeof value === "symbol" ? formatValue(value) : value;
  }

  private compare(parent: Path | undefined, step: string, values: readonly unknown[], isHeld = true): void {
    if (!values.every(isObject)) {
      if (!allSame(values)) this.report(parent, step, values);
      return;
    }
    const types = values.map((object) => this.classes.typeOf(object));
    if (!types[0] || !allSame(types)) {
      if (!allSame(values)) this.report(parent, step, values);
      return;
    }
    if (isHeld && types[0].kind === "buffer") this.held.add(values[0]!);
    const earlier = values.map((object, side) => this.seen[side]!.get(object));
    if (!allSame(earlier)) {
      const sharing = earlier.map((at, side) =>
        at ? `the same object as ${pathText(at) || "the state"}` : values[side],
      );
      this.report(parent, step, sharing);
    }
    // Every place in the queue uses up an object of some side, so cycles end.
    if (!earlier.includes(undefined)) return;
    const place: Place = { parent, step, objects: values, type: types[0] };
    for (const [side, object] of values.entries()) if (!earlier[side]) this.seen[side]!.set(object, place);
    this.queue.push(place);
    if (place.type.kind === "buffer") this.buffers.push(place);
  }

  private contents(place: Place): void {
    const { objects, type } = place;
    this.fields(place);
    if (type.foreign)
      this.compare(
        place,
        ".save()",
        objects.map((object) => type.foreign!.save(object)),
      );
    else if (type.kind === "array") this.elements(place, objects as unknown[][], ".length");
    else if (type.kind === "view") this.views(place, objects as ArrayBufferView[]);
    else if (type.kind === "map" || type.kind === "set") this.collections(place, type.kind);
  }

  private fields(place: Place): void {
    const objects = place.objects as Fields[];
    const keyLists = objects.map((object) => ownKeys(object, place.type));
    for (const key of new Set(keyLists.flat())) {
      if (this.full) return;
      const values = objects.map((object) => (Object.hasOwn(object, key) ? object[key] : MISSING));
      if (needsComparing(values)) this.compare(place, fieldStep(key), values);
    }
    this.order(place, keyLists);
    const attributes = objects.map((object, side) => describeAttributes(object, place.type, keyLists[side]!));
    if (!allSame(attributes)) this.report(place, "", attributes);
  }

  private elements(place: Place, arrays: readonly ArrayLike<unknown>[], lengthStep: string): void {
    const lengths = arrays.map((array) => array.length);
    this.compare(place, lengthStep, lengths);
    this.indexed(place, "", arrays);
  }

  private indexed(place: Place, step: string, arrays: readonly ArrayLike<unknown>[]): void {
    const longest = Math.max(...arrays.map((array) => array.length));
    const values: unknown[] = [];
    for (let i = 0; i < longest && !this.full; i++) {
      for (let side = 0; side < arrays.length; side++) values[side] = i in arrays[side]! ? arrays[side]![i] : MISSING;
      if (needsComparing(values)) this.compare(place, `${step}[${i}]`, [...values]);
    }
  }

  private views(place: Place, views: readonly ArrayBufferView[]): void {
    const countBefore = this.found.length;
    this.elements(place, views.map(elementsOf), ".length");
    if (this.found.length > countBefore) this.explained.add(views[0]!.buffer);
    this.compare(
      place,
      ".byteOffset",
      views.map((view) => view.byteOffset),
    );
    this.compare(
      place,
      ".buffer",
      views.map((view) => view.buffer),
      false,
    );
    // Equal elements that fill their buffers leave only the bits of NaNs, which are no difference.
    const { buffer } = views[0]!;
    if (views.every((view) => view.byteLength === view.buffer.byteLength)) this.explained.add(buffer);
  }

  private collections(place: Place, kind: "map" | "set"): void {
    const sides = place.objects.map((object) => membersOf(object, kind));
    const [method, absent] = kind === "map" ? ["get", MISSING] : ["has", false];
    for (const key of new Set(sides.flatMap(({ byKey }) => [...byKey.keys()]))) {
      if (this.full) return;
      const values = sides.map(({ byKey }) => (byKey.has(key) ? byKey.get(key) : absent));
      if (needsComparing(values)) this.compare(place, `.${method}(${formatValue(key)})`, values);
    }
    this.indexed(
      place,
      kind === "map" ? ".keys()" : ".values()",
      sides.map((side) => side.objectKeys),
    );
    if (kind === "map")
      this.indexed(
        place,
        ".values()",
        sides.map((side) => side.objectValues),
      );
    this.order(
      place,
      sides.map((side) => side.order),
    );
  }

  /** Reports the first position at which the keys that all sides have are in a different order. */
  private order(place: Place, keyLists: readonly (readonly unknown[])[]): void {
    const [first] = keyLists as [readonly unknown[]];
    if (keyLists.every((keys) => keys.length === first.length && keys.every((key, i) => key === first[i]))) return;
    const sets = keyLists.map((keys) => new Set(keys));
    const common = keyLists.map((keys) => keys.filter((key) => sets.every((set) => set.has(key))));
    if (!allSame(common.map((keys) => keys.length))) return;
    const at = common[0]!.findIndex((_, i) => !allSame(common.map((keys) => keys[i])));
    if (at >= 0)
      this.report(
        place,
        "",
        common.map((keys) => `in another order: ${formatValue(keys[at])} at ${at}`),
      );
  }
}

function describeAttributes(object: object, type: StateType, keys: readonly string[]): string {
  const attributes = attributesOf(object, type, keys, 0);
  if (typeof attributes === "string") return attributes;
  const special = attributes.flags.slice(0, 3).map(([key]) => formatValue(key));
  return LOCKS[attributes.lock]!.name + (special.length > 0 ? `, with ${special.join(", ")} hidden or locked` : "");
}

function membersOf(collection: object, kind: "map" | "set"): Members {
  const members: Members = { byKey: new Map(), objectKeys: [], objectValues: [], order: [] };
  const items = itemsOf(collection, kind);
  for (let i = 0; i < items.length; i += kind === "map" ? 2 : 1) {
    const key = items[i];
    const value = kind === "map" ? items[i + 1] : true;
    if (isObject(key)) {
      members.objectKeys.push(key);
      members.objectValues.push(value);
    } else {
      members.byKey.set(key, value);
    }
    members.order.push(isObject(key) ? OBJECT_KEY : key);
  }
  return members;
}

function elementsOf(view: ArrayBufferView): ArrayLike<unknown> {
  return view instanceof DataView
    ? new Uint8Array(view.buffer, view.byteOffset, view.byteLength)
    : (view as Uint8Array);
}

function allSame(values: readonly unknown[]): boolean {
  return values.every((value) => Object.is(value, values[0]));
}

function needsComparing(values: readonly unknown[]): boolean {
  return isObject(values[0]) || !allSame(values);
}

function pathText(path: Path): string {
  return formatPath(path).replace(/^\./, "");
}
