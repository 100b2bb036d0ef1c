// Finds where two timelines of one match parted, by the takeovers that each has had. Both sides get the same answers.

import { MAX_TAKEOVERS, type Takeover } from "../../wire/messages.ts";

/** The match time up to which the two have the same turns; infinite if they have not parted. */
export function partedAtMs(one: readonly Takeover[], other: readonly Takeover[]): number {
  return Math.min(branchedAtMs(one, other), branchedAtMs(other, one));
}

/** When `one` first had a takeover that `other` has not had. */
export function branchedAtMs(one: readonly Takeover[], other: readonly Takeover[]): number {
  return onlyIn(one, other)[0]?.atMs ?? Number.POSITIVE_INFINITY;
}

export function onlyIn(one: readonly Takeover[], other: readonly Takeover[]): Takeover[] {
  const forgottenMs = other.length === MAX_TAKEOVERS ? other[0]!.atMs : 0;
  return one.filter(
    ({ atMs, seat }) => atMs >= forgottenMs && !other.some((it) => it.atMs === atMs && it.seat === seat),
  );
}
