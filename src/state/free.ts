import { LockstrideError, messageOf } from "../base/errors.ts";
import type { ClassRegistry } from "./classes.ts";
import { isObject } from "./contents.ts";
import { forEachChild } from "./validity.ts";

/** Hands each foreign object in a state that is dropped to its class's `free`. Throws `game-error`. */
export function freeState(state: unknown, classes: ClassRegistry): void {
  const { foreignTypes, constants } = classes;
  if (!isObject(state) || !foreignTypes.some(({ foreign }) => foreign!.free)) return;
  const objects = new Set([state]);
  for (const object of objects) {
    const type = classes.typeOf(object);
    // To look into a foreign object costs a `save`, and without a second class there is nothing to find.
    if (!type || (type.foreign && foreignTypes.length === 1)) continue;
    forEachChild(object, type, (child) => isObject(child) && !constants.nameOf(child) && objects.add(child));
  }
  for (const object of objects) {
    const type = classes.typeOf(object);
    try {
      type?.foreign?.free?.(object);
    } catch (cause) {
      throw new LockstrideError("game-error", `classes.${type!.name}.free failed: ${messageOf(cause)}`, { cause });
    }
  }
}
