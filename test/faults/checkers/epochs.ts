import type { Epoch } from "../../../src/wire/messages.ts";
import type { Joined } from "../participant.ts";
import type { Stage } from "../stage.ts";
import type { Checker, Fail } from "./checker.ts";

/**
 * An epoch has one master, and so one log. An epoch is a number, a seat and its takeover, since the two sides of a
 * split may both count on; but no machine serves, or promises itself to, two masters
 * under one number, or goes back to an older one.
 */
export function checkEpochs(stage: Stage, fail: Fail): Checker {
  const masters = new Map<string, Joined>();
  const positions = new Map<string, string>();
  const served = new Map<Joined, Record<"epoch" | "promised", Epoch>>();

  function checkAllegiance(participant: Joined): void {
    const { name, isMaster, machine } = participant;
    const now = { epoch: machine.epoch(), promised: machine.promised() };
    const before = served.get(participant) ?? now;
    served.set(participant, now);
    for (const kind of ["epoch", "promised"] as const) {
      const { number, master } = now[kind];
      if (number < before[kind].number) fail(`${name} went back from epoch ${before[kind].number} to ${number}`);
      if (number === before[kind].number && master !== before[kind].master) {
        fail(`${name} gave itself to two masters in epoch ${number}`);
      }
    }
    if (!isMaster) return;
    const epoch = machine.term().name;
    const first = masters.get(epoch) ?? participant;
    masters.set(epoch, first);
    if (first !== participant) fail(`${first.name} and ${name} have both led epoch ${epoch}`);
  }

  return {
    look() {
      for (const participant of stage.present) checkAllegiance(participant);
    },
    ticked(participant) {
      const { machine, name, position } = participant;
      checkAllegiance(participant);
      // A candidate runs the turns that it has collected before its own epoch begins.
      const term = machine.termOfTurn();
      if (term.isReconnecting) return;
      const turn = `turn ${machine.turn()} of epoch ${term.name}`;
      if ((positions.get(turn) ?? position) !== position) fail(`${name} ran another ${turn} than the others`);
      positions.set(turn, position);
    },
  };
}
