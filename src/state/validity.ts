// The checksum and the encoder keep no paths. When one fails, this slower walk finds out where and why.
import { LockstrideError, messageOf } from "../base/errors.ts";
import { bulkOf } from "./bulk.ts";
import type { ClassRegistry, StateType } from "./classes.ts";
import { type Fields, isObject, itemsOf } from "./contents.ts";
import { fieldStep, formatPath, formatValue, ownClassName, type Path } from "./format.ts";
import { ownKeys } from "./keys.ts";
import { MAX_ARRAY_LENGTH, MAX_OBJECTS } from "./limits.ts";
import { attributesOf } from "./properties.ts";

/** Ends a fast walk, whose caller hands it to `explainInvalid`. */
export function unsupported(): never {
  throw new Error("a value changed while it was being read");
}

/** Ends a fast walk that has gone past a limit. */
export class TooLarge extends Error {}

export function checkObjectCount(count: number): void {
  if (count > MAX_OBJECTS) throw new TooLarge(`${MAX_OBJECTS} objects or keys`);
}

/** What makes an object of a known type unfit, as far as that is cheap enough to ask on every tick. */
export function quickProblem(object: object, { kind }: StateType): string | undefined {
  if (kind === "array") {
    if (!Array.isArray(object)) return "inherits from Array but is not an array. Use an array";
    if (object.length > MAX_ARRAY_LENGTH) return `has over ${MAX_ARRAY_LENGTH} elements. Use a Map or a typed array`;
  } else if (kind === "buffer") {
    if ((object as { resizable?: boolean }).resizable) return "is resizable. Use a buffer of fixed length";
  }
  return undefined;
}

/** Turns the failure of a walk over `state` into an error that names the path to the cause, starting with `name`. */
export function explainInvalid(
  state: unknown,
  classes: ClassRegistry,
  failure: unknown,
  name = "state",
): LockstrideError {
  if (failure instanceof LockstrideError && failure.code === "invalid-state") return failure;
  const root = { parent: undefined, step: name };
  if (failure instanceof TooLarge) {
    return invalidAt(bulkOf(state, root, classes), `takes the state above the limit of ${failure.message}. Keep less`);
  }
  const seen = new Set<unknown>();
  const queue: [unknown, Path][] = [[state, root]];
  for (const [value, path] of queue) {
    try {
      const problem = problemOf(value, classes);
      if (problem) return invalidAt(path, problem);
      if (!isObject(value) || seen.has(value)) continue;
      seen.add(value);
      forEachChild(value, classes.typeOf(value)!, (child, step) => {
        if (isObject(child) || problemOf(child, classes)) queue.push([child, { parent: path, step: step() }]);
      });
    } catch (cause) {
      return invalidAt(path, `could not be read: ${messageOf(cause)}`, cause);
    }
  }
  return invalidAt(root, `could not be read: ${messageOf(failure)}`, failure);
}

function invalidAt(path: Path, problem: string, cause?: unknown): LockstrideError {
  const place = formatPath(path).replace(/^\./, "") || "state";
  return new LockstrideError("invalid-state", `${place} ${problem}.`, cause ? { cause } : undefined);
}

export function problemOf(value: unknown, classes: ClassRegistry): string | undefined {
  if (typeof value === "function" && !classes.constants.nameOf(value)) {
    return "is a function that is not in the game's `constants`. Add it there, or store a name for it";
  }
  if (typeof value === "symbol") return "is a symbol. Use a string";
  if (!isObject(value)) return undefined;
  const type = classes.typeOf(value);
  if (type) {
    const elementCount = Array.isArray(value) ? value.length : 0;
    const found = quickProblem(value, type) ?? attributesOf(value, type, ownKeys(value, type), elementCount);
    return typeof found === "string" ? found : undefined;
  }
  const advice = ArrayBuffer.isView(value)
    ? "Copy it into a standard typed array, such as Uint8Array"
    : "Add its class to the game's `classes`, or store plain data";
  return `is an instance of ${ownClassName(value) ?? "an anonymous class"}, which is not registered. ${advice}`;
}

/** Visits every value that an object holds. Steps are made on demand, as most are never needed. */
export function forEachChild(
  object: object,
  type: StateType,
  visit: (child: unknown, step: () => string) => void,
): void {
  for (const key of ownKeys(object, type)) visit((object as Fields)[key], () => fieldStep(key));
  if (type.foreign) {
    visit(type.foreign.save(object), () => ".save()");
  } else if (type.kind === "view") {
    visit((object as ArrayBufferView).buffer, () => ".buffer");
  } else if (type.kind === "array") {
    Array.prototype.forEach.call(object, (child, i) => visit(child, () => `[${i}]`));
  } else if (type.kind === "map" || type.kind === "set") {
    const items = itemsOf(object, type.kind);
    for (const [i, item] of items.entries())
      visit(item, () => (type.kind === "map" ? mapStep(items, i) : `.values()[${i}]`));
  }
}

function mapStep(items: readonly unknown[], i: number): string {
  if (i % 2 === 0) return `.keys()[${i / 2}]`;
  return isObject(items[i - 1]) ? `.values()[${(i - 1) / 2}]` : `.get(${formatValue(items[i - 1])})`;
}
