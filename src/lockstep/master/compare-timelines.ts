// Which of two timelines of one match is kept. Both masters get the same answer.

import type { Suspension, Takeover } from "../../wire/messages.ts";
import { SILENCE_MS } from "../shared/liveness.ts";
import { branchedAtMs, onlyIn } from "../shared/takeovers.ts";

export interface TimelineRecord {
  readonly takeovers: readonly Takeover[];
  /** When its master's process did not run for long enough to count as silent. */
  readonly suspensions: readonly Suspension[];
}

/** Positive if `one` is to be kept where both have as many seats, negative if `other` is, else 0. */
export function compareTimelines(one: TimelineRecord, other: TimelineRecord): number {
  const confirmed = confirmedAtMs(one, other) - confirmedAtMs(other, one);
  if (confirmed !== 0) return confirmed;
  const [oneAtMs, otherAtMs] = [
    branchedAtMs(one.takeovers, other.takeovers),
    branchedAtMs(other.takeovers, one.takeovers),
  ];
  if (oneAtMs === otherAtMs) return 0;
  // The side that branched later kept the master that led before the split.
  const [kept, branch, sign] = oneAtMs > otherAtMs ? [one, other, 1] : [other, one, -1];
  const split = onlyIn(branch.takeovers, kept.takeovers)[0]!;
  const isCause = ({ atMs, seats }: Suspension) =>
    Math.abs(atMs - split.atMs) <= SILENCE_MS && seats.includes(split.seat);
  return kept.suspensions.some(isCause) ? -sign : sign;
}

function confirmedAtMs(one: TimelineRecord, other: TimelineRecord): number {
  return onlyIn(one.takeovers, other.takeovers).findLast(({ isConfirmed }) => isConfirmed)?.atMs ?? -1;
}
