// Walks a state with the path to each value, also one that no snapshot could hold.

import type { StateType } from "../../state/classes.ts";
import { isObject } from "../../state/contents.ts";
import { fieldStep, type Path } from "../../state/format.ts";
import { ownKeys } from "../../state/keys.ts";
import { MAX_OBJECTS } from "../../state/limits.ts";
import { forEachChild } from "../../state/validity.ts";

export interface Place {
  /** An object, a function or a symbol. */
  readonly value: unknown;
  readonly path: Path;
  /** Its own properties that are getters or setters. What they give is not visited. */
  readonly accessors: readonly string[];
}

/** Each value once, by its shortest path. The walk looks into the objects that `typeOf` gives a type. */
export function placesIn(
  roots: Record<string, unknown>,
  typeOf: (object: object) => StateType | undefined,
): readonly Place[] {
  const places: (Place & { accessors: string[] })[] = [];
  const seen = new Set<unknown>();
  function add(value: unknown, parent: Path | undefined, step: () => string): void {
    const isPlain = Object(value) !== value && typeof value !== "symbol";
    if (isPlain || seen.has(value) || seen.size >= MAX_OBJECTS) return;
    seen.add(value);
    places.push({ value, path: { parent, step: step() }, accessors: [] });
  }
  for (const [name, root] of Object.entries(roots)) add(root, undefined, () => name);
  for (const { value, path, accessors } of places) {
    const type = isObject(value) && typeOf(value);
    if (!type) continue;
    try {
      accessors.push(
        ...ownKeys(value, type).filter((key) => !("value" in Object.getOwnPropertyDescriptor(value, key)!)),
      );
      const skipped = accessors.map(fieldStep);
      forEachChild(
        value,
        type,
        (child, step) => (skipped.length > 0 && skipped.includes(step())) || add(child, path, step),
      );
    } catch {
      // A getter or a `save` that throws. The snapshot's own refusal names it.
    }
  }
  return places;
}

/** As a finding has it: without the leading "state". */
export function findingPath(place: string): string | undefined {
  return place.replace(/^state\.?/, "") || undefined;
}
