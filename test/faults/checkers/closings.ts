import { Acquaintance } from "../acquaintance.ts";
import type { Participant } from "../participant.ts";
import type { Stage } from "../stage.ts";
import type { Checker, Fail } from "./checker.ts";

/** A machine that gives up this soon after healing had no time to get through. */
const RECOVERY_MS = 3000;
const REPAIRS_BEFORE_DROP = 3;

/** A machine closes, or fails to join, only for a reason that the design gives. */
export function checkClosings(stage: Stage, fail: Fail): Checker {
  const acquaintance = new Acquaintance(stage);
  const { dedicated } = stage.plan.options;
  const hasPartialCut = stage.plan.faults.some((it) => it.kind === "partition" && it.bridges.length > 0);

  function isJustified(participant: Participant): boolean {
    const { error, match, target } = participant;
    if (participant.hasLeft) return true;
    switch (error!.code) {
      case "kicked":
        return wasVotedOut(participant);
      case "out-of-sync":
        return stage.blotted.length >= REPAIRS_BEFORE_DROP || (stage.hasParted && dedicated);
      case "incompatible":
        // Twice out of sync before it had agreed for long, it looks like a machine with other rules.
        return error!.message.includes("comes out differently") && stage.blotted.length >= (match ? 2 : 1);
      case "too-slow":
        return participant.device.wasSlow === true;
      case "closed":
        return stage.participants.some(({ hasLeft }) => hasLeft) && (!match || hadNowhereToGo(participant));
      case "unreachable":
        if (match) return hadNowhereToGo(participant);
        return (participant.startedAt <= stage.healedAt && stage.now > stage.faultsFrom) || !target!.isMaster;
      default:
        return false;
    }
  }

  /** It takes two votes to put out, or bar, a player who is connected. */
  function wasVotedOut({ device }: Participant): boolean {
    return new Set(stage.votes.filter(({ against }) => against === device).map(({ voter }) => voter)).size >= 2;
  }

  /**
   * A player with a seat can go on, alone if need be, unless it hears seats that follow a master whom it cannot reach.
   * The others need a master that they can find.
   */
  function hadNowhereToGo(participant: Participant): boolean {
    const isDuringFaults = stage.now < stage.healedAt + RECOVERY_MS;
    if (!dedicated && participant.machine.ownSeat()) return isDuringFaults && hasPartialCut;
    if (isDuringFaults) return true;
    const masters = stage.present.filter(({ isMaster }) => isMaster).map(({ machine }) => machine.fingerprint);
    return !stage.present.some(
      (to) => acquaintance.canDial(participant, to) && masters.includes(to.machine.epoch().master),
    );
  }

  return {
    look: () => acquaintance.update(),
    closed(participant) {
      const { error, name } = participant;
      if (!isJustified(participant)) fail(`${name} closed without cause, ${error!.code}: ${error!.message}`);
    },
  };
}
