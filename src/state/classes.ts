import { LockstrideError } from "../base/errors.ts";
import { hashString } from "./hash.ts";

export type Constructor = abstract new (...args: never[]) => object;

/** A class whose contents are not its own enumerable fields, such as a physics world. */
export interface ForeignClass {
  class: Constructor;
  // Methods, not function properties, so that a game's narrower parameter types fit.
  /** Returns any valid state value. It must not change the instance. Without `hash`, it runs for every checksum. */
  save(instance: object): unknown;
  load(saved: unknown): object;
  /** What a checksum takes in the place of `save`'s value: a number, or any other that is quick to get. */
  hash?(instance: object): unknown;
  /** Gets each instance that Lockstride drops, as on a repair, a seek or a rollback. */
  free?(instance: object): void;
}

/** The functions and frozen objects that a state holds by name. See `Constants`. */
export interface ConstantNames {
  nameOf(value: unknown): string | undefined;
  named(name: string): object | undefined;
}

const NO_CONSTANTS: ConstantNames = { nameOf: () => undefined, named: () => undefined };

/** The classes whose instances may live in the state, by the name that snapshots know them by. */
export type ClassSpecs = Readonly<Record<string, Constructor | ForeignClass>>;

export type Kind = "object" | "array" | "map" | "set" | "foreign" | "buffer" | "view";

/** What objects with one prototype are to the snapshot, the checksum and the diff. */
export interface StateType {
  readonly kind: Kind;
  readonly name: string;
  readonly prototype: object | null;
  readonly registered: boolean;
  readonly hash: number;
  readonly foreign: ForeignClass | undefined;
}

export interface ViewConstructor {
  new (buffer: ArrayBuffer, byteOffset: number, length: number): ArrayBufferView;
  readonly name: string;
  readonly prototype: object;
  readonly BYTES_PER_ELEMENT?: number;
}

/** Snapshots store a position in this list. */
export const VIEWS: readonly ViewConstructor[] = [
  DataView,
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
];

function stateType(kind: Kind, name: string, prototype: object | null, registered = false, foreign?: ForeignClass) {
  return { kind, name, prototype, registered, hash: hashString(name, registered ? 1 : 0) | 0, foreign };
}

export const PLAIN_OBJECT: StateType = stateType("object", "Object", Object.prototype);
export const BARE_OBJECT: StateType = stateType("object", "Object without prototype", null);
export const ARRAY: StateType = stateType("array", "Array", Array.prototype);

const BUILT_IN: readonly StateType[] = [
  PLAIN_OBJECT,
  BARE_OBJECT,
  ARRAY,
  stateType("map", "Map", Map.prototype),
  stateType("set", "Set", Set.prototype),
  stateType("buffer", "ArrayBuffer", ArrayBuffer.prototype),
  ...VIEWS.map((view) => stateType("view", view.name, view.prototype)),
];

/** A game's `classes`, checked, together with the built-in types and the constants that a state may hold. */
export class ClassRegistry {
  readonly foreignTypes: StateType[] = [];
  private readonly byPrototype = new Map(BUILT_IN.map((type) => [type.prototype, type]));
  private readonly byName = new Map<string, StateType>();

  constructor(
    specs: ClassSpecs = {},
    readonly constants: ConstantNames = NO_CONSTANTS,
  ) {
    for (const [name, spec] of Object.entries(specs)) {
      const type = registeredType(name, spec);
      const other = this.byPrototype.get(type.prototype);
      if (other?.registered) throw invalidClass(name, `is the same class as classes.${other.name}. List it once`);
      if (other) throw invalidClass(name, "is built in. Remove it from the list");
      this.byPrototype.set(type.prototype, type);
      this.byName.set(name, type);
      if (type.foreign) this.foreignTypes.push(type);
    }
  }

  /** Goes by the exact prototype: a subclass needs an entry of its own. */
  typeOf(object: object): StateType | undefined {
    const prototype = Object.getPrototypeOf(object);
    return prototype === Object.prototype ? PLAIN_OBJECT : this.byPrototype.get(prototype);
  }

  named(name: string): StateType | undefined {
    return this.byName.get(name);
  }
}

function registeredType(name: string, spec: Constructor | ForeignClass): StateType {
  if (isClass(spec)) return stateType(kindOfClass(name, spec), name, spec.prototype, true);
  const { save, load, hash = save, free = save } = Object(spec);
  if (!isClass(spec?.class) || [save, load, hash, free].some((member) => typeof member !== "function")) {
    throw invalidClass(name, "must be a class, or { class, save, load } with functions, and optionally hash and free");
  }
  return stateType("foreign", name, spec.class.prototype, true, spec);
}

function isClass(value: unknown): value is Constructor {
  return typeof value === "function" && typeof value.prototype === "object" && value.prototype !== null;
}

/** Refuses, when the game is defined, a class that would come back from a snapshot with parts missing. */
function kindOfClass(name: string, type: Constructor): Kind {
  const advice = "which a snapshot cannot read. Register it as { class, save, load }";
  for (let base: unknown = type; isClass(base) && base !== Object; base = Object.getPrototypeOf(base)) {
    if (base === Array) return "array";
    if (base === Map) return "map";
    if (base === Set) return "set";
    const source = Function.prototype.toString.call(base);
    if (/\{\s*\[native code\]\s*\}\s*$/.test(source)) throw invalidClass(name, `is a kind of ${base.name}, ${advice}`);
    if (/\bthis\.#/.test(source)) throw invalidClass(name, `has #private members, ${advice}`);
  }
  return "object";
}

function invalidClass(name: string, problem: string): LockstrideError {
  return new LockstrideError("invalid-game", `classes.${name} ${problem}.`);
}
