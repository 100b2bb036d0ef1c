import { MAX_PLAYERS, MAX_REFUSED_RUNS } from "../../wire/limits.ts";
import type { RefusedCommands } from "../../wire/messages.ts";
import type { Sender } from "../session/engine.ts";

/**
 * The numbers of each player's latest refused commands. They go along with a snapshot, because a player who returns by
 * one does not run the turns that it skips, and would never hear of the refusals in them.
 */
export class Refusals {
  /** The player who has gone longest without a refusal comes first. */
  private readonly byFingerprint: Map<string, RefusedCommands>;

  constructor(all: readonly RefusedCommands[] = []) {
    this.byFingerprint = new Map(all.map((refused) => [refused.fingerprint, refused]));
  }

  /** Later refusals do not change what this returns. */
  get all(): RefusedCommands[] {
    return [...this.byFingerprint.values()];
  }

  add({ fingerprint, incarnation, sequence }: Sender): void {
    const { byFingerprint } = this;
    if (!fingerprint || this.has(fingerprint, incarnation, sequence)) return;
    const runs = this.runsOf(fingerprint, incarnation).slice(1 - MAX_REFUSED_RUNS);
    const first = runs.at(-1)?.last === sequence - 1 ? runs.pop()!.first : sequence;
    byFingerprint.delete(fingerprint);
    byFingerprint.set(fingerprint, { fingerprint, incarnation, runs: [...runs, { first, last: sequence }] });
    if (byFingerprint.size > MAX_PLAYERS) byFingerprint.delete(byFingerprint.keys().next().value!);
  }

  has(fingerprint: string, incarnation: number, sequence: number): boolean {
    return this.runsOf(fingerprint, incarnation).some(({ first, last }) => first <= sequence && sequence <= last);
  }

  private runsOf(fingerprint: string, incarnation: number): RefusedCommands["runs"] {
    const refused = this.byFingerprint.get(fingerprint);
    return refused?.incarnation === incarnation ? refused.runs : [];
  }
}
