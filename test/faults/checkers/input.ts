import { isDeepStrictEqual } from "node:util";
import { RELEASED } from "../game.ts";
import type { Joined } from "../participant.ts";
import type { Stage } from "../stage.ts";
import type { Checker, Fail } from "./checker.ts";

/** The 2 s after which a machine counts as silent, and time for the turn that says so. */
const SILENT_WITHIN_MS = 3000;
/** A longer gap between two ticks is a standstill, in which the rules can learn nothing. */
const MOST_TICK_MS = 200;

/**
 * The rules soon see a dead player as not connected, and such a seat holds nothing down. After healing, they see every
 * player as connected, and with the input that this player holds.
 */
export function checkInput(stage: Stage, fail: Fail): Checker {
  if (!stage.plan.hasInput) return {};
  /** For each master in its present role: for how much play each seat has had no process. */
  const watches = new Map<Joined, { roleId: number; at: number; deadMs: Map<string, number> }>();

  function checkTheDead(master: Joined): void {
    const roleId = master.machine.roleId();
    const before = watches.get(master);
    // A master that was suspended gives everyone their time anew.
    const isSameWatch = before?.roleId === roleId && master.device.frozenUntil < before.at;
    const deadMs = new Map<string, number>();
    for (const { name, connected } of master.match.state.hands) {
      if (!connected || stage.deviceOf(name)!.latest?.isAlive) continue;
      const soFarMs = isSameWatch ? before.deadMs.get(name) : undefined;
      deadMs.set(name, soFarMs === undefined ? 0 : soFarMs + Math.min(MOST_TICK_MS, stage.now - before!.at));
      if (deadMs.get(name)! > SILENT_WITHIN_MS) fail(`the rules of ${master.name} still see ${name} as connected`);
    }
    watches.set(master, { roleId, at: stage.now, deadMs });
  }

  function firstMismatch(): string | undefined {
    for (const { device, input, isPlayer, match, name } of stage.present) {
      if (!isPlayer || match.status !== "running") continue;
      const hand = match.state.hands.find(({ seat }) => seat === match.seat);
      if (!isDeepStrictEqual(hand, { seat: match.seat, name: device.name, connected: true, ...input })) {
        return `${name} holds ${JSON.stringify(input)}, and the rules see ${JSON.stringify(hand)}`;
      }
    }
    return undefined;
  }

  return {
    ticked(participant) {
      if (!participant.machine.hasGame()) return;
      for (const { name, connected, x, press } of participant.match.state.hands) {
        const isReleased = x === RELEASED.x && press === RELEASED.press;
        if (!connected && !isReleased) fail(`on ${participant.name}, ${name} is silent and holds keys down`);
      }
      if (participant.isMaster) checkTheDead(participant);
    },
    isWaiting: () => firstMismatch() !== undefined,
    finish() {
      const mismatch = firstMismatch();
      if (mismatch) fail(mismatch);
    },
  };
}
