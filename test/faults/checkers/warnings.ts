import type { Stage } from "../stage.ts";
import type { Checker, Fail } from "./checker.ts";

/** The library met no internal error. Its only warning is the one about a state that the run did change. */
export function checkWarnings(stage: Stage, fail: Fail): Checker {
  return {
    look() {
      for (const device of stage.devices) {
        for (const warning of device.platform.warnings) {
          const isEarned = warning.startsWith("match.state was changed") && stage.blotted.includes(device);
          if (!isEarned) fail(`${device.name} warned: ${warning}`);
        }
      }
    },
  };
}
