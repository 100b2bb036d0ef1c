// Turns the lines that call a hazard into findings, and follows each to the place in the state that it reaches.

import type { Rulebook } from "../../game/rulebook.ts";
import { findExponentiations } from "./find-exponentiations.ts";
import type { Findings } from "./findings.ts";
import type { GameInstance } from "./game-instance.ts";
import { messageFor } from "./hazard-advice.ts";
import { type HazardCall, Perturbation } from "./hazard-recorder.ts";
import { POWER } from "./hazards.ts";
import { replay, type Segment } from "./replay.ts";

/** How many segments a line is perturbed in, before its path is given up on. */
const MAX_TRIALS = 8;
const MAX_TRIALS_PER_SEGMENT = 10;
/** Each takes a copy of the game's modules. */
const MAX_LOADING_SUSPECTS = 4;

export class HazardTrials {
  private readonly trialCounts = new Map<string, number>();
  private readonly fromLoading = new Map<HazardCall, GameInstance>();

  constructor(
    private readonly findings: Findings,
    private readonly rules: Rulebook,
  ) {}

  /**
   * Packages time their own work, as physics engines do, and `load` may compute what only drawing needs. Either is a
   * fault only once it reaches the state.
   */
  report(hazardCalls: readonly HazardCall[]): void {
    for (const hazardCall of hazardCalls) {
      const { hazard, isIndirect, during } = hazardCall;
      if (!during && (hazard.kind !== "clock" || !isIndirect)) this.add(hazardCall);
    }
  }

  /** What a module computes as it loads may be for drawing alone, so it too has to be shown to reach the state. */
  async addFromLoading(hazardCalls: readonly HazardCall[], load: () => Promise<GameInstance>): Promise<void> {
    for (const hazardCall of hazardCalls.filter(({ isIndirect }) => !isIndirect).slice(0, MAX_LOADING_SUSPECTS)) {
      // A module may refuse the lie, and then it proves nothing.
      const copy = await new Perturbation(hazardCall).whileLoading(load).catch(() => undefined);
      if (copy) this.fromLoading.set(hazardCall, copy);
    }
  }

  /** `copy` must have agreed with the host on this segment, or a difference would prove nothing. */
  follow(hazardCalls: readonly HazardCall[], copy: GameInstance, segment: Segment): void {
    const open = hazardCalls.filter(({ key }) => (this.trialCounts.get(key) ?? 0) < MAX_TRIALS);
    for (const hazardCall of open.slice(0, MAX_TRIALS_PER_SEGMENT)) {
      const perturbation = new Perturbation(hazardCall);
      const divergence = hazardCall.during
        ? perturbation.betweenTicks(() => replay(copy, segment))
        : replay(copy, segment, perturbation);
      if (divergence) this.add(hazardCall, divergence.path);
      const trialCount = (this.trialCounts.get(hazardCall.key) ?? 0) + Number(perturbation.wasAsked);
      this.trialCounts.set(hazardCall.key, divergence ? MAX_TRIALS : trialCount);
    }
    for (const [hazardCall, misled] of this.fromLoading) {
      const divergence = replay(misled, segment);
      if (!divergence) continue;
      this.add({ ...hazardCall, tick: divergence.tick }, divergence.path);
      this.fromLoading.delete(hazardCall);
    }
  }

  /** Where no probe can be set, the text of the game's own functions is all there is to go by. */
  readRules(): void {
    const { step, onJoin, onLeave, ownerOf, commands, deterministicGlobals } = this.rules;
    const ofCommands = commands.map(({ name, check, run }) => [`the command "${name}"`, `${check};${run}`]);
    for (const [where, rule] of [...Object.entries({ step, onJoin, onLeave, ownerOf }), ...ofCommands]) {
      if (findExponentiations(String(rule)).length === 0) continue;
      const message = `In ${where}, ${messageFor({ hazard: POWER }, deterministicGlobals)}`;
      this.findings.add(where!, { kind: "math", message, tick: 0 });
    }
  }

  private add(hazardCall: HazardCall, path?: string): void {
    const { key, hazard, tick, source } = hazardCall;
    const message = messageFor(hazardCall, this.rules.deterministicGlobals);
    this.findings.add(key, { kind: hazard.kind, message, tick, path, source });
  }
}
