// Reads containers past any method that a subclass overrides.
import type { StateType } from "./classes.ts";

export type Fields = Record<string, unknown>;

export function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

export function isIndex(key: string): boolean {
  return key.length <= 10 && String(Number(key) >>> 0) === key && key !== "4294967295";
}

/** An object's own enumerable string keys, without an array's indices. */
export function fieldNames(object: object): string[] {
  const keys = Object.keys(object);
  return Array.isArray(object) ? keys.filter((key) => !isIndex(key)) : keys;
}

/** Whether a type's keys are its fields. On a built-in container they are extra properties. */
export function hasFields(type: StateType): boolean {
  return type.kind === "object" || (type.registered && type.kind !== "foreign");
}

/** A set's members, or a map's keys and values in turn. */
export function itemsOf(collection: object, kind: "map" | "set"): unknown[] {
  const items: unknown[] = [];
  if (kind === "set") Set.prototype.forEach.call(collection, (member) => items.push(member));
  else Map.prototype.forEach.call(collection, (value, key) => items.push(key, value));
  return items;
}

export function addItems(collection: object, kind: "map" | "set", items: readonly unknown[]): void {
  if (kind === "set") for (const member of items) Set.prototype.add.call(collection, member);
  else for (let i = 0; i < items.length; i += 2) Map.prototype.set.call(collection, items[i], items[i + 1]);
}
