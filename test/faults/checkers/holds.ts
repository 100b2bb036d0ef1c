import type { Joined } from "../participant.ts";
import type { Stage } from "../stage.ts";
import type { Checker, Fail } from "./checker.ts";

/** Clocks drift, and a silence is rounded. */
const SLACK_MS = 10;

interface Hearing {
  readonly heardAt: number;
  /** Of the machine that heard. */
  readonly role: string;
  readonly roleId: number;
}

/**
 * A seat is held for as long as the host said. Unless somebody voted, a master takes no seat from a player that it has
 * heard within that time, and of two players neither takes over from the other any sooner.
 */
export function checkHolds(stage: Stage, fail: Fail): Checker {
  const { seatHoldMs } = stage.plan.options;
  /** When each machine last heard each other as its master or as a seated member. */
  const hearings = new Map<Joined, Map<Joined, Hearing>>();

  function compare(own: Joined, other: Joined, known: Map<Joined, Hearing>): void {
    const { machine } = own;
    const [role, roleId] = [machine.role(), machine.roleId()];
    const { fingerprint } = other.machine;
    const before = known.get(other);
    const isSeated = machine.seatHeldBy(fingerprint) !== undefined;
    // It is about to be dropped for being out of sync.
    if (role === "master" && machine.isBeyondRepair(fingerprint)) {
      known.delete(other);
      return;
    }
    if (role === "master" && before) {
      const silentMs = machine.now() - before.heardAt;
      const isTooSoon =
        silentMs + SLACK_MS < seatHoldMs && !stage.votes.some(({ against }) => against === other.device);
      const hasRemoved = before.roleId === roleId && !isSeated;
      const hasDeposed =
        machine.fingerprint !== machine.config().host &&
        before.role === "follower" &&
        stage.devices.filter(({ spectate }) => !spectate).length === 2;
      if (isTooSoon && (hasRemoved || hasDeposed)) {
        fail(`${own.name} gave up on ${other.name} after ${Math.round(silentMs)} of ${seatHoldMs} ms`);
      }
      if (before.roleId !== roleId || !isSeated) known.delete(other);
    }
    // One that returns after its removal was ordered is too late.
    const isKept = role === "master" && isSeated && !machine.isBeingRemoved(fingerprint);
    const member = isKept ? machine.member(fingerprint) : undefined;
    if (member) known.set(other, { heardAt: member.link.lastHeardAt, role, roleId });
    // A handshake alone does not start the hold again, or a host that hangs after each would never be replaced.
    if (
      role === "follower" &&
      machine.isWelcomed() &&
      machine.epoch().master === fingerprint &&
      machine.uplink()!.fingerprint === fingerprint
    ) {
      known.set(other, { heardAt: machine.uplink()!.lastHeardAt, role, roleId });
    }
  }

  return {
    look() {
      // Those who play on out of sync part ways at once.
      if (stage.hasParted) return;
      const { present } = stage;
      for (const own of present) {
        const known = hearings.get(own) ?? new Map();
        hearings.set(own, known);
        for (const other of present) if (other !== own) compare(own, other, known);
      }
    },
  };
}
