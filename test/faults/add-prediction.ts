// Who predicts, and who holds keys down. The seeds in seeds.ts rely on it, so leave the draws and their order as they are.

import { createRandom } from "../../src/game/random.ts";
import { type Plan, pick } from "./plan.ts";

export function addPrediction(plan: Plan): Plan {
  const random = createRandom(`prediction ${plan.seed}`);
  // Such a match costs half as much again, and those without either need their seeds too.
  if (random.float() < 0.5) return plan;
  const hasInput = random.float() < 0.75;
  const parts = plan.parts.map((part) => ({
    ...part,
    predict: pick(random, [false, true, true, "commands"]),
    // A change would hide that the match has forgotten a key, so some players never make one.
    inputShare: pick(random, [0, 0.1, 0.4]),
  }));
  return { ...plan, hasInput, parts };
}
