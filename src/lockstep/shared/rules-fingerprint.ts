// What must be equal on all peers before they may play together.

import { cleanText } from "../../base/text.ts";
import type { Rulebook } from "../../game/rulebook.ts";
import { describeScenario } from "../../game/scenario.ts";
import { hashBytes, hashString, mixHash } from "../../state/hash.ts";
import type { Message } from "../../wire/messages.ts";

const MOST_DIFFERENCES_NAMED = 8;

export class RulesFingerprint {
  readonly parts: { label: string; hash: number }[];
  readonly rulesHash: number;

  constructor(private readonly rules: Rulebook) {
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

  /** Why another peer cannot play with this one, in words for its player; nothing if it can. */
  differenceFrom({ game, version, scenario }: Message<"hello">): string | undefined {
    const { rules } = this;
    if (game !== rules.name) {
      return `The host runs a game with the name "${rules.name}", not "${cleanText(game)}". Check the address.`;
    }
    if (version !== rules.version) {
      return `The host runs version ${rules.version} of ${rules.name} and you run ${cleanText(version)}. Use the same version.`;
    }
    const own = new Map(this.parts.map(({ label, hash }) => [label, hash]));
    const theirs = new Map(scenario.map(({ label, hash }) => [label, hash]));
    const labels = [...new Set([...own.keys(), ...theirs.keys()])].filter((key) => own.get(key) !== theirs.get(key));
    if (labels.length === 0) return undefined;
    const more = labels.length > MOST_DIFFERENCES_NAMED ? ` and ${labels.length - MOST_DIFFERENCES_NAMED} more` : "";
    const named = cleanText(labels.slice(0, MOST_DIFFERENCES_NAMED).join(", "));
    return `Your copy of ${rules.name} ${rules.version} differs from the host's in: ${named}${more}. Use the same build.`;
  }
}
