import type { Link } from "../../link/link.ts";
import { encodeValues } from "../../wire/fields.ts";
import { type Message, toMeasure } from "../../wire/messages.ts";
import type { Needs } from "../shared/context.ts";
import { passwordProof } from "../shared/password.ts";
import type { JoinKeyClient } from "./join-key-client.ts";

export interface HelloDeps
  extends Needs<
    "content" | "cost" | "dialler" | "epochs" | "membership" | "port" | "rules" | "rulesFingerprint" | "self"
  > {
  readonly joinKeys: JoinKeyClient;
}

/** Who this peer is, what it plays, and how far it has come. */
export function helloOf(deps: HelloDeps, link: Link): Message<"hello"> {
  const { epochs, joinKeys, rules, self } = deps;
  const { settings, timeline } = deps.membership;
  const { name, profile, lasting, otherKeys } = self.options;
  const passwordKey = settings?.config.passwordKey ?? self.options.passwordKey;
  return {
    kind: "hello",
    game: rules.name,
    version: rules.version,
    scenario: deps.rulesFingerprint.parts,
    name,
    profile: encodeValues(rules.profile, profile),
    spectate: self.isSpectator,
    lasting,
    otherKeys,
    incarnation: self.incarnation,
    port: deps.port() ?? 0,
    signalled: deps.dialler.isSignalled,
    passwordProof: passwordKey && passwordProof(passwordKey, link),
    hasAccount: joinKeys.hasAccount,
    joinKey: joinKeys.keyFor(link.fingerprint),
    contentHash: deps.content.packed.hash,
    returning: settings && {
      matchId: settings.config.matchId,
      promised: epochs.promised,
      takeovers: epochs.takeovers,
      elapsedMs: timeline && Math.round(timeline.session.elapsedMs),
    },
    resume:
      timeline && !timeline.isOutOfSync
        ? {
            turn: timeline.session.turn,
            history: timeline.log.historyAt(timeline.session.turn)!,
            simulationTenthsMs: toMeasure(deps.cost.tickMs * 10),
          }
        : undefined,
  };
}
