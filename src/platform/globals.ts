// `deterministicGlobals`: replaces the globals that differ between machines, for as long as a rule runs.
// Replays depend on all that these give, so none of it may ever change.

import acosh from "@stdlib/math-base-special-acosh";
import asinh from "@stdlib/math-base-special-asinh";
import atanh from "@stdlib/math-base-special-atanh";
import cosh from "@stdlib/math-base-special-cosh";
import expm1 from "@stdlib/math-base-special-expm1";
import log1p from "@stdlib/math-base-special-log1p";
import log2 from "@stdlib/math-base-special-log2";
import log10 from "@stdlib/math-base-special-log10";
import sinh from "@stdlib/math-base-special-sinh";
import tanh from "@stdlib/math-base-special-tanh";
import { type GlobalsScope, useGlobalsScope } from "../game/globals.ts";
import { math } from "../game/math.ts";

type Functions = Record<string, (...values: number[]) => number>;

/** Tick 0 is at midnight of 1 January 2020, UTC. Code may take a time of 0 for none. */
const FIRST_DATE_MS = 1_577_836_800_000;

let mathOfRules: Functions | undefined;

/** `Math`'s own take anything, such as the text of a number. */
function coercing(functions: Functions): Functions {
  const coerced: Functions = {};
  for (const [name, exact] of Object.entries(functions)) {
    coerced[name] = name === "hypot" ? (...values) => exact(...values.map(Number)) : (x, y) => exact(+x!, +y!);
  }
  return coerced;
}

const scope: GlobalsScope = (random, elapsedMs, rules) => {
  mathOfRules ??= coercing({ ...math, acosh, asinh, atanh, cosh, expm1, log1p, log2, log10, sinh, tanh });
  const RealDate = Date;
  const now = (): number => FIRST_DATE_MS + Math.floor(elapsedMs);
  const RulesDate = new Proxy(RealDate, {
    construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
    apply: () => new RealDate(now()).toUTCString(),
  });
  const undo = [
    replace(Math, mathOfRules),
    replace(Math, { random }),
    replace(RealDate, { now }),
    replace(globalThis, { Date: RulesDate }),
    replace(performance, { now: () => elapsedMs }),
  ];
  try {
    return rules();
  } finally {
    for (const step of undo) step();
  }
};

/** Returns what puts the members back. */
function replace(holder: object, members: object): () => void {
  const fields = holder as Record<string, unknown>;
  const before = Object.keys(members).map((key) => [key, Object.hasOwn(holder, key), fields[key]] as const);
  Object.assign(holder, members);
  return () => {
    for (const [key, wasOwn, value] of before) {
      if (wasOwn) fields[key] = value;
      else delete fields[key];
    }
  };
}

export function loadGlobals(): void {
  useGlobalsScope(scope);
}
