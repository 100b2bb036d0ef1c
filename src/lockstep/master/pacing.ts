import type { SessionView } from "../session/session.ts";

/** Timers are no more exact than this. */
const EARLY_MS = 0.5;
/** A master that has fallen further behind its clock lets the rest go, rather than race. */
const MOST_DEBT_MS = 250;
/** A seat that is heard but does not move on is waited for this long. A silent one is, until its hold runs out. */
const STALL_MS = 10_000;

type Pace = Pick<SessionView, "intervalMs" | "isStepping" | "turn">;

interface Counted {
  /** It has sent all its commands for the turns through this one. */
  through: number;
  stalledSince?: number | undefined;
}

/**
 * Says when the next turn is due. In flow pacing the clock alone does. In strict pacing a tick also waits until every
 * counted seat has sent its commands for it. Every time is a parameter.
 */
export class Pacing {
  /** Since when a turn has been due and held up. */
  blockedSince: number | undefined;
  private sealedAt: number | undefined;
  /** By fingerprint. A seat is still counted when its link is gone; that is what the match waits for. */
  private readonly counted = new Map<string, Counted>();

  constructor(
    readonly isStrict: boolean,
    private readonly startedAt: number,
  ) {}

  get countedSeats(): string[] {
    return [...this.counted.keys()];
  }

  dueAt({ intervalMs }: Pace): number {
    return this.sealedAt === undefined ? this.startedAt : this.sealedAt + intervalMs;
  }

  /** The time to give the next turn, if it is to be sealed now. `isHeld` if something else keeps it from that. */
  poll(session: Pace, isHeld: boolean, now: number): number | "early" | "blocked" {
    const dueAt = this.dueAt(session);
    if (now + EARLY_MS < dueAt) return "early";
    if (isHeld || this.awaited(session).length > 0) {
      this.blockedSince ??= now;
      return "blocked";
    }
    // Time spent waiting for a seat is not made up for, or every standstill would be followed by a rush.
    return Math.max(dueAt, now - (this.blockedSince === undefined ? MOST_DEBT_MS : session.intervalMs / 2));
  }

  sealed(at: number): void {
    this.sealedAt = at;
    this.blockedSince = undefined;
  }

  /** A seat counts from one look-ahead after it has caught up. */
  count(fingerprint: string, { turn, controls }: Pick<SessionView, "controls" | "turn">): void {
    if (!this.isStrict || this.counted.has(fingerprint)) return;
    this.counted.set(fingerprint, { through: turn + controls.timing.lookAhead });
  }

  discount(fingerprint: string): void {
    this.counted.delete(fingerprint);
  }

  /** The first turn that a seat can still give commands for. */
  openTurnOf(fingerprint: string): number {
    return (this.counted.get(fingerprint)?.through ?? -1) + 1;
  }

  /** A seat now schedules its commands for `turn`. False if it is not counted. */
  reported(fingerprint: string, turn: number): boolean {
    const counted = this.counted.get(fingerprint);
    if (counted && turn - 1 > counted.through) this.counted.set(fingerprint, { through: turn - 1 });
    return counted !== undefined;
  }

  /** The fingerprints of the seats that the next turn lacks a report from. */
  awaited({ isStepping, turn }: Pace): string[] {
    const awaited: string[] = [];
    if (isStepping)
      for (const [fingerprint, { through }] of this.counted) if (through <= turn) awaited.push(fingerprint);
    return awaited;
  }

  /** Those among them that have been heard, and have held up the match, for too long. */
  stalled(session: Pace, isHeard: (fingerprint: string) => boolean, now: number): string[] {
    return this.awaited(session).filter((fingerprint) => {
      const counted = this.counted.get(fingerprint)!;
      counted.stalledSince = isHeard(fingerprint) ? (counted.stalledSince ?? now) : undefined;
      return now - (counted.stalledSince ?? now) >= STALL_MS;
    });
  }

  /** Time in which the master was suspended is not held against anyone. */
  resumed(): void {
    for (const counted of this.counted.values()) counted.stalledSince = undefined;
  }
}
