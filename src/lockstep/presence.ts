import { MAX_PLAYERS } from "../wire/limits.ts";
import type { PresenceEntry } from "../wire/messages.ts";

/** News of a seat may come before the turn that gives it, so entries cannot be checked against the roster. */
const MAX_ENTRIES = 2 * MAX_PLAYERS;

export function blankPresence(seat: number): PresenceEntry {
  return { seat, waitedFor: false, votes: [], roundTripMs: 0, lossPercent: 0, delayMs: 0, simulationTenthsMs: 0 };
}

/** What the master last said of each seat's connection. Unlike the world, this is not the same everywhere at once. */
export class Presence {
  private readonly entries = new Map<number, { entry: PresenceEntry; heardAt: number }>();
  private readonly waited = new Set<number>();

  /** The seats that a strict match, or a start, is waiting for. */
  get waitedFor(): ReadonlySet<number> {
    return this.waited;
  }

  /** With `silentMs` and the hold brought up to date. */
  of(seat: number, now: number): PresenceEntry {
    const { entry, heardAt } = this.entries.get(seat) ?? { entry: blankPresence(seat), heardAt: now };
    const { silentMs, hold } = entry;
    if (silentMs === undefined) return entry;
    const ageMs = Math.round(now - heardAt);
    const running = hold && !hold.isStopped && { hold: { ...hold, leftMs: Math.max(0, hold.leftMs - ageMs) } };
    return { ...entry, silentMs: silentMs + ageMs, ...running };
  }

  update(entry: PresenceEntry, now: number): void {
    if (this.entries.size >= MAX_ENTRIES && !this.entries.has(entry.seat)) return;
    this.entries.set(entry.seat, { entry, heardAt: now });
    if (entry.waitedFor) this.waited.add(entry.seat);
    else this.waited.delete(entry.seat);
  }

  prune(isGone: (seat: number) => boolean): void {
    for (const seat of this.entries.keys()) {
      if (!isGone(seat)) continue;
      this.entries.delete(seat);
      this.waited.delete(seat);
    }
  }
}
