// The plain plan that a seed stands for, to which widen.ts adds. The seeds in seeds.ts rely on it, so leave the draws and their order as they are.

import type { Conditions } from "lockstride/testing";
import { createRandom } from "../../src/game/random.ts";
import type { Random } from "../../src/game/types.ts";
import type { Speed } from "../../src/lockstep/session/timing.ts";
import { SPEED_NAMES } from "../../src/lockstep/session/timing.ts";

/** A machine's name, or "master" for whichever leads when the fault strikes. */
export type Target = string;

export type Fault = { readonly atMs: number; readonly target: Target } & (
  | { readonly kind: "loss"; readonly forMs: number; readonly everywhere: boolean; readonly conditions: Conditions }
  | {
      readonly kind: "partition";
      readonly forMs: number;
      /** On the target's side. */
      readonly allies: readonly string[];
      /** On neither side. */
      readonly bridges: readonly string[];
      readonly cuts: "both" | "outgoing" | "incoming";
    }
  | { readonly kind: "crash" | "leave"; readonly returnsAfterMs: number | undefined }
  | { readonly kind: "freeze"; readonly forMs: number }
  | { readonly kind: "rebind"; readonly changesHost: boolean }
  | { readonly kind: "join" | "desync" }
  | { readonly kind: "vote"; readonly abstainers: readonly string[] }
  | { readonly kind: "pause"; readonly forMs: number }
  | { readonly kind: "speed"; readonly speed: Speed }
  | { readonly kind: "narrow"; readonly forMs: number; readonly bandwidth: number }
  | { readonly kind: "slow"; readonly forMs: number; readonly tickShare: number }
  /** Saves, and loads that save after so long. */
  | { readonly kind: "load"; readonly forMs: number }
  | { readonly kind: "rematch" }
  | { readonly kind: "throw"; readonly count: number }
);

export interface Part {
  readonly name: string;
  readonly spectate: boolean;
  /** It joins during the faults. */
  readonly isLate: boolean;
  readonly drift: number;
  readonly predict?: boolean | "commands";
  /** Of the times that its user acts, those that change the input. */
  readonly inputShare?: number;
}

export interface Plan {
  readonly seed: number;
  readonly tickRate: 10 | 20;
  /** The first one hosts. */
  readonly parts: readonly Part[];
  readonly conditions: Required<Pick<Conditions, "latency" | "jitter" | "loss" | "burst" | "duplicate" | "reorder">>;
  readonly options: {
    readonly pacing: "flow" | "strict";
    readonly batched: boolean;
    readonly sendPeriod: number;
    readonly lobby: boolean;
    readonly dedicated: boolean;
    readonly onDesync: "repair" | "ask";
    readonly seatHoldMs: number;
  };
  /** When the master begins to try `start()`, in a match with a lobby. */
  readonly startAtMs: number;
  /** What the master answers to a halt, and how long it thinks first. */
  readonly choice: "repair" | "continue";
  readonly thinkMs: number;
  /** In order of time. They all end at `faultsForMs` at the latest. */
  readonly faults: readonly Fault[];
  readonly faultsForMs: number;
  /** Of state that does not compress. */
  readonly mapBytes?: number;
  readonly hasChat?: boolean;
  readonly hasInput?: boolean;
}

const KIND_WEIGHTS = {
  loss: 3,
  partition: 7,
  crash: 4,
  leave: 2,
  freeze: 3,
  rebind: 2,
  desync: 3,
  vote: 2,
  pause: 2,
  speed: 1,
};
const KINDS = Object.entries(KIND_WEIGHTS).flatMap(([kind, weight]) =>
  Array.from({ length: weight }, () => kind as keyof typeof KIND_WEIGHTS),
);

