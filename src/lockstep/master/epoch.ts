import type { Link } from "../../link/link.ts";
import type { Needs } from "../shared/context.ts";
import { send } from "../shared/send.ts";

export type EpochDeps = Needs<"epochs" | "events" | "self" | "timeline">;

/** Has this peer lead under a new number, and says so on those links. */
export function beginEpoch(
  { epochs, events, self, timeline }: EpochDeps,
  number: number,
  to: Iterable<{ link: Link }>,
): void {
  epochs.enter({ number, master: self.fingerprint, seat: timeline.ownSeat?.seat });
  for (const { link } of to) send(link, { kind: "announce", epoch: epochs.current });
  events.changed();
}
