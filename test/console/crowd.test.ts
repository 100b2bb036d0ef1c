// For a long hunt: CROWD_SEEDS=1-3000 npx vitest run test/console/crowd.test.ts

import { test } from "vitest";
import { range } from "../match/harness.ts";
import { Crowd } from "./crowd.ts";

/** In the first two, an account that was kicked meets its seat from an older save. The third has hand-overs. */
const QUICK_SEEDS = "36,202,1008";
const seeds = (process.env.CROWD_SEEDS ?? QUICK_SEEDS).split(",").flatMap((part) => {
  const [first, last = first] = part.split("-").map(Number);
  return range(last - first + 1).map((index) => first + index);
});

test.each(seeds)("seats, names, rights and bans hold up in a random crowd (seed %d)", async (seed) => {
  const crowd = new Crowd(seed);
  await crowd.run().catch((error) => {
    error.message += `\n${crowd.story.join("\n")}`;
    throw error;
  });
});
