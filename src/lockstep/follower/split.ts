import { LockstrideError } from "../../base/errors.ts";
import type { Message } from "../../wire/messages.ts";
import type { Needs } from "../shared/context.ts";
import type { Transition } from "../shared/role.ts";

export type SplitDeps = Needs<"canLead" | "clock" | "epochs" | "membership" | "self" | "settings">;

/** The master chose to play on out of sync, and this peer's side goes on as a match of its own. */
export function splitOff(
  deps: SplitDeps,
  { matchId, leader, seats }: Message<"split">,
  roundTripMs: number,
): Transition {
  const { settings } = deps;
  const { timeline } = deps.membership;
  // The invite code and the place in the list stay with the master's side.
  const code = { successorSecret: undefined, invite: undefined };
  settings.amend({
    matchId,
    host: leader,
    listing: { ...settings.config.listing, ...code, visibility: "lan", isOnLan: true },
  });
  if (leader !== deps.self.fingerprint || !timeline?.ownSeat) {
    const loss = { heardAt: deps.clock.now(), roundTripMs, wasFit: true, ended: "left", successor: leader } as const;
    return { to: "electing", settings, loss };
  }
  if (!deps.canLead()) {
    const cause = new LockstrideError("out-of-sync", "This machine was out of sync, and cannot lead. Join again.");
    return { to: "closed", cause };
  }
  timeline.dropBacklog();
  const splitFrom = timeline.session.roster.humans
    .filter(({ seat }) => !seats.includes(seat))
    .map((it) => it.fingerprint);
  return { to: "master", settings, timeline, epoch: deps.epochs.promised.number + 1, splitFrom };
}
