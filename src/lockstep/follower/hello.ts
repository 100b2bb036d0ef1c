import type { Link } from "../../link/link.ts";
import { encodeValues } from "../../wire/fields.ts";
import { type Message, toMeasure } from "../../wire/messages.ts";
import type { Machine } from "../machine.ts";
import { passwordProof } from "../password.ts";

/** Who this machine is, what it plays, and how far it has come. */
export function helloOf(machine: Machine, link: Link): Message<"hello"> {
  const { charter, occupant, rules, runner, world } = machine;
  const passwordKey = charter?.passwordKey ?? occupant.passwordKey;
  return {
    kind: "hello",
    game: rules.name,
    version: rules.version,
    scenario: machine.scenario.parts,
    name: occupant.name,
    profile: encodeValues(rules.profile, occupant.profile),
    spectate: occupant.spectate,
    lasting: occupant.lasting,
    otherKeys: occupant.otherKeys,
    session: machine.session,
    port: machine.port ?? 0,
    signalled: machine.dialler.isSignalled,
    passwordProof: passwordKey && passwordProof(passwordKey, link),
    hasAccount: machine.prover !== undefined,
    joinKey: machine.prover?.keyFor(link.fingerprint),
    contentHash: machine.content.hash,
    returning: charter && {
      matchId: charter.matchId,
      promised: machine.promised,
      takeovers: machine.takeovers,
      elapsedMs: world && Math.round(world.elapsedMs),
    },
    resume:
      world && !machine.witness.needsSnapshot
        ? {
            turn: world.turn,
            history: runner.log.historyAt(world.turn)!,
            simulationTenthsMs: toMeasure(runner.tickMs * 10),
          }
        : undefined,
  };
}
