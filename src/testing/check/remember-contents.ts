// Puts objects back as they were, in place, since a game's modules may hold them too.

import type { ClassRegistry, StateType } from "../../state/classes.ts";
import { addItems, isObject, itemsOf } from "../../state/contents.ts";
import { ownKeys } from "../../state/keys.ts";
import { forEachChild } from "../../state/validity.ts";

/** Returns what restores all that a valid state holds now. Foreign objects and what is locked later stay as they are. */
export function rememberContents(state: unknown, classes: ClassRegistry): () => void {
  const steps: (() => void)[] = [];
  const objects = new Set([state as object]);
  for (const object of objects) {
    const type = classes.typeOf(object)!;
    if (type.foreign) continue;
    steps.push(rememberFields(object, type), rememberItems(object, type));
    forEachChild(object, type, (child) => {
      // The rest of a view's buffer may be anybody's.
      const isOwnBuffer = ArrayBuffer.isView(object) && child === object.buffer;
      if (isObject(child) && !isOwnBuffer) objects.add(child);
    });
  }
  return () => {
    for (const step of steps) step();
  };
}

function rememberFields(object: object, type: StateType): () => void {
  const fields = ownKeys(object, type).map((key) => [key, Object.getOwnPropertyDescriptor(object, key)!] as const);
  return () => {
    // All of them, so that they come back in their order.
    if (Object.isExtensible(object)) for (const key of ownKeys(object, type)) Reflect.deleteProperty(object, key);
    for (const [key, property] of fields) Reflect.defineProperty(object, key, property);
  };
}

function rememberItems(object: object, { kind }: StateType): () => void {
  if (kind === "view" || kind === "buffer") {
    const view = kind === "view" ? (object as DataView) : new DataView(object as ArrayBuffer);
    const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
    const before = bytes.slice();
    return () => bytes.length > 0 && bytes.set(before);
  }
  if (kind === "map" || kind === "set") {
    const items = itemsOf(object, kind);
    return () => {
      (kind === "map" ? Map : Set).prototype.clear.call(object);
      addItems(object, kind, items);
    };
  }
  if (kind !== "array") return () => {};
  const elements = ([] as unknown[]).concat(object);
  return () => {
    Reflect.set(object, "length", elements.length);
    for (let i = 0; i < elements.length; i++) {
      if (i in elements) Reflect.set(object, i, elements[i]);
      else Reflect.deleteProperty(object, i);
    }
  };
}
