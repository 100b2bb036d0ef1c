// The built-in functions whose results differ between machines.

import { nodeBuiltin } from "./node-builtins.ts";

export type HazardKind = "random" | "clock" | "math" | "locale" | "sort";

export interface Hazard {
  readonly kind: HazardKind;
  /** As a finding calls it. */
  readonly name: string;
  /** Whether a call with these arguments gives the same everywhere after all. */
  readonly isSafe?: (args: readonly unknown[], isNew: boolean) => boolean;
}

export interface Placed extends Hazard {
  readonly holder: object;
  readonly key: string;
}

export const POWER: Hazard = { kind: "math", name: "** or Math.pow", isSafe: ([x, y]) => isExactPower(x, y) };

export const LOCAL_DATE: Hazard = { kind: "locale", name: "new Date(year, month)" };

const INEXACT_MATH =
  "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp expm1 log log1p log2 log10 hypot cbrt";
const INTL_CLASSES =
  "Collator DateTimeFormat DisplayNames DurationFormat ListFormat NumberFormat PluralRules RelativeTimeFormat Segmenter";
const LOCAL_TIME =
  "getFullYear getMonth getDate getDay getHours getMinutes getTimezoneOffset setFullYear setMonth setDate setHours " +
  "setMinutes toString toDateString toTimeString toLocaleString toLocaleDateString toLocaleTimeString";

/** Whole results that a double holds, and powers of two, leave an engine nothing to round. */
export function isExactPower(base: unknown, exponent: unknown): boolean {
  if (typeof base === "bigint" || typeof exponent === "bigint") return true;
  if (exponent === 0 || exponent === 1 || base === 0 || base === 1) return true;
  if (typeof base !== "number" || typeof exponent !== "number" || !Number.isInteger(exponent)) return false;
  if (base === 2 || base === 0.5) return Math.abs(exponent) <= 1022;
  return Number.isInteger(base) && exponent > 0 && Number.isSafeInteger(base ** exponent);
}

/** Those that this engine has. A function's own members come before the function. */
export function listHazards(): Placed[] {
  const globals = globalThis as unknown as Record<string, Record<string, object | undefined> | undefined>;
  const intlClasses = INTL_CLASSES.split(" ");
  const intlMethods = "compare format formatToParts formatRange select segment of";
  const typedArrays = Object.getPrototypeOf(Uint8Array.prototype);
  return [
    ...group("random", "Math.", Math, "random"),
    ...group("random", "crypto.", globals.crypto, "getRandomValues randomUUID"),
    ...group("random", "crypto.", nodeBuiltin("crypto"), "randomBytes randomInt randomUUID randomFillSync"),
    ...group("clock", "Date.", Date, "now"),
    ...group("clock", "performance.", globals.performance, "now"),
    ...group("clock", "process.hrtime.", globals.process?.hrtime, "bigint"),
    ...group("clock", "process.", globals.process, "hrtime uptime"),
    ...group("clock", "Temporal.Now.", globals.Temporal?.Now, "instant zonedDateTimeISO plainDateTimeISO plainDateISO"),
    {
      kind: "clock",
      name: "Date()",
      holder: globalThis,
      key: "Date",
      isSafe: (args, isNew) => isNew && args.length === 1,
    },
    ...group("math", "Math.", Math, INEXACT_MATH),
    { ...POWER, holder: Math, key: "pow" },
    ...group("locale", "", String.prototype, "localeCompare toLocaleLowerCase toLocaleUpperCase"),
    ...[Number, BigInt].flatMap(({ prototype }) => group("locale", "", prototype, "toLocaleString")),
    ...group("locale", "Date's ", Date.prototype, LOCAL_TIME),
    ...intlClasses.flatMap((name) =>
      group("locale", `Intl.${name}'s `, (globals.Intl?.[name] as { prototype?: object })?.prototype, intlMethods),
    ),
    ...group("locale", "Intl.", globals.Intl, INTL_CLASSES),
    ...[Array.prototype, typedArrays].flatMap((prototype) => group("sort", "", prototype, "sort toSorted")),
  ];
}

function group(kind: HazardKind, prefix: string, holder: object | undefined, keys: string): Placed[] {
  return keys.split(" ").flatMap((key) => (holder && key in holder ? { kind, name: prefix + key, holder, key } : []));
}

/** What another machine might have got instead, exaggerated so that rounding does not hide it. */
export function perturb(kind: HazardKind, result: unknown, callCount: number): unknown {
  if (kind === "random") return result;
  if (kind === "math") return (result as number) * 0.875;
  if (kind === "locale") {
    if (typeof result === "number") return -result;
    if (result instanceof Date) result.setTime(result.getTime() + 3_600_000);
    return typeof result === "string" ? `${result}'` : result;
  }
  const later = callCount * 90_061_001;
  if (typeof result === "number") return result + later;
  if (typeof result === "bigint") return result + BigInt(later);
  if (result instanceof Date) result.setTime(result.getTime() + later);
  return result;
}
