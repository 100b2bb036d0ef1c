// The checksum and the encoder keep no paths. When one fails, this slower walk finds out where and why.
import { LockstrideError, messageOf } from "../base/errors.ts";
import type { ClassRegistry, StateType } from "./classes.ts";
import { type Fields, fieldNames, hasFields, isObject, itemsOf } from "./contents.ts";
import { className, fieldStep, formatPath, formatValue, type Path } from "./format.ts";
import { MAX_ARRAY_LENGTH, MAX_OBJECTS } from "./limits.ts";

/** Ends a fast walk, whose caller hands it to `explainInvalid`. */
export function unsupported(): never {
  throw new Error("a value changed while it was being read");
}

export function tooLarge(limit: string): LockstrideError {
  return new LockstrideError("invalid-state", `The state is above the limit of ${limit}. Keep less in it.`);
}

export function checkObjectCount(count: number): void {
  if (count > MAX_OBJECTS) throw tooLarge(`${MAX_OBJECTS} objects or keys`);
}

/** What makes an object of a known type unfit, as far as that is cheap enough to ask on every tick. */
export function quickProblem(object: object, { kind, registered }: StateType): string | undefined {
  if (kind === "array") {
    if (!Array.isArray(object)) return "inherits from Array but is not an array. Use an array";
    if (object.length > MAX_ARRAY_LENGTH) return `has over ${MAX_ARRAY_LENGTH} elements. Use a Map or a typed array`;
  } else if (kind === "buffer") {
    if ((object as { resizable?: boolean }).resizable) return "is resizable. Use a buffer of fixed length";
  } else if ((kind === "map" || kind === "set") && !registered) {
    return strayField(object);
  }
  return undefined;
}

const lookUpGetter = (Object.prototype as { __lookupGetter__(key: string): unknown }).__lookupGetter__;

/** What a snapshot would lose without a sound. Too slow to ask on every tick. */
export function hiddenProblem(object: object, type: StateType, keys: readonly string[]): string | undefined {
  if (type.kind === "foreign") return undefined;
  for (const key of keys) {
    if (lookUpGetter.call(object, key)) return `has the getter ${formatValue(key)}. Move it to a registered class`;
  }
  for (const symbol of Object.getOwnPropertySymbols(object)) {
    if (Object.prototype.propertyIsEnumerable.call(object, symbol)) return "has a symbol as a key. Use a string";
  }
  return type.kind === "array" && !type.registered && mayHaveFields(object as unknown[])
    ? strayField(object)
    : undefined;
}

/** Counts, since listing a long array's keys makes a string of every index. */
function mayHaveFields(array: unknown[]): boolean {
  return Object.values(array).length !== array.length || array.includes(undefined);
}

function strayField(container: object): string | undefined {
  const [key] = fieldNames(container);
  return key === undefined ? undefined : `has the extra property ${formatValue(key)}. Keep that in an object`;
}

/** Turns the failure of a walk over `state` into an error that names the path to the cause. */
export function explainInvalid(state: unknown, classes: ClassRegistry, failure: unknown): LockstrideError {
  if (failure instanceof LockstrideError && failure.code === "invalid-state") return failure;
  const seen = new Set<unknown>();
  const queue: [unknown, Path][] = [[state, { parent: undefined, step: "state" }]];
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
  return invalidAt(queue[0]![1], `could not be read: ${messageOf(failure)}`, failure);
}

function invalidAt(path: Path, problem: string, cause?: unknown): LockstrideError {
  return new LockstrideError("invalid-state", `${formatPath(path)} ${problem}.`, cause ? { cause } : undefined);
}

function problemOf(value: unknown, classes: ClassRegistry): string | undefined {
  if (typeof value === "function") return "is a function. Store a name, and look the function up outside the state";
  if (typeof value === "symbol") return "is a symbol. Use a string";
  if (!isObject(value)) return undefined;
  const type = classes.typeOf(value);
  if (type) return quickProblem(value, type) ?? hiddenProblem(value, type, hasFields(type) ? fieldNames(value) : []);
  const advice = ArrayBuffer.isView(value)
    ? "Copy it into a standard typed array, such as Uint8Array"
    : "Add its class to the game's `classes`, or store plain data";
  return `is an instance of ${className(value)}, which is not registered. ${advice}`;
}

/** Visits every value that an object holds. Steps are made on demand, as most are never needed. */
export function forEachChild(
  object: object,
  type: StateType,
  visit: (child: unknown, step: () => string) => void,
): void {
  if (hasFields(type)) for (const key of fieldNames(object)) visit((object as Fields)[key], () => fieldStep(key));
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
