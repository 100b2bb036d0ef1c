import type { Stage } from "../stage.ts";
import type { Checker, Fail } from "./checker.ts";

/**
 * Machines on one timeline have equal states, tick for tick. The states themselves are compared, not the library's
 * checksums. A planted blot may differ, and spread by snapshot; that it is repaired is a part of convergence.
 */
export function checkStates(stage: Stage, fail: Fail): Checker {
  const firstSeen = new Map<string, { name: string; text: string }>();
  return {
    ticked({ match, name, position }) {
      const { blot, map, ...rest } = match.state;
      const text = JSON.stringify([match.tick, rest, map.length, map.at(-1)]);
      const first = firstSeen.get(position);
      if (!first) firstSeen.set(position, { name, text });
      else if (first.text !== text) fail(`after the same turns ${first.name} has ${first.text} and ${name} ${text}`);
      if (rest.blunders !== 0) fail(`${name} has kept a part of a command that threw`);
      if (blot > stage.blotted.length) fail(`${name} has the blot ${blot}, which nobody planted`);
    },
  };
}
