// The bundle's entry: runs each seed that its parent sends, and answers with the outcome.

import { drawPlan } from "./plan.ts";
import { runTrial } from "./trial.ts";
import { widen } from "./widen.ts";

process.on("message", async ({ seed, verbose, plain }: { seed: number; verbose: boolean; plain: boolean }) => {
  const timeline: string[] = [];
  const outcome = await runTrial(
    plain ? drawPlan(seed) : widen(drawPlan(seed)),
    verbose ? (line) => timeline.push(line) : undefined,
  ).catch((error: Error) => {
    return { seed, failures: { thrown: error.stack }, virtualMs: 0 };
  });
  process.send!({ ...outcome, timeline });
});
