import type { Stage } from "../stage.ts";
import type { Checker, Fail } from "./checker.ts";

/** The library met no internal error. It warns only of a state that the run did change, and of its blunders. */
export function checkWarnings(stage: Stage, fail: Fail): Checker {
  return {
    look() {
      for (const device of stage.devices) {
        for (const warning of device.platform.warnings) {
          const isEarned = warning.startsWith("match.state was changed") && stage.blotted.includes(device);
          const isBlunder = /^(A command was undone|A prediction failed).*planted blunder/s.test(warning);
          if (!isEarned && !isBlunder) fail(`${device.name} warned: ${warning}`);
        }
      }
    },
  };
}
