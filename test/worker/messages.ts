import type { createNetwork } from "../../src/testing/network.ts";

const STEP_MS = 4;
const PATIENCE_MS = 60_000;

/** Virtual time does not wait for a message, so this moves it in steps, and lets messages through between them. */
export function letMessagesThrough(network: ReturnType<typeof createNetwork>): void {
  const advance = network.advance.bind(network);
  network.advance = async (ms) => {
    for (let left = ms; left > 0; left -= STEP_MS) {
      for (let round = 0; round < 2; round++) await new Promise(setImmediate);
      await advance(Math.min(STEP_MS, left));
    }
  };
  network.run = async (promise) => {
    let isSettled = false;
    const settled = Promise.resolve(promise).finally(() => (isSettled = true));
    settled.catch(() => {});
    for (let waitedMs = 0; !isSettled; waitedMs += STEP_MS) {
      if (waitedMs > PATIENCE_MS) throw new Error("The promise has not settled.");
      await network.advance(STEP_MS);
    }
    return settled;
  };
}
