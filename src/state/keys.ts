// Finds an object's own keys, enumerable or not, other than its elements'. The language can list them only together
// with every index, which takes most of a second for a million elements. So long arrays and views go other ways.
import type { StateType } from "./classes.ts";
import { isIndex } from "./contents.ts";

const ALWAYS_LISTED_LENGTH = 64;
/** Without a `KeyFinder`, an array up to this long is listed the first time, as hidden fields are given at birth. */
const ONCE_LISTED_LENGTH = 2 ** 16;
/** Counting boxes every element of a view, which above this takes too much time and memory. */
const COUNTED_VIEW_LENGTH = 2 ** 22;

export const NO_KEYS: readonly string[] = [];

/** An engine's short cut to the keys of an array or a view. It gives nothing where it cannot tell. */
export type KeyFinder = (array: object) => readonly string[] | undefined;

let finder: KeyFinder | undefined;
const hadKeys = new WeakMap<object, boolean>();

export function useKeyFinder(given: KeyFinder | undefined): void {
  finder = given;
}

/** Makes sure that the keys of a restored array are found again, however long it is. */
export function expectKeys(array: object): void {
  hadKeys.set(array, true);
}

/** All own string keys in order, without an array's length and the indices of an array or a view. */
export function ownKeys(object: object, { kind }: StateType): readonly string[] {
  if (kind === "foreign") return NO_KEYS;
  if (kind !== "array" && (kind !== "view" || object instanceof DataView)) return Object.getOwnPropertyNames(object);
  const array = object as ArrayLike<unknown>;
  // A view's own "length" would be a lie.
  if (array.length <= ALWAYS_LISTED_LENGTH || (kind === "view" && Object.hasOwn(array, "length"))) return list(array);
  if (finder) return finder(array) ?? list(array);
  const needsListing = (hadKeys.get(array) ?? array.length <= ONCE_LISTED_LENGTH) || hasMoreValues(array);
  const keys = needsListing ? list(array) : NO_KEYS;
  hadKeys.set(array, keys.length > 0);
  return keys;
}

function list(array: object): readonly string[] {
  const names = Object.getOwnPropertyNames(array);
  let start = names.length;
  while (start > 0 && !isLastOfElements(array, names[start - 1]!)) start--;
  return start === names.length ? NO_KEYS : names.slice(start);
}

/** An array's own "length" comes after its indices, and before all that was added. */
function isLastOfElements(array: object, name: string): boolean {
  return Array.isArray(array) ? name === "length" : isIndex(name);
}

function hasMoreValues(array: ArrayLike<unknown>): boolean {
  if (!Array.isArray(array)) return array.length <= COUNTED_VIEW_LENGTH && Object.values(array).length > array.length;
  let elementCount = 0;
  for (let i = 0; i < array.length; i++) if (i in array) elementCount++;
  return Object.values(array).length !== elementCount;
}
