import { MAX_PLAYERS, MAX_SPECTATORS } from "../../wire/limits.ts";
import type { Message, PresenceEntry, Spectator } from "../../wire/messages.ts";

/** News of a seat may come before the turn that gives it, so entries cannot be checked against the roster. */
const MAX_ENTRIES = 2 * MAX_PLAYERS;

function blankPresence(seat: number): PresenceEntry {
  return { seat, waitedFor: false, votes: [], roundTripMs: 0, lossPercent: 0, delayMs: 0, simulationTenthsMs: 0 };
}

/** What the master last said of each seat's connection, and of who is watching. Unlike the session, this is not the same everywhere at once. */
export class Presence {
  private readonly entries = new Map<number, { entry: PresenceEntry; heardAt: number }>();
  private readonly waited = new Set<number>();
  private readonly watching = new Map<string, Spectator>();

  /** By key. */
  get spectators(): ReadonlyMap<string, Spectator> {
    return this.watching;
  }

  /** The seats that a strict match, or a start, is waiting for. */
  get waitedFor(): ReadonlySet<number> {
    return this.waited;
  }

  isSilent(seat: number): boolean {
    return this.entries.get(seat)?.entry.silentMs !== undefined;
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

  updateSpectators({ everyone, here, gone }: Message<"spectators">): void {
    const { watching } = this;
    if (everyone) watching.clear();
    for (const key of gone) watching.delete(key);
    for (const it of here) if (watching.size < MAX_SPECTATORS || watching.has(it.key)) watching.set(it.key, it);
  }

  prune(isGone: (seat: number) => boolean): void {
    for (const seat of this.entries.keys()) {
      if (!isGone(seat)) continue;
      this.entries.delete(seat);
      this.waited.delete(seat);
    }
  }
}
