// The bundle's entry: runs each seed that its parent sends, and answers with the outcome.

import { createRandom } from "../../src/game/random.ts";
import { useCurve } from "../../src/link/x25519.ts";
import { nodeCurve } from "../../src/platform/node/curve.ts";
import { delayReplicas } from "../support/probe.ts";
import { addPrediction } from "./add-prediction.ts";
import { drawPlan, pick } from "./plan.ts";
import type { PoolOptions } from "./pool.ts";
import { runTrial } from "./trial.ts";
import { widen } from "./widen.ts";

useCurve(nodeCurve());

/** From within the same tick to several ticks. */
const MOST_LATE_MS = [1, 20, 80, 200];

function answerLate(seed: number): () => void {
  const random = createRandom(`late ${seed}`);
  const mostMs = new Map<object, number>();
  return delayReplicas((platform) => {
    if (!mostMs.has(platform)) mostMs.set(platform, pick(random, MOST_LATE_MS));
    return random.float() * mostMs.get(platform)!;
  });
}

process.on("message", async ({ seed, verbose, plain, late }: PoolOptions & { seed: number }) => {
  const restore = late ? answerLate(seed) : undefined;
  const timeline: string[] = [];
  const outcome = await runTrial(
    plain ? drawPlan(seed) : addPrediction(widen(drawPlan(seed))),
    verbose ? (line) => timeline.push(line) : undefined,
  ).catch((error: Error) => {
    return { seed, failures: { thrown: error.stack }, virtualMs: 0 };
  });
  restore?.();
  process.send!({ ...outcome, timeline });
});
