import { cleanText } from "../../base/text.ts";
import type { Message } from "../../wire/messages.ts";
import type { RulesFingerprint } from "../shared/rules-fingerprint.ts";

const MOST_DIFFERENCES_NAMED = 8;

/** Why another peer cannot play with this one, in words for its player; nothing if it can. */
export function differenceFrom(
  { parts, rules }: RulesFingerprint,
  { game, version, scenario }: Message<"hello">,
): string | undefined {
  if (game !== rules.name) {
    return `The host runs a game with the name "${rules.name}", not "${cleanText(game)}". Check the address.`;
  }
  if (version !== rules.version) {
    return `The host runs version ${rules.version} of ${rules.name} and you run ${cleanText(version)}. Use the same version.`;
  }
  const own = new Map(parts.map(({ label, hash }) => [label, hash]));
  const theirs = new Map(scenario.map(({ label, hash }) => [label, hash]));
  const labels = [...new Set([...own.keys(), ...theirs.keys()])].filter((key) => own.get(key) !== theirs.get(key));
  if (labels.length === 0) return undefined;
  const more = labels.length > MOST_DIFFERENCES_NAMED ? ` and ${labels.length - MOST_DIFFERENCES_NAMED} more` : "";
  const named = cleanText(labels.slice(0, MOST_DIFFERENCES_NAMED).join(", "));
  return `Your copy of ${rules.name} ${rules.version} differs from the host's in: ${named}${more}. Use the same build.`;
}
