import type { Joined, Participant } from "./participant.ts";
import type { Stage } from "./stage.ts";

/**
 * Who can find whom. With no coordinator, a machine can only dial an address that it was once given. It counts as
 * known for good, so the library's own forgetting excuses nothing.
 */
export class Acquaintance {
  private readonly addresses = new Map<Participant, Set<string>>();

  constructor(private readonly stage: Stage) {}

  update(): void {
    for (const participant of this.stage.present) {
      const known = this.addresses.get(participant) ?? new Set();
      this.addresses.set(participant, known);
      for (const { address } of participant.machine.contacts()) known.add(address);
    }
  }

  /** Spectators are never asked the way, nobody looks for a barred player, and parted sides are strangers. */
  canDial(from: Participant, to: Joined): boolean {
    const isSameMatch = from.machine.config().matchId === to.machine.config().matchId;
    const isKnown = this.addresses.get(from)?.has(to.device.address ?? "") ?? false;
    const { bars, elapsedMs } = from.machine;
    const isBarred = bars().some(({ key, untilMs }) => key === to.machine.fingerprint && untilMs > elapsedMs());
    return from !== to && isSameMatch && isKnown && !isBarred && !to.device.spectate;
  }
}
