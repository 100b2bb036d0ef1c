// Checks values against their field types, and fills in defaults.

import { type ErrorCode, LockstrideError } from "../base/errors.ts";
import { isWholeNumber } from "../base/numbers.ts";
import { type FieldSpec, isId, isRecord, ownValue, type ShapeSpec } from "./field-spec.ts";
import { describe, listOf, suggest } from "./wording.ts";

/**
 * Returns a deep copy of `input` that is exactly what the wire would deliver, or throws an error that names the path.
 * A field may be left out only if it is optional or has a default; see `withDefaults`.
 */
export function checkValues(shape: ShapeSpec, input: unknown, label: string, code: ErrorCode): Record<string, unknown> {
  return checkValue({ kind: "object", shape }, input === undefined ? {} : input, label, code) as Record<
    string,
    unknown
  >;
}

export function checkValue(field: FieldSpec, input: unknown, label: string, code: ErrorCode): unknown {
  const path: (string | number)[] = [];

  function fail(problem: string): never {
    const steps = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`));
    const subject = steps.join("").replace(/^\./, "") || "the value";
    throw new LockstrideError(code, `${label}: ${subject} ${problem}`);
  }

  function copyAt(step: string | number, field: FieldSpec, value: unknown): unknown {
    path.push(step);
    const copied = copy(field, value);
    path.pop();
    return copied;
  }

  function copy(field: FieldSpec, given: unknown): unknown {
    const value = given === undefined ? field.fallback : given;
    if (field.kind === "optional") return value === undefined ? undefined : copy(field.inner, value);
    if (value === undefined) fail(`is missing. Give ${expectation(field)}.`);
    if (!fits(field, value)) fail(`must be ${expectation(field)}, not ${describe(value)}.`);
    switch (field.kind) {
      case "enum":
        return field.values.find((choice) => choice === value);
      case "bytes":
        return new Uint8Array(value as Uint8Array);
      case "list": {
        const items = Array.from(value as unknown[], (item, index) => copyAt(index, field.element, item));
        return isId(field.element) ? [...new Set(items)] : items;
      }
      case "object":
        return copyMembers(field.shape, value as object);
      default:
        return value === 0 && field.kind !== "float" ? 0 : value;
    }
  }

  function copyMembers(shape: ShapeSpec, record: object): Record<string, unknown> {
    for (const key of Object.keys(record)) {
      if (!Object.hasOwn(shape, key)) fail(`has the unknown key ${describe(key)}. ${suggest(key, Object.keys(shape))}`);
    }
    const members: Record<string, unknown> = {};
    for (const key of Object.keys(shape)) {
      const value = copyAt(key, shape[key]!, ownValue(record, key));
      if (value !== undefined) members[key] = value;
    }
    return members;
  }

  return copy(field, input);
}

function fits(field: FieldSpec, value: unknown): boolean {
  switch (field.kind) {
    case "int":
      return isWholeNumber(value, field.min, field.max);
    case "float":
      return Number.isFinite(value);
    case "bool":
      return typeof value === "boolean";
    case "string":
      return typeof value === "string" && value.length <= field.maxLength;
    case "bytes":
      return isBytes(value) && value.length <= field.maxLength;
    case "enum":
      return field.values.includes(value as string | number);
    case "list":
      return Array.isArray(value) && value.length <= field.maxLength;
    case "object":
      return isRecord(value);
    default:
      return isWholeNumber(value);
  }
}

/** Unlike `instanceof`, this also knows the arrays of other realms, such as a frame or a test sandbox. */
export function isBytes(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && (value as Uint8Array)[Symbol.toStringTag] === "Uint8Array";
}

function expectation(field: FieldSpec): string {
  switch (field.kind) {
    case "int":
      return `a whole number from ${field.min} to ${field.max}`;
    case "float":
      return "a finite number";
    case "bool":
      return "true or false";
    case "string":
      return `a string of at most ${field.maxLength} characters`;
    case "bytes":
      return `a Uint8Array of at most ${field.maxLength} bytes`;
    case "enum":
      return `one of ${listOf(field.values)}`;
    case "list":
      return `an array of at most ${field.maxLength} elements`;
    case "object":
      return "an object";
    default:
      return `${field.kind === "player" ? "a seat" : "an id"} (a whole number from 0)`;
  }
}

/** The same shape with a default on every field. Options and profiles are checked against this; arguments are not. */
export function withDefaults<S extends ShapeSpec>(shape: S, outerDefault: object = {}): S {
  const entries = Object.entries(shape).map(([key, field]) => {
    const fallback = ownValue(outerDefault, key) ?? field.fallback ?? naturalDefault(field);
    const members = field.kind === "object" ? { shape: withDefaults(field.shape, fallback as object) } : {};
    return [key, { ...field, ...members, fallback }];
  });
  return Object.fromEntries(entries);
}

export function defaultValues(shape: ShapeSpec): Record<string, unknown> {
  return checkValues(withDefaults(shape), {}, "The defaults", "invalid-game");
}

function naturalDefault(field: FieldSpec): unknown {
  switch (field.kind) {
    case "int":
      return Math.min(Math.max(0, field.min), field.max);
    case "bool":
      return false;
    case "string":
      return "";
    case "bytes":
      return new Uint8Array(0);
    case "enum":
      return field.values[0];
    case "list":
      return [];
    case "object":
      return {};
    case "optional":
      return undefined;
    default:
      return 0;
  }
}

/** A deep copy of values that were checked before. */
export function copyValues<T>(value: T): T {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(copyValues) as T;
  if (isBytes(value)) return new Uint8Array(value) as T;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, copyValues(member)])) as T;
}
