import fc from "fast-check";
import { ClassRegistry, VIEWS } from "../../src/state/classes.ts";
import { decodeState, encodeState } from "../../src/state/snapshot.ts";

export class Unit {
  static constructed = 0;
  constructor(public cargo: unknown) {
    Unit.constructed++;
  }
}

export class Stock extends Map<unknown, unknown> {
  label: unknown = "stock";
}

export class Route extends Array<unknown> {
  loops = false;
}

export class Squad extends Set<unknown> {}

/** Foreign: nothing of it shows from outside. */
export class Vault {
  readonly #content: unknown;
  constructor(content: unknown) {
    this.#content = content;
  }
  open(): unknown {
    return this.#content;
  }
}

export const classes = new ClassRegistry({
  Unit,
  Stock,
  Route,
  Squad,
  Vault: { class: Vault, save: (vault: Vault) => [vault.open()], load: ([content]: unknown[]) => new Vault(content) },
});

export function restore<T>(state: T, registry = classes): T {
  return decodeState(encodeState(state, registry), registry) as T;
}

/** One of everything. Its checksum and snapshot are pinned, so it must stay as it is. */
export function sampler() {
  const buffer = new ArrayBuffer(19);
  const shared = { hp: 100, next: [] as unknown[] };
  shared.next.push(shared);
  const holes = [1];
  holes[2] = 3;
  return {
    numbers: [0, -0, 127, 128, 16383, 16384, -1, 2 ** 53 - 1, -(2 ** 53), 0.5, 0.1, Number.NaN, -1 / 0, 5e-324],
    others: [true, false, null, undefined, "", "café", "\ud800☃", "café", 0n, -(2n ** 70n)],
    holes,
    shared: [shared, shared],
    bare: Object.assign(Object.create(null), { 7: 1, a: 2 }),
    map: new Map<unknown, unknown>([["b", 1]]).set(shared, new Set([2, 1])),
    views: [new Float64Array(buffer, 0, 2).fill(1.5), new Uint8Array(buffer, 16).fill(9), new DataView(buffer, 1, 2)],
    instances: [new Unit(1), new Stock([[1, 2]]), Route.of(4), new Squad([5]), new Vault(shared)],
  };
}

/** One of everything that only version 2 of the snapshot holds. Its bytes are pinned. */
export function detailed() {
  const bytes = Object.assign(Uint8Array.of(1, 2), { width: 2 });
  Object.assign(bytes.buffer, { owner: bytes });
  return {
    hidden: Object.defineProperties(new Unit(1), { max: { value: 32 }, cache: { value: [], writable: true } }),
    extras: [Object.assign([1], { "-1": new Vault(2) }), bytes, Object.assign(new Map([[1, 2]]), { total: 3 })],
    locked: [Object.freeze({ a: new Vault(1) }), Object.seal([1]), Object.preventExtensions(new Set())],
    lengths: [Object.defineProperty([1], "length", { writable: false }), Object.seal([]), Object.freeze([])],
  };
}

const text = fc.oneof(
  fc.constantFrom("x", "hp", "__proto__", "constructor", "length", "0", "12", "4294967295", "k".repeat(70)),
  fc.array(fc.nat(0xffff), { maxLength: 4 }).map((units) => String.fromCharCode(...units)),
);

const primitive = fc.oneof(
  fc.double(),
  fc.float(),
  fc.integer(),
  fc.integer({ min: -200, max: 20_000 }),
  fc.bigInt(),
  text,
  fc.constantFrom(true, false, null, undefined, -0, Number.NaN),
);

const view = fc
  .tuple(fc.constantFrom(...VIEWS), fc.uint8Array({ minLength: 24, maxLength: 29 }), fc.nat(1), fc.nat(2))
  .map(([View, bytes, start, length]) => new View(bytes.slice().buffer, start * 8, length));

const { value: tree } = fc.letrec<{ value: unknown }>((tie) => {
  const list = fc.array(tie("value"), { maxLength: 5 });
  const fields = fc.array(fc.tuple(text, tie("value")), { maxLength: 5 }).map(Object.fromEntries);
  const pairs = fc.array(fc.tuple(tie("value"), tie("value")), { maxLength: 3 });
  return {
    value: fc.oneof(
      { maxDepth: 4, depthSize: "large" },
      primitive,
      list,
      fc.sparseArray(tie("value"), { maxLength: 20, maxNumElements: 3 }),
      fields,
      fields.map((object) => Object.setPrototypeOf(object, null)),
      fields.map((object) => Object.setPrototypeOf(object, Unit.prototype)),
      pairs.map((entries) => new Map(entries)),
      pairs.map((entries) => new Stock(entries)),
      list.map((members) => new Set(members)),
      list.map((members) => Route.from(members)),
      tie("value").map((content) => new Vault(content)),
      view,
    ),
  };
});

