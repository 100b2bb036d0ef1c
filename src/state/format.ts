// Values and paths as one short line. Keys and strings may come from other machines, so they are escaped and cut.
import { isObject } from "./contents.ts";

const MAX_TEXT_LENGTH = 60;
const MAX_PATH_STEPS = 40;
const PRINTABLE_BIGINT = 1n << 192n;
/** What JSON leaves as it is, but a terminal or an editor would act on. */
const UNPRINTABLE = /[\u007f-\u009f\u061c\u200b-\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g;
const IDENTIFIER = /^[A-Za-z_$][\w$]{0,59}$/;

/** A bounded, one-line rendering of any value. Containers are named, not listed. */
export function formatValue(value: unknown): string {
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return formatBigint(value);
  if (typeof value === "function") return "a function";
  if (typeof value === "symbol") return "a symbol";
  if (isObject(value)) return describeObject(value, className(value));
  return Object.is(value, -0) ? "-0" : String(value);
}

function quote(text: string): string {
  const quoted = JSON.stringify(text.slice(0, MAX_TEXT_LENGTH)).replace(
    UNPRINTABLE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return text.length > MAX_TEXT_LENGTH ? `${quoted}... (${text.length} characters)` : quoted;
}

function formatBigint(value: bigint): string {
  if (-PRINTABLE_BIGINT < value && value < PRINTABLE_BIGINT) return `${value}n`;
  const digits = (value < 0n ? -value : value).toString(16);
  return `${value < 0n ? "-" : ""}0x${digits.slice(0, 16)}...n (${digits.length} digits)`;
}

export function className(object: object): string {
  return ownClassName(object) ?? "Object";
}

/** Nothing for an anonymous class, or for a prototype that only inherits another's `constructor`. */
export function ownClassName(object: object): string | undefined {
  const prototype = Object.getPrototypeOf(object);
  const name: unknown = prototype?.constructor?.name;
  if (typeof name !== "string" || name === "" || prototype.constructor.prototype !== prototype) return undefined;
  return IDENTIFIER.test(name) ? name : quote(name);
}

export function describeObject(object: object, name: string): string {
  const size = sizeOf(object);
  return typeof size === "number" ? `${name}(${size})` : name;
}

function sizeOf(object: object): unknown {
  if (Array.isArray(object)) return object.length;
  if (object instanceof Map || object instanceof Set) return object.size;
  if (object instanceof ArrayBuffer || object instanceof DataView) return object.byteLength;
  return ArrayBuffer.isView(object) ? (object as Uint8Array).length : undefined;
}

/** A path is a list linked from its end, so that a step deeper costs the same at any depth. */
export interface Path {
  readonly parent: Path | undefined;
  readonly step: string;
}

export function fieldStep(key: string): string {
  if (IDENTIFIER.test(key)) return `.${key}`;
  return /^(0|[1-9]\d{0,14})$/.test(key) ? `[${key}]` : `[${quote(key)}]`;
}

export function formatPath(path: Path | undefined): string {
  const steps: string[] = [];
  for (let at = path; at; at = at.parent) steps.push(at.step);
  steps.reverse();
  const excess = steps.length - MAX_PATH_STEPS;
  if (excess > 1) steps.splice(MAX_PATH_STEPS / 2, excess, `.(${excess} more steps)`);
  return steps.join("");
}
