// Compares two timelines of one match by the takeovers that each has had. Both sides get the same answers.

import { MAX_TAKEOVERS, type Suspension, type Takeover } from "../../wire/messages.ts";
import { SILENCE_MS } from "./liveness.ts";

export interface TimelineRecord {
  readonly takeovers: readonly Takeover[];
  /** When its master's process did not run for long enough to count as silent. */
  readonly suspensions: readonly Suspension[];
}

/** The match time up to which the two have the same turns; infinite if they have not parted. */
export function partedAtMs(one: readonly Takeover[], other: readonly Takeover[]): number {
  return Math.min(branchedAtMs(one, other), branchedAtMs(other, one));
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

/** When `one` first had a takeover that `other` has not had. */
export function branchedAtMs(one: readonly Takeover[], other: readonly Takeover[]): number {
  return onlyIn(one, other)[0]?.atMs ?? Number.POSITIVE_INFINITY;
}

function confirmedAtMs(one: TimelineRecord, other: TimelineRecord): number {
  return onlyIn(one.takeovers, other.takeovers).findLast(({ isConfirmed }) => isConfirmed)?.atMs ?? -1;
}

function onlyIn(one: readonly Takeover[], other: readonly Takeover[]): Takeover[] {
  const forgottenMs = other.length === MAX_TAKEOVERS ? other[0]!.atMs : 0;
  return one.filter(
    ({ atMs, seat }) => atMs >= forgottenMs && !other.some((it) => it.atMs === atMs && it.seat === seat),
  );
}
