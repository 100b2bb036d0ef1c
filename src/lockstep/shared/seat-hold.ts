// How long a silent player keeps the seat.

import type { MatchConfig } from "../../wire/messages.ts";
import type { Seat } from "../session/roster.ts";
import type { SessionView } from "../session/session.ts";

const WAIT_LONGER_MS = 2 * 60_000;
/** Waiting longer stops adding once this much is left. */
export const MAX_HOLD_MS = 10 * 60_000;

/** Nobody loses anything by waiting while the players keep the game still. */
export function isHoldStopped({ controls }: SessionView): boolean {
  return controls.paused || controls.phase === "gathering";
}

/** What waiting longer adds to a hold that has this much left. */
export function extensionOf(holdMs: number): number {
  return Math.max(0, Math.min(WAIT_LONGER_MS, MAX_HOLD_MS - holdMs));
}

/** A strict match stands still for a silent seat, so there waiting longer takes the right to pause. */
export function mayWaitLonger({ pacing }: MatchConfig, { controls }: SessionView, asker: Seat | undefined): boolean {
  return asker !== undefined && (asker.admin || pacing !== "strict" || !controls.onlyAdminsPause);
}
