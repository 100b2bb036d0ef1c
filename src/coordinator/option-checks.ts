import { LockstrideError } from "../base/errors.ts";
import { isWholeNumber } from "../base/numbers.ts";
import { describe } from "../game/wording.ts";

const MIN_SECRET_LENGTH = 16;

export function invalid(message: string): LockstrideError {
  return new LockstrideError("invalid-option", message);
}

export function whole(name: string, value: number, min: number, max: number): number {
  if (isWholeNumber(value, min, max)) return value;
  throw invalid(`${name} must be a whole number from ${min} to ${max}, not ${describe(value)}.`);
}

/** `demand` begins the refusal, which goes on with the length. */
export function checkSecret(secret: unknown, demand: string): string {
  if (typeof secret === "string" && secret.length >= MIN_SECRET_LENGTH) return secret;
  throw invalid(`${demand} at least ${MIN_SECRET_LENGTH} characters. Make one with: openssl rand -hex 32`);
}
