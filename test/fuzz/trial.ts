import { getHeapStatistics } from "node:v8";
import type { Decoder } from "./decoders.ts";

/** Inputs have a few kilobytes, so more than this for one of them was allocated on its word alone. */
export const MAX_ALLOCATED_BYTES = 32 * 2 ** 20;

function memoryInUse(): number {
  const { used_heap_size, external_memory } = getHeapStatistics();
  return used_heap_size + external_memory;
}

/** Whether the decoder took the input. Throws for a foreign exception or a large allocation, naming the input. */
export async function trial(decoder: Omit<Decoder, "next" | "share">, input: Uint8Array): Promise<boolean> {
  const fail = (problem: string, cause?: unknown) =>
    new Error(`${decoder.name}: ${problem} for the input ${Buffer.from(input).toString("hex")}`, { cause });
  const before = memoryInUse();
  let isTaken = false;
  try {
    isTaken = Boolean(await decoder.decode(input));
  } catch (error) {
    if (!decoder.mayThrow(error)) throw fail("a foreign exception", error);
  }
  const grownBytes = memoryInUse() - before;
  if (grownBytes > MAX_ALLOCATED_BYTES) throw fail(`${grownBytes} bytes were allocated`);
  return isTaken;
}
