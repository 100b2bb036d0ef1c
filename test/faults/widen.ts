// What a seed adds to its plain plan. The seeds in seeds.ts rely on it, so leave the draws and their order as they are.

import { createRandom } from "../../src/game/random.ts";
import { type Fault, type Plan, pick } from "./plan.ts";

/** What play itself takes of a link, for each machine at its other end. */
const PLAY_BYTES_PER_SECOND = 4000;

export function widen(plan: Plan): Plan {
  const random = createRandom(`wider ${plan.seed}`);
  const chance = (share: number) => random.float() < share;
  const names = plan.parts.map(({ name }) => name);
  const { seatHoldMs } = plan.options;
  // A minute's outage is dear, so few seeds have one.
  const outageMs = chance(seatHoldMs > 10_000 ? 0.08 : 0.35) ? seatHoldMs + random.int(2000, 15_000) : 0;
  const faultsForMs = plan.faultsForMs + outageMs;
  const base = (masterShare: number) => ({
    atMs: random.int(0, faultsForMs - 500),
    target: chance(masterShare) ? "master" : pick(random, names),
  });
  const forMs = () => random.int(500, 8000);

  const faults: Fault[] = [];
  if (outageMs > 0) {
    const allies = names.filter(() => chance(pick(random, [0, 0, 0.4])));
    const atMs = random.int(0, plan.faultsForMs);
    faults.push({ ...base(0.3), atMs, kind: "partition", forMs: outageMs, allies, bridges: [], cuts: "both" });
  }
  if (chance(0.25)) {
    const bandwidth = PLAY_BYTES_PER_SECOND * names.length * pick(random, [1, 2, 4]);
    faults.push({ ...base(0.5), kind: "narrow", forMs: 2 * forMs(), bandwidth });
  }
  if (chance(0.2))
    faults.push({ ...base(0.3), kind: "slow", forMs: forMs(), tickShare: pick(random, [0.5, 0.9, 1.5]) });
  while (chance(0.25)) faults.push({ ...base(1), kind: "load", forMs: random.int(0, 3000) });
  if (chance(0.15)) faults.push({ ...base(0.7), kind: "rematch" });
  while (chance(0.3)) faults.push({ ...base(0.3), kind: "throw", count: pick(random, [1, 1, 3, 8]) });
  // Most of the plain faults on top of a long outage would leave nobody connected for long.
  const plain =
    outageMs > 0 && chance(0.5) ? plan.faults.filter(({ kind }) => kind === "join" || kind === "vote") : plan.faults;
  return {
    ...plan,
    faults: [...plain, ...faults].sort((a, b) => a.atMs - b.atMs),
    faultsForMs,
    mapBytes: chance(0.25) ? pick(random, [6000, 20_000, 80_000]) : 0,
    hasChat: chance(0.6),
  };
}
