import type { Joined } from "../participant.ts";
import type { Stage } from "../stage.ts";
import type { Checker, Fail } from "./checker.ts";

/** The session by which a machine orders turns agrees with its replica's, once the replica has come as far. */
export function checkSeats(stage: Stage, fail: Fail): Checker {
  const ahead = new WeakMap<Joined, { position: string; encoded: string }>();
  function compare(participant: Joined): void {
    const ordering = ahead.get(participant);
    if (!ordering) return;
    const running = participant.machine.runningSession();
    if (ordering.position !== running.position) return;
    if (ordering.encoded !== running.encoded)
      fail(`${participant.name} orders by ${ordering.encoded} and runs ${running.encoded}`);
    ahead.delete(participant);
  }
  return {
    ticked: compare,
    look() {
      for (const participant of stage.present) {
        ahead.set(participant, participant.machine.orderingSession());
        compare(participant);
      }
    },
  };
}