export function drawPlan(seed: number): Plan {
  const random = createRandom(`faults ${seed}`);
  const chance = (share: number) => random.float() < share;
  // Most faults need few machines, and a run's cost grows faster than their number.
  const count = chance(0.04) ? random.int(7, 16) : pick(random, [2, 2, 3, 3, 3, 3, 4, 4, 4, 5, 5, 6]);
  const parts = Array.from({ length: count }, (_, index) => ({
    name: String.fromCharCode(97 + index),
    spectate: index > 1 && chance(0.12),
    isLate: index > 1 && chance(0.2),
    drift: chance(0.2) ? random.int(-20, 20) / 10_000 : 0,
  }));
  const names = parts.map(({ name }) => name);
  const faultsForMs = chance(0.08) ? random.int(9000, 16_000) : random.int(2500, 7000);
  const faults: Fault[] = [];
  for (const { name, isLate } of parts) {
    if (isLate) faults.push({ kind: "join", target: name, atMs: random.int(0, faultsForMs) });
  }
  let atMs = 0;
  for (let left = random.int(2, 4 + Math.floor(faultsForMs / 1500)); left > 0; left--) {
    // Faults that come close together catch the match in the middle of dealing with the first.
    const followsMs = chance(0.35) ? pick(random, [0, 2000]) + random.int(0, 400) : faultsForMs;
    atMs = atMs + followsMs < faultsForMs ? atMs + followsMs : random.int(0, Math.floor(faultsForMs * 0.8));
    faults.push(drawFault(random, names, atMs));
  }
  const batched = chance(0.75);
  const latency = pick(random, [1, 10, 25, 50, 50, 100]);
  return {
    seed,
    tickRate: chance(0.4) ? 20 : 10,
    parts,
    conditions: {
      latency,
      jitter: pick(random, [0, 0.1, 0.4]) * latency,
      loss: pick(random, [0, 0, 0.02]),
      burst: 1,
      duplicate: 0,
      reorder: 0,
    },
    options: {
      pacing: chance(0.5) ? "flow" : "strict",
      batched,
      sendPeriod: batched ? pick(random, [1, 1, 1, 2, 3, 5]) : 1,
      lobby: chance(0.15),
      dedicated: chance(0.12),
      onDesync: chance(0.35) ? "ask" : "repair",
      seatHoldMs: pick(random, [0, 1000, 2500, 3000, 4000, 6000, 60_000, 60_000]),
    },
    startAtMs: random.int(0, faultsForMs),
    choice: chance(0.25) ? "continue" : "repair",
    thinkMs: pick(random, [0, 500, 2500]),
    faults: faults.sort((a, b) => a.atMs - b.atMs),
    faultsForMs,
  };
}

function drawFault(random: Random, names: readonly string[], atMs: number): Fault {
  const chance = (share: number) => random.float() < share;
  const some = (share: number) => names.filter(() => chance(share));
  const kind = pick(random, KINDS);
  const base = { atMs, target: chance(0.45) ? "master" : pick(random, names) };
  // Around the 2 s after which a machine counts as silent, and well to either side.
  const forMs = pick(random, [random.int(100, 1800), random.int(1800, 3200), random.int(3200, 6000), 16_000]);
  switch (kind) {
    case "loss": {
      const conditions = {
        loss: pick(random, [0.1, 0.25, 0.5]),
        burst: pick(random, [1, 4]),
        duplicate: pick(random, [0, 0.2]),
        reorder: pick(random, [0, 0.3]),
      };
      return { ...base, kind, forMs, everywhere: chance(0.5), conditions };
    }
    case "partition": {
      const [allies, bridges] = [some(pick(random, [0, 0.4])), some(pick(random, [0, 0, 0.3]))];
      return { ...base, kind, forMs, allies, bridges, cuts: pick(random, ["both", "both", "outgoing", "incoming"]) };
    }
    case "crash":
    case "leave":
      return { ...base, kind, returnsAfterMs: chance(0.6) ? random.int(50, 4000) : undefined };
    case "freeze":
    case "pause":
      return { ...base, kind, forMs };
    case "rebind":
      return { ...base, kind, changesHost: chance(0.4) };
    case "vote":
      return { ...base, kind, abstainers: some(0.15) };
    case "speed":
      return { ...base, kind, speed: pick(random, SPEED_NAMES) };
    case "desync":
      return { ...base, kind };
  }
}

export function pick<const T>(random: Random, choices: readonly T[]): T {
  return choices[random.int(0, choices.length - 1)]!;
}
