// The functions and frozen objects in a game's `constants`. A state may hold them, and a snapshot has only their names.

import type { ConstantNames } from "./classes.ts";
import { isObject } from "./contents.ts";
import { fieldStep } from "./format.ts";

export class Constants implements ConstantNames {
  private readonly names = new Map<unknown, string>();
  private readonly values = new Map<string, object>();

  /** A name is the shortest path, and among those the first by the alphabet, so the order of keys does not matter. */
  constructor(constants: object) {
    const paths = new Map<object, string>([[constants, "constants"]]);
    for (const [holder, path] of paths) {
      // Freezing does not protect a buffer's bytes.
      if (ArrayBuffer.isView(holder) || holder instanceof ArrayBuffer) continue;
      if (!isObject(holder) || Object.isFrozen(holder)) this.add(holder, path);
      for (const [step, value] of isObject(holder) ? membersOf(holder) : []) {
        if (!isObject(value) && typeof value !== "function") continue;
        // Any path leads to it, since another version may have had this one as the shortest.
        if (paths.has(value)) this.values.set(path + step, value);
        else paths.set(value, path + step);
      }
    }
  }

  nameOf(value: unknown): string | undefined {
    return this.names.size > 0 ? this.names.get(value) : undefined;
  }

  named(name: string): object | undefined {
    const value = this.values.get(name);
    return this.names.has(value) ? value : undefined;
  }

  private add(value: object, name: string): void {
    this.names.set(value, name);
    this.values.set(name, value);
  }
}

/** Getters are left alone, since what they return may be new each time. */
function membersOf(holder: object): [step: string, value: unknown][] {
  if (Array.isArray(holder) || holder instanceof Set)
    return Array.from(holder, (value, index) => [`[${index}]`, value]);
  if (holder instanceof Map) {
    return [...holder].flatMap(([key, value], index): [string, unknown][] => [
      [`.keys()[${index}]`, key],
      [Object(key) === key ? `.values()[${index}]` : `.get(${typeof key} ${String(key)})`, value],
    ]);
  }
  return Object.keys(holder)
    .sort()
    .map((key) => [
      key.length < 60 ? fieldStep(key) : `[${JSON.stringify(key)}]`,
      Object.getOwnPropertyDescriptor(holder, key)!.value,
    ]);
}
