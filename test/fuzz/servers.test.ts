import { expect, test } from "vitest";
import { seeded } from "./mutate.ts";
import { fuzzServers } from "./servers/targets.ts";

test("a short run of the fuzzer does running servers no harm, and reaches both verdicts on each target", async () => {
  const tallies = await fuzzServers(seeded(1), (share) => 20 + 2 * share);
  expect(tallies.length).toBeGreaterThan(25);
  expect(tallies.filter(({ count, taken }) => taken === 0 || taken === count)).toEqual([]);
}, 180_000);
