// `t`, the builders of the field types in commands, options and profiles.

import { isWholeNumber } from "../base/numbers.ts";
import { type FieldSpec, isField, isRecord, type ShapeSpec } from "./field-spec.ts";
import { checkValue } from "./values.ts";
import { describe, invalidGame } from "./wording.ts";

/** What a field carries for the compiler alone: the value that rules get, and the input that callers may give. */
export interface FieldTypes<Value, Input> {
  /** Carries the types for inference. It does not exist at run time. */
  readonly "~types"?: { readonly value: Value; readonly input: Input };
  /** The same field, which takes `value` when it is left out. */
  default(value: Input): Field<Value, Input | undefined>;
}

/** The type and bounds of one value. The rules receive a `Value`; a sender may pass any `Input`. */
export type Field<Value = unknown, Input = unknown> = FieldSpec & FieldTypes<Value, Input>;

/** Fields by name: a command's arguments, the options or a profile. */
export type Shape = { readonly [key: string]: Field };

/** A type without a run-time form, from `t.type<T>()`. */
export interface TypeTag<T = unknown> {
  readonly kind: "type";
  readonly "~types"?: { readonly value: T };
}

type TypeOf<F, Side extends "value" | "input"> = F extends { readonly "~types"?: infer Types }
  ? NonNullable<Types>[Side & keyof NonNullable<Types>]
  : never;
type Flatten<T> = { [Key in keyof T]: T[Key] } & {};
type WithOptionalKeys<T> = Flatten<
  { [Key in keyof T as undefined extends T[Key] ? never : Key]: T[Key] } & {
    [Key in keyof T as undefined extends T[Key] ? Key : never]?: T[Key];
  }
>;

/** The value of one field, as the rules get it. */
export type ValueOf<F> = TypeOf<F, "value">;
/** The values of a shape of fields, as the rules get them. */
export type ValuesOf<S extends Shape> = WithOptionalKeys<{ -readonly [Key in keyof S]: ValueOf<S[Key]> }>;
/** Like `ValuesOf`, but lists may be read-only and fields with a default may be left out. */
export type InputsOf<S extends Shape> = WithOptionalKeys<{ -readonly [Key in keyof S]: TypeOf<S[Key], "input"> }>;

type Scalar<T> = Field<T, T>;

/**
 * Builds the fields of commands, input, options and profiles. A field states its type and bounds once, for the compiler,
 * for validation and for the wire.
 *
 * @inlineType Readonly
 * @example
 * const args = { units: t.list(t.owned(), 100), to: t.int(0, 4095), queued: t.bool().default(false) };
 */
export const t = Object.freeze({
  /** A whole number from `min` to `max`, both included. It takes only the bits that the range needs. */
  int(min: number, max: number): Scalar<number> {
    if (!Number.isSafeInteger(min) || !Number.isSafeInteger(max) || min > max) {
      throw invalidGame(
        `t.int(${describe(min)}, ${describe(max)}) needs two safe integers, the lower one first, as in t.int(0, 99).`,
      );
    }
    return field({ kind: "int", min: min + 0, max: max + 0 });
  },

  /** A finite number, delivered exactly. It takes eight bytes. */
  float: (): Scalar<number> => field({ kind: "float" }),

  /** `true` or `false`. */
  bool: (): Scalar<boolean> => field({ kind: "bool" }),

  /** Text whose `length` is at most `maxLength`. */
  string: (maxLength: number): Scalar<string> =>
    field({ kind: "string", maxLength: checkMaxLength(maxLength, "t.string(100)") }),

  /** A `Uint8Array` of at most `maxLength` bytes. */
  bytes: (maxLength: number): Scalar<Uint8Array> =>
    field({ kind: "bytes", maxLength: checkMaxLength(maxLength, "t.bytes(100)") }),

  /** One of the given strings or numbers. */
  enum<const Values extends readonly (string | number)[]>(values: Values): Scalar<Values[number]> {
    const isChoice = (value: unknown) => typeof value === "string" || Number.isFinite(value);
    if (!Array.isArray(values) || values.length === 0 || ![...values].every(isChoice)) {
      throw invalidGame('t.enum needs an array of one or more strings or finite numbers, as in t.enum(["a", "b"]).');
    }
    if (new Set(values).size < values.length) {
      const repeat = values.find((value, index) => values.indexOf(value) < index);
      throw invalidGame(`t.enum lists ${describe(repeat)} twice. Remove one.`);
    }
    return field({ kind: "enum", values: Object.freeze([...values]) });
  },

  /** Up to `maxLength` values. A list of ids loses its repeats. */
  list: <F extends Field>(element: F, maxLength: number): Field<ValueOf<F>[], readonly TypeOf<F, "input">[]> =>
    field({
      kind: "list",
      element: checkField(element, "The element of t.list"),
      maxLength: checkMaxLength(maxLength, "t.list(t.owned(), 100)"),
    }),

  /** Several fields by name. */
  object: <S extends Shape>(shape: S): Field<ValuesOf<S>, InputsOf<S>> =>
    field({ kind: "object", shape: checkShape(shape, "The shape of t.object") }),

  /** A value that may be left out. */
  optional: <F extends Field>(inner: F): Field<ValueOf<F> | undefined, TypeOf<F, "input"> | undefined> =>
    field({ kind: "optional", inner: checkField(inner, "The argument of t.optional") }),

  /** A seat that is held when the command runs. */
  player: (): Scalar<number> => field({ kind: "player" }),

  /** The id of an object that exists when the command runs, as told by the game's `ownerOf`. */
  entity: (): Scalar<number> => field({ kind: "entity" }),

  /** The id of an object that belongs to the sender when the command runs. */
  owned: (): Scalar<number> => field({ kind: "owned" }),

  /** Declares the type of the game's `events` or `result`. They never cross the wire, so they need no bounds. */
  type: <T>(): TypeTag<T> => Object.freeze({ kind: "type" }),
});

function field<Value, Input>(spec: FieldSpec): Field<Value, Input> {
  return Object.freeze({
    ...spec,
    default: (value: Input) =>
      field<Value, Input | undefined>({
        ...spec,
        fallback: checkValue(spec, value, `The default of t.${spec.kind}`, "invalid-game"),
      }),
  });
}

function checkMaxLength(maxLength: number, example: string): number {
  if (isWholeNumber(maxLength)) return maxLength;
  throw invalidGame(`A maximum length must be a whole number from 0, as in ${example}, not ${describe(maxLength)}.`);
}

function checkField(value: unknown, label: string): FieldSpec {
  if (isField(value)) return value;
  const problem =
    typeof value === "function"
      ? "a function. Call it"
      : isRecord(value) && value.kind === "type"
        ? "t.type(), which is for events and result only. Give it bounds"
        : `${describe(value)}. ${isRecord(value) ? "Wrap it in t.object(), or make" : "Make"} one with t`;
  throw invalidGame(`${label} must be a field, not ${problem}, as in t.int(0, 99).`);
}

/** Returns a frozen copy of a record of fields, or throws "invalid-game". */
export function checkShape(shape: unknown, label: string): ShapeSpec {
  if (!isRecord(shape) || isField(shape)) {
    const found = isField(shape) ? "a single field" : describe(shape);
    throw invalidGame(`${label} must be an object of fields, as in { size: t.int(0, 99) }, not ${found}.`);
  }
  for (const [key, value] of Object.entries(shape)) {
    if (key === "__proto__") throw invalidGame(`${label} cannot have a field called "__proto__". Rename it.`);
    checkField(value, `${label}: ${describe(key)}`);
  }
  return Object.freeze({ ...shape }) as ShapeSpec;
}
