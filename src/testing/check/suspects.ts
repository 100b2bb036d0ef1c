// Turns the lines that call a hazard into findings, and follows each to the place in the state that it reaches.

import type { Rulebook } from "../../game/rulebook.ts";
import type { Copy } from "./copy.ts";
import type { Findings } from "./findings.ts";
import { messageFor, POWER } from "./hazards.ts";
import { findPowers } from "./powers.ts";
import { replay, type Stretch } from "./replay.ts";
import { Distortion, type Sighting } from "./watch.ts";

/** How many stretches a line is lied to in, before its path is given up on. */
const MOST_TRIALS = 8;
const MOST_TRIALS_PER_STRETCH = 10;
/** Each takes a copy of the game's modules. */
const MOST_LOADING_SUSPECTS = 4;

export class Suspects {
  private readonly trialCounts = new Map<string, number>();
  private readonly fromLoading = new Map<Sighting, Copy>();

  constructor(private readonly findings: Findings) {}

  /** Packages time their own work, as physics engines do. That is a fault only once it reaches the state. */
  report(sightings: readonly Sighting[]): void {
    for (const sighting of sightings) if (sighting.hazard.kind !== "clock" || !sighting.isIndirect) this.add(sighting);
  }

  /** What a module computes as it loads may be for drawing alone, so it too has to be shown to reach the state. */
  async addFromLoading(sightings: readonly Sighting[], load: () => Promise<Copy>): Promise<void> {
    for (const sighting of sightings.filter(({ isIndirect }) => !isIndirect).slice(0, MOST_LOADING_SUSPECTS)) {
      // A module may refuse the lie, and then it proves nothing.
      const copy = await new Distortion(sighting).whileLoading(load).catch(() => undefined);
      if (copy) this.fromLoading.set(sighting, copy);
    }
  }

  /** `copy` must have agreed with the host on this stretch, or a difference would prove nothing. */
  follow(sightings: readonly Sighting[], copy: Copy, stretch: Stretch): void {
    const open = sightings.filter(({ key }) => (this.trialCounts.get(key) ?? 0) < MOST_TRIALS);
    for (const sighting of open.slice(0, MOST_TRIALS_PER_STRETCH)) {
      const distortion = new Distortion(sighting);
      const divergence = replay(copy, stretch, distortion);
      if (divergence) this.add(sighting, divergence.path);
      const trialCount = (this.trialCounts.get(sighting.key) ?? 0) + Number(distortion.wasAsked);
      this.trialCounts.set(sighting.key, divergence ? MOST_TRIALS : trialCount);
    }
    for (const [sighting, misled] of this.fromLoading) {
      const divergence = replay(misled, stretch);
      if (!divergence) continue;
      this.add({ ...sighting, tick: divergence.tick }, divergence.path);
      this.fromLoading.delete(sighting);
    }
  }

  /** Where no probe can be set, the text of the game's own functions is all there is to go by. */
  readRules({ step, onJoin, onLeave, ownerOf, commands }: Rulebook): void {
    const ofCommands = commands.map(({ name, check, run }) => [`the command "${name}"`, `${check};${run}`]);
    for (const [where, rule] of [...Object.entries({ step, onJoin, onLeave, ownerOf }), ...ofCommands]) {
      if (findPowers(String(rule)).length === 0) continue;
      this.findings.add(where!, { kind: "math", message: `In ${where}, ${messageFor(POWER)}`, tick: 0 });
    }
  }

  private add({ key, hazard, tick, source }: Sighting, path?: string): void {
    this.findings.add(key, { kind: hazard.kind, message: messageFor(hazard), tick, path, source });
  }
}
