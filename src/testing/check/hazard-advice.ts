// What a finding says about a call of a hazard. That depends on whether `deterministicGlobals` would cure it, or has failed to.

import type { HazardCall } from "./hazard-recorder.ts";
import { type HazardKind, POWER } from "./hazards.ts";

const HARM: Record<HazardKind, string> = {
  random: "gives each machine other numbers.",
  clock: "reads a clock, which differs between machines.",
  math: "rounds differently on other engines.",
  locale: "depends on a machine's language, time zone and Unicode data.",
  sort: "was given a comparator that contradicts itself, so the order differs between engines.",
};

const CURE: Record<HazardKind, string> = {
  random: "Use ctx.random.",
  clock: "Count ctx.tick.",
  math: 'Use `math` from "lockstride", or plain arithmetic.',
  locale: "Compare with < and >, and format when drawing.",
  sort: "Return 0 for equal items, and opposite signs for (a, b) and (b, a), as (a, b) => a.hp - b.hp does.",
};

/** The hazards that `deterministicGlobals` replaces, by name. */
const REPLACED = /^(Math\.|\*\* or Math\.pow$|Date\.now$|Date\(\)$|performance\.now$)/;

type Call = Pick<HazardCall, "hazard"> & Partial<HazardCall>;

export function messageFor(call: Call, hasOption: boolean): string {
  const { hazard, packageName, during } = call;
  const subject = packageName && packageName !== "lockstride" ? `${hazard.name}, in ${packageName},` : hazard.name;
  const harm = `${subject} ${HARM[hazard.kind]}`;
  const cure = CURE[hazard.kind];
  if (hasOption && hazard.kind !== "sort") return `${harm} deterministicGlobals ${whyUnreached(call)}. ${cure}`;
  if (during === "class") return `${harm} A class's save or load calls it. ${cure}`;
  if (during || !REPLACED.test(hazard.name)) return `${harm} ${cure}`;
  if (packageName) return `${harm} Set deterministicGlobals: true in the game, which replaces it inside packages too.`;
  return hazard.name === POWER.name
    ? `${harm} ${cure}`
    : `${harm} ${cure} Or set deterministicGlobals: true in the game.`;
}

function whyUnreached({ hazard, during }: Call): string {
  if (during === "loading") return "does not reach what a module computes as it loads";
  if (during === "class") return "does not reach a class's save and load";
  if (!REPLACED.test(hazard.name)) return "does not replace it";
  const kept = "a function that a module kept as it loaded";
  return `does not reach ${hazard.name === POWER.name ? `the ** operator, or ${kept}` : kept}`;
}
