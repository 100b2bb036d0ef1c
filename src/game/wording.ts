// What error messages share: describing a wrong value, suggesting a spelling, and the commonest checks.

import { invalidOption, LockstrideError } from "../base/errors.ts";
import { isWholeNumber } from "../base/numbers.ts";

const MAX_QUOTED_LENGTH = 40;
const MAX_LISTED_NAMES = 20;

export function invalidGame(message: string, cause?: unknown): LockstrideError {
  return new LockstrideError("invalid-game", message, cause === undefined ? undefined : { cause });
}

/** A few words for a wrong value. It never runs the value's own code. */
export function describe(value: unknown): string {
  if (typeof value === "string") {
    return JSON.stringify(value.length > MAX_QUOTED_LENGTH ? `${value.slice(0, MAX_QUOTED_LENGTH)}…` : value);
  }
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function" || typeof value === "symbol") return `a ${typeof value}`;
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return `an array of length ${value.length}`;
  const type = Object.prototype.toString.call(value).slice(8, -1);
  return type === "Object" ? "an object" : `an object of type ${type}`;
}

export function listOf(names: readonly (string | number)[]): string {
  const shown = names.slice(0, MAX_LISTED_NAMES).map(describe).join(", ");
  return names.length > MAX_LISTED_NAMES ? `${shown}, …` : shown;
}

/** The sentence that follows "unknown name": the likely spelling, or else `fallback`, or else the choices. */
export function suggest(wrong: string, known: readonly string[], fallback?: string): string {
  const meant = likelySpelling(wrong, known);
  if (meant !== undefined) return `Did you mean ${describe(meant)}?`;
  return fallback ?? (known.length > 0 ? `Use one of ${listOf(known)}.` : "None is defined.");
}

export function likelySpelling<Name extends string>(wrong: string, known: readonly Name[]): Name | undefined {
  let nearest: Name | undefined;
  let limit = Math.min(3, wrong.length / 2 + 1);
  for (const name of known) {
    if (Math.abs(name.length - wrong.length) >= limit) continue;
    const distance = editDistance(name.toLowerCase(), wrong.toLowerCase());
    if (distance < limit) [nearest, limit] = [name, distance];
  }
  return nearest;
}

function editDistance(from: string, to: string): number {
  let above = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (let i = 0; i < from.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < to.length; j++) {
      row.push(Math.min(row[j]! + 1, above[j + 1]! + 1, above[j]! + (from[i] === to[j] ? 0 : 1)));
    }
    above = row;
  }
  return above[to.length]!;
}

export function checkWhole(name: string, value: unknown, min: number, max: number, refusal = invalidOption): number {
  if (isWholeNumber(value, min, max)) return value;
  throw refusal(`${name} must be a whole number from ${min} to ${max}, not ${describe(value)}.`);
}

export function checkKeys(record: object, known: readonly string[], label: string, refusal = invalidOption): void {
  const key = Object.keys(record).find((key) => !known.includes(key));
  if (key !== undefined) throw refusal(`${label} has the unknown key ${describe(key)}. ${suggest(key, known)}`);
}
