// What must be equal on all peers before they may play together.

import type { Rulebook } from "../../game/rulebook.ts";
import { describeScenario } from "../../game/scenario.ts";
import { hashBytes, hashString, mixHash } from "../../state/hash.ts";

export class RulesFingerprint {
  readonly parts: { label: string; hash: number }[];
  readonly rulesHash: number;

  constructor(readonly rules: Rulebook) {
    this.parts = describeScenario(rules);
    this.rulesHash = this.parts.reduce(
      (hash, part) => mixHash(hashString(part.label, hash), part.hash),
      hashString(rules.version, hashString(rules.name)),
    );
  }

  /** What a keep-alive holds. */
  checksum(contentHash: Uint8Array): number {
    return hashBytes(contentHash, this.rulesHash);
  }
}
