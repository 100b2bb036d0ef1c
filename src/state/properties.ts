// What a snapshot keeps of an object's properties besides their values: which are hidden or locked.
import type { StateType } from "./classes.ts";
import { hasFields } from "./contents.ts";
import { formatValue } from "./format.ts";

const WRITABLE = 1;
const ENUMERABLE = 2;
const CONFIGURABLE = 4;
export const ALL_FLAGS = WRITABLE | ENUMERABLE | CONFIGURABLE;

/** Snapshots store a position in this list. `flags` are those that the lock leaves to an ordinary property. */
export const LOCKS: readonly { name: string; flags: number; apply(object: object): unknown }[] = [
  { name: "extensible", flags: ALL_FLAGS, apply() {} },
  { name: "not extensible", flags: ALL_FLAGS, apply: Object.preventExtensions },
  { name: "sealed", flags: WRITABLE | ENUMERABLE, apply: Object.seal },
  { name: "frozen", flags: ENUMERABLE, apply: Object.freeze },
];

export interface Attributes {
  readonly lock: number;
  /** The properties whose flags are not the lock's. */
  readonly flags: readonly (readonly [key: string, flags: number])[];
}

export const ORDINARY: Attributes = { lock: 0, flags: [] };

/**
 * The attributes of an object with these own keys, and of its first `elementCount` elements: `ORDINARY` itself if it
 * has none of note. Text says why no snapshot can hold it.
 */
export function attributesOf(
  object: object,
  type: StateType,
  keys: readonly string[],
  elementCount: number,
): Attributes | string {
  if (type.foreign) return ORDINARY;
  if (Object.getOwnPropertySymbols(object).length > 0) return "has a symbol as a key. Use a string";
  const isArray = type.kind === "array";
  if (isArray !== Array.isArray(object) || (type.kind === "view") !== ArrayBuffer.isView(object)) {
    return "has the prototype of another kind of object. Leave its prototype as it was made";
  }
  const hiding = hasFields(type) ? undefined : keys.find((key) => key in type.prototype!);
  if (hiding) return `has the property ${formatValue(hiding)}, which hides a built-in one. Give it another name`;

  const hasFixedLength = isArray && !Object.getOwnPropertyDescriptor(object, "length")!.writable;
  const lock = lockOf(object, type, hasFixedLength);
  const usual = LOCKS[lock]!.flags;
  let flags: [string, number][] | undefined = hasFixedLength && usual & WRITABLE ? [["length", 0]] : undefined;
  for (let i = -elementCount; i < keys.length; i++) {
    const key = i < 0 ? i + elementCount : keys[i]!;
    const property = Object.getOwnPropertyDescriptor(object, key);
    if (!property) continue;
    const { writable, enumerable, configurable } = property;
    if (writable === undefined) {
      return `has the ${property.get ? "getter" : "setter"} ${formatValue(key)}. Define it on a class's prototype`;
    }
    const own = (writable ? WRITABLE : 0) | (enumerable ? ENUMERABLE : 0) | (configurable ? CONFIGURABLE : 0);
    if (own === usual) continue;
    flags ??= [];
    flags.push([`${key}`, own]);
  }
  return lock > 0 || flags ? { lock, flags: flags ?? [] } : ORDINARY;
}

function lockOf(object: object, { kind }: StateType, hasFixedLength: boolean): number {
  if (Object.isExtensible(object)) return 0;
  // Engines disagree on whether a view can be sealed, and V8 overlooks an array's length.
  if (kind === "view" || !Object.isSealed(object)) return 1;
  return Object.isFrozen(object) && (kind !== "array" || hasFixedLength) ? 3 : 2;
}

export function applyAttributes(object: object, { lock, flags }: Attributes): void {
  for (const [key, bits] of flags) Object.defineProperty(object, key, descriptorOf(bits));
  LOCKS[lock]!.apply(object);
}

export function descriptorOf(flags: number): PropertyDescriptor {
  return {
    writable: (flags & WRITABLE) > 0,
    enumerable: (flags & ENUMERABLE) > 0,
    configurable: (flags & CONFIGURABLE) > 0,
  };
}