export interface Slot {
  readonly value: unknown;
  set(value: unknown): void;
}

/** Every field, element and map value that can be reached without opening a vault. */
export function slotsOf(root: object): Slot[] {
  const slots: Slot[] = [];
  const objects = new Set([root]);
  for (const object of objects) {
    if (ArrayBuffer.isView(object)) continue;
    const own: Slot[] = Object.entries(object).map(([key, value]) => ({
      value,
      set: (to) => Reflect.set(object, key, to),
    }));
    if (object instanceof Map) for (const [key, value] of object) own.push({ value, set: (to) => object.set(key, to) });
    for (const { value } of own) if (typeof value === "object" && value !== null) objects.add(value);
    slots.push(...own);
  }
  return slots;
}

/** Trees in which some slots then point at other parts, which makes sharing and cycles. */
export const anyState = fc
  .tuple(fc.array(tree, { minLength: 1, maxLength: 4 }), fc.array(fc.tuple(fc.nat(), fc.nat()), { maxLength: 4 }))
  .map(([roots, links]) => {
    const state = [...roots];
    const slots = slotsOf(state);
    for (const [from, to] of links) slots[from % slots.length]!.set(slots[to % slots.length]!.value);
    return state;
  });

const attributes = fc.record({ writable: fc.boolean(), enumerable: fc.boolean(), configurable: fc.boolean() });
const lock = fc.constantFrom<(object: object) => unknown>(
  () => {},
  Object.preventExtensions,
  Object.seal,
  Object.freeze,
);
const key = fc.constantFrom("x", "hp", "-1", "a b", "", "cargo");

/** The same, with properties of any attributes added to some objects, and some objects locked. */
export const anyDetailedState = fc
  .tuple(anyState, fc.array(fc.tuple(fc.nat(), key, attributes, fc.nat(), lock), { minLength: 1, maxLength: 8 }))
  .map(([original, changes]) => {
    const state = restore(original);
    const values = [state, ...slotsOf(state).map(({ value }) => value)];
    const objects = values.filter((value) => value === Object(value) && !(value instanceof Vault)) as object[];
    for (const [at, key, attributes, pick, lock] of changes) {
      const object = objects[at % objects.length]!;
      Reflect.defineProperty(object, key, { ...attributes, value: values[pick % values.length] });
      if (!ArrayBuffer.isView(object)) lock(object);
    }
    return state;
  });

export { primitive as anyPrimitive };

/** Strict equality of two graphs, written apart from the code under test: order, sharing, attributes and -0 count. */
export function sameGraph(left: unknown, right: unknown): boolean {
  const partners = new Map<unknown, unknown>();
  const taken = new Set<unknown>();
  const pairs: [unknown, unknown][] = [[left, right]];
  for (const [a, b] of pairs) {
    if (typeof a !== "object" || a === null || typeof b !== "object" || b === null) {
      if (!Object.is(a, b)) return false;
    } else if (partners.has(a) || taken.has(b)) {
      if (partners.get(a) !== b) return false;
    } else {
      partners.set(a, b);
      taken.add(b);
      const [partsA, partsB] = [partsOf(a), partsOf(b)];
      if (Object.getPrototypeOf(a) !== Object.getPrototypeOf(b) || partsA.length !== partsB.length) return false;
      for (const [i, part] of partsA.entries()) pairs.push([part, partsB[i]]);
    }
  }
  return true;
}

function partsOf(object: object): unknown[] {
  if (object instanceof Vault) return [object.open()];
  const parts: unknown[] = [Object.isExtensible(object)];
  for (const key of Reflect.ownKeys(object))
    parts.push(key, ...Object.values(Object.getOwnPropertyDescriptor(object, key)!));
  if (object instanceof DataView) parts.push(...new Uint8Array(object.buffer, object.byteOffset, object.byteLength));
  if (ArrayBuffer.isView(object)) parts.push(object.byteOffset, object.buffer.byteLength);
  if (object instanceof Map || object instanceof Set) parts.push(...[...object.entries()].flat());
  return parts;
}
