// Rules change the state in place, and what they return is ignored. A reducer would play on with nothing ever changing.

import type { Rulebook } from "../../game/rulebook.ts";
import type { ClassRegistry } from "../../state/classes.ts";
import { isObject } from "../../state/contents.ts";
import { placesIn } from "./places.ts";

/** The same rules, which tell `report` when one of them returns a new state. */
export function watchReturns(rules: Rulebook, report: (rule: string) => void): Rulebook {
  function watched<Rest extends unknown[]>(where: string, rule: (state: unknown, ...rest: Rest) => unknown) {
    let isReported = false;
    return (state: unknown, ...rest: Rest): unknown => {
      const returned = rule(state, ...rest);
      if (!isReported && isNewState(returned, state as object, rules.classes)) {
        isReported = true;
        report(where);
      }
      return returned;
    };
  }
  const { step, onJoin, onLeave, commands } = rules;
  return {
    ...rules,
    step: step && watched("step", step),
    onJoin: onJoin && watched("onJoin", onJoin),
    onLeave: onLeave && watched("onLeave", onLeave),
    commands: commands.map((command) => ({ ...command, run: watched(`The command "${command.name}"`, command.run) })),
  };
}

/** An arrow function returns all sorts of things by the way. A new state is like the old one, and no part of it. */
function isNewState(returned: unknown, state: object, classes: ClassRegistry): boolean {
  if (!isObject(returned) || returned === state) return false;
  if (Object.getPrototypeOf(returned) !== Object.getPrototypeOf(state)) return false;
  const keys = keysOf(state);
  const returnedKeys = new Set(keysOf(returned));
  if (keys.length === 0 || !keys.every((key) => returnedKeys.has(key))) return false;
  return !placesIn({ state }, (object) => classes.typeOf(object)).some(({ value }) => value === returned);
}

function keysOf(object: object): unknown[] {
  return object instanceof Map || object instanceof Set ? [...object.keys()] : Object.keys(object);
}
