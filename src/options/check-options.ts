// Checks the options of public calls, and names what is wrong with them.

import { invalidOption } from "../base/errors.ts";
import { isWholeNumber } from "../base/numbers.ts";
import { isRecord } from "../game/field-spec.ts";
import { isBytes } from "../game/values.ts";
import { describe, listOf, suggest } from "../game/wording.ts";
import { MAX_SEARCH_LENGTH, MAX_TAG_LENGTH, MAX_TAGS, MAX_TOKEN_LENGTH } from "../wire/coordinator.ts";
import {
  MAX_CONTENT_BYTES,
  MAX_CONTENT_FILES,
  MAX_CONTENT_NAME_LENGTH,
  MAX_NAME_LENGTH,
  MAX_TICKET_LENGTH,
} from "../wire/limits.ts";

/** Says what a value should have been, or nothing if it fits. */
export type Check = (value: unknown) => string | undefined;

export const flag: Check = (value) => (typeof value === "boolean" ? undefined : "true or false");
export const object: Check = (value) => (typeof value === "object" && value !== null ? undefined : "an object");
const callback: Check = (value) => (typeof value === "function" ? undefined : "a function");

export function text(minLength: number, maxLength: number): Check {
  const fits = (value: unknown) => typeof value === "string" && value.length >= minLength && value.length <= maxLength;
  return (value) => (fits(value) ? undefined : `a string of ${minLength} to ${maxLength} characters`);
}

export function whole(min: number, max: number): Check {
  return (value) => (isWholeNumber(value, min, max) ? undefined : `a whole number from ${min} to ${max}`);
}

export function oneOf(...choices: string[]): Check {
  return (value) => (choices.includes(value as string) ? undefined : `one of ${listOf(choices)}`);
}

export const content: Check = (value) => {
  const files = isRecord(value) ? Object.entries(value) : undefined;
  const fits =
    files?.every(([name, bytes]) => name.length <= MAX_CONTENT_NAME_LENGTH && isBytes(bytes)) &&
    files.length <= MAX_CONTENT_FILES &&
    files.reduce((sum, [, bytes]) => sum + (bytes as Uint8Array).length, 0) <= MAX_CONTENT_BYTES;
  const limits = `at most ${MAX_CONTENT_FILES} of them and ${MAX_CONTENT_BYTES / 2 ** 20} MiB in all`;
  return fits
    ? undefined
    : `an object of Uint8Arrays, ${limits}, with names of up to ${MAX_CONTENT_NAME_LENGTH} characters`;
};

export const tags: Check = (value) => {
  const fits = Array.isArray(value) && value.length <= MAX_TAGS && !value.some(text(1, MAX_TAG_LENGTH));
  return fits ? undefined : `a list of up to ${MAX_TAGS} strings of 1 to ${MAX_TAG_LENGTH} characters`;
};

const SECRETS = ["password", "identity", "account", "ticket"];

export const NETWORK_CHECKS: Record<string, Check> = {
  password: text(0, 1000),
  bind: text(1, 300),
  coordinator: (value) => (typeof value === "string" || value instanceof URL ? undefined : "a URL"),
  account: (value) => {
    const { coordinator, username, token } = Object(value);
    const isUnfit =
      text(1, 2000)(coordinator) ?? text(1, MAX_NAME_LENGTH)(username) ?? text(1, MAX_TOKEN_LENGTH)(token);
    return isUnfit && "what signIn or signUp resolved to";
  },
  relay: (value) =>
    typeof value === "function" ? undefined : oneOf("allow", "never")(value)?.concat(", or a function"),
};

export const MACHINE_CHECKS: Record<string, Check> = {
  ...NETWORK_CHECKS,
  name: text(0, MAX_NAME_LENGTH),
  profile: object,
  dataDir: text(1, 4096),
  identity: text(1, 1000),
  admit: callback,
  predict: (value) => (value === "commands" ? undefined : flag(value)?.concat(', or "commands"')),
  worker: (value) =>
    typeof (Object(value).postMessage ?? value) === "function" ? undefined : "a Worker, or a function that makes one",
  platform: (value) => (typeof Object(value).openSocket === "function" ? undefined : "a machine from createNetwork()"),
};

export const JOIN_CHECKS: Record<string, Check> = {
  ...MACHINE_CHECKS,
  spectate: flag,
  ticket: text(0, MAX_TICKET_LENGTH),
  content,
  maxContentBytes: (value) => (typeof value === "number" && value >= 0 ? undefined : "a number of bytes, 0 or more"),
  signal: (value) => (typeof Object(value).addEventListener === "function" ? undefined : "an AbortSignal"),
  onProgress: callback,
};

export const BROWSE_CHECKS: Record<string, Check> = {
  coordinator: NETWORK_CHECKS.coordinator!,
  account: NETWORK_CHECKS.account!,
  friends: flag,
  lan: flag,
  search: text(0, MAX_SEARCH_LENGTH),
  tags,
  bind: NETWORK_CHECKS.bind!,
  platform: MACHINE_CHECKS.platform!,
};

function between(min: number, max: number): Check {
  return (value) => (typeof value === "number" && value >= min && value <= max ? undefined : `from ${min} to ${max}`);
}

export const IMPAIR_CHECKS: Record<string, Check> = {
  latency: between(0, 10_000),
  jitter: between(0, 10_000),
  loss: between(0, 1),
};

/** Throws "invalid-option" for an unknown or unfit option. One that is `undefined` counts as left out. */
export function checkOptions(caller: string, options: unknown, checks: Record<string, Check>): void {
  if (!isRecord(options)) throw invalidOption(`The options of ${caller} must be an object, not ${describe(options)}.`);
  for (const [key, value] of Object.entries(options)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(checks, key)) {
      throw invalidOption(`${caller} has no option ${describe(key)}. ${suggest(key, Object.keys(checks))}`);
    }
    const expected = checks[key]!(value);
    const given = SECRETS.includes(key) ? "" : `, not ${describe(value)}`;
    if (expected) throw invalidOption(`The option ${key} of ${caller} must be ${expected}${given}.`);
  }
}
