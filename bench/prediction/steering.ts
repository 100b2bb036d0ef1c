import { setTimeout as sleep } from "node:timers/promises";
import type { Random } from "lockstride";
import type { Input } from "./rules.ts";

export const CHANGES_PER_SECOND = 5;

export function inventInput(change: number, random: Random): Input {
  return { x: random.int(-1, 1), y: random.int(-1, 1), change };
}

/** Uneven, so that changes fall anywhere within a tick. */
export function untilNextChangeMs(random: Random): number {
  return ((0.5 + random.float()) * 1000) / CHANGES_PER_SECOND;
}

export async function steerFor(durationMs: number, random: Random, setInput: (input: Input) => void): Promise<void> {
  const startedAt = performance.now();
  const sleepUntil = (ms: number) => sleep(Math.max(0, startedAt + ms - performance.now()));
  for (let change = 1, dueMs = untilNextChangeMs(random); dueMs < durationMs; dueMs += untilNextChangeMs(random)) {
    await sleepUntil(dueMs);
    setInput(inventInput(change++, random));
  }
  await sleepUntil(durationMs);
}
