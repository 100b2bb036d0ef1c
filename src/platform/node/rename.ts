// On Windows, a rename fails for as long as a virus scanner or an indexer has either file open.

import { renameSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { systemCode } from "./failures.ts";

const PASSING_CODES: readonly unknown[] = ["EPERM", "EACCES", "EBUSY"];
const RETRY_MS = 20;
const PATIENCE_MS = 5000;
const BLOCKING_PATIENCE_MS = 1000;

/** Repeats an attempt to rename while the file seems to be held. */
export async function retryWhileHeld<Result>(attempt: () => Result | Promise<Result>): Promise<Result> {
  for (const deadline = performance.now() + PATIENCE_MS; ; await sleep(RETRY_MS)) {
    try {
      return await attempt();
    } catch (error) {
      throwUnlessPassing(error, deadline);
    }
  }
}

/** Blocks the thread meanwhile, so it gives up sooner. */
export function renameNow(from: string, to: string): void {
  for (const deadline = performance.now() + BLOCKING_PATIENCE_MS; ; ) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      throwUnlessPassing(error, deadline);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
    }
  }
}

function throwUnlessPassing(error: unknown, deadline: number): void {
  if (!PASSING_CODES.includes(systemCode(error)) || performance.now() > deadline) throw error;
}
