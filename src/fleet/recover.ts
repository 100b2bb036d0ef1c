import { equalBytes } from "@noble/ciphers/utils.js";
import { LockstrideError } from "../base/errors.ts";
import type { Rulebook } from "../game/rulebook.ts";
import { type PackedContent, packContent } from "../lockstep/shared/content.ts";
import { RulesFingerprint } from "../lockstep/shared/rules-fingerprint.ts";
import { decodeJournal } from "../server/store/journal-format.ts";
import type { RecoveryPlan } from "../server/store/recovery.ts";
import { rerunJournal } from "../server/store/rerun.ts";
import type { MatchRecord } from "./match-folder.ts";

export type Recovered = NonNullable<RecoveryPlan["recovered"]> & { readonly content: PackedContent };

/** Runs a match's journal to its end. Throws if the match cannot go on exactly as its players have it. */
export function recover(
  { settings: { rules }, content }: { settings: { rules: Rulebook }; content: PackedContent },
  record: MatchRecord,
  bytes: Uint8Array | undefined,
): Recovered {
  if (record.scenario !== scenarioOf(rules)) {
    throw new LockstrideError(
      "incompatible",
      `It is of ${record.game} ${record.version}, and the fleet was restarted with other rules.`,
    );
  }
  if (!bytes) throw new LockstrideError("bad-file", "Its server crashed, and it has no journal to go on from.");
  const journal = decodeJournal(bytes);
  // The turns before the damage would give a match that its players have long left behind.
  if (journal.damage) throw new LockstrideError("bad-file", `Its journal is damaged: ${journal.damage}.`);
  const outcome = rerunJournal(rules, journal);
  if (outcome.failure) {
    outcome.rerun.world.free();
    throw outcome.failure;
  }
  const own = packContent(outcome.rerun.world.context.content);
  return { ...outcome, journal, writtenAt: 0, content: equalBytes(own.hash, content.hash) ? content : own };
}

export function scenarioOf(rules: Rulebook): number {
  return new RulesFingerprint(rules).rulesHash >>> 0;
}
