import { createHash } from "node:crypto";
import { expect, it } from "vitest";
import { addPrediction } from "./add-prediction.ts";
import { drawPlan } from "./plan.ts";
import { runSeeds } from "./pool.ts";
import { FAILED_ONCE, LATE_FAILED_ONCE, PLAIN_FAILED_ONCE } from "./seeds.ts";
import { runTrial } from "./trial.ts";
import { widen } from "./widen.ts";

const SLOW_MS = 600_000;

const seedsTo = (last: number) => Array.from({ length: last }, (_, index) => index + 1);

it.each([
  [{}, FAILED_ONCE],
  [{ plain: true }, PLAIN_FAILED_ONCE],
  [{ late: true }, LATE_FAILED_ONCE],
])(
  "passes the first seeds, and every seed that ever failed (%j)",
  async (options, failedOnce) => {
    const seeds = [...new Set([...seedsTo(10), ...Object.values(failedOnce).flat()])];
    const results = await runSeeds(seeds, options);
    expect(results).toHaveLength(seeds.length);
    const failed = results.filter(({ failures }) => Object.keys(failures).length > 0);
    expect(failed.map(({ seed, failures }) => ({ seed, ...failures }))).toEqual([]);
  },
  SLOW_MS,
);

it("sends the same bytes at the same times from the source as from the bundle with Node's X25519", async () => {
  const bundled = await runSeeds([34, 371], { verbose: true, plain: true });
  for (const { seed, digest } of bundled) expect((await runTrial(drawPlan(seed), () => {})).digest).toBe(digest);
  expect(bundled[0]!.digest).not.toBe(bundled[1]!.digest);
});

it("draws every size of match, every kind of fault and every setting", () => {
  const plans = seedsTo(2000).map(drawPlan).map(widen).map(addPrediction);
  const variety = (of: (plan: (typeof plans)[0]) => unknown) => new Set(plans.flatMap(of));
  expect(variety(({ parts }) => parts.length)).toEqual(new Set(seedsTo(16).slice(1)));
  expect(variety(({ faults }) => faults.map(({ kind }) => kind)).size).toBe(16);
  const mixes = variety(({ hasInput, parts }) => parts.map(({ predict }) => `${!!hasInput} ${predict || false}`));
  expect(mixes.size).toBe(2 * 3);
  for (const setting of ["pacing", "batched", "lobby", "dedicated", "onDesync"] as const) {
    expect(variety(({ options }) => options[setting]).size).toBe(2);
  }
});

it("still draws the plans that the list of failed seeds was made with", () => {
  const plans = seedsTo(200).map(drawPlan);
  const digestOf = (some) => createHash("sha256").update(JSON.stringify(some)).digest("hex").slice(0, 16);
  expect([digestOf(plans), digestOf(plans.map(widen))]).toEqual(["463647260beb03b0", "93c18314c4fb6d33"]);
  expect(digestOf(plans.map(widen).map(addPrediction))).toBe("806a1dc42a2f25ae");
});
