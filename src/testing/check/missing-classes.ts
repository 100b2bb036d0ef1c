// The classes that a state holds and the game has not registered, and the `classes` entry that would register them.

import { ClassRegistry, type Constructor, PLAIN_OBJECT, type StateType } from "../../state/classes.ts";
import { formatValue, ownClassName } from "../../state/format.ts";
import { entryLines } from "./entry-lines.ts";

const KNOWN_ENTRIES = new Map<object, string>([
  [Date.prototype, "{ class: Date, save: (date) => date.getTime(), load: (ms) => new Date(ms) }"],
]);
const MAX_FIELDS_SHOWN = 4;

/** What such a class would be if it were registered as it is. Nothing if it needs `save` and `load`. */
export function typeIfRegistered(prototype: object): StateType | undefined {
  const own = (prototype as { constructor?: Constructor }).constructor;
  try {
    return own?.prototype === prototype ? new ClassRegistry({ own }).named("own") : { ...PLAIN_OBJECT, prototype };
  } catch {
    return undefined;
  }
}

/** An anonymous class is known by its fields. Their texts tell apart the heirs of one class, which have the same. */
export function describeClass(instance: object): string {
  const fields = Object.keys(instance).map((key) => {
    const { value } = Object.getOwnPropertyDescriptor(instance, key)!;
    return typeof value === "string" ? `${key}: ${formatValue(value)}` : key;
  });
  const shown = [...fields.slice(0, MAX_FIELDS_SHOWN), ...(fields.length > MAX_FIELDS_SHOWN ? ["..."] : [])];
  return ownClassName(instance) ?? `an anonymous class { ${shown.join(", ")} }`;
}

/** The lines to paste, for one instance of each class and its path. */
export function classesEntry(
  instances: readonly [instance: object, place: string][],
  classes: ClassRegistry,
): string[] {
  const keys = new Set<string>();
  const members = instances.map(([instance, place]) => {
    const prototype = Object.getPrototypeOf(instance);
    const name = ownClassName(instance)?.match(/^[\w$]+$/)?.[0];
    const stem = name ?? nameFromPlace(place);
    let key = stem;
    for (let count = 2; keys.has(key) || classes.named(key); count++) key = stem + count;
    keys.add(key);
    const note = key === name ? "" : ` /* the class of ${place} */`;
    if (typeIfRegistered(prototype)) return `${key}${note},`;
    return `${key}: ${KNOWN_ENTRIES.get(prototype) ?? `{ class: ${key}${note}, save, load }`},`;
  });
  return entryLines("classes", members);
}

function nameFromPlace(place: string): string {
  const words = place.replace(/\.(get|keys|values|save)\([^)]*\)/g, "").match(/[A-Za-z][A-Za-z\d]*/g)!;
  return words.at(-1)!.replace(/^./, (first) => first.toUpperCase());
}
