import type { PresenceEntry } from "../../wire/messages.ts";
import type { Seat } from "../session/roster.ts";
import type { Needs } from "../shared/context.ts";
import { SILENCE_MS } from "../shared/liveness.ts";
import type { Predecessor } from "../shared/role.ts";
import { isHoldStopped } from "../shared/seat-hold.ts";
import type { Member } from "./member.ts";
import type { Members } from "./members.ts";

interface Deps extends Needs<"clock" | "liveness" | "presence" | "self" | "settings" | "timeline"> {
  readonly members: Members;
}

/** Knows which seats are silent, and for how much longer each is held. */
export class SeatHolds {
  /** By fingerprint, for held seats without a link. `isExpected` until they have had time to find a new master. */
  private readonly absences = new Map<string, { since: number; isExpected: boolean }>();
  /** By fingerprint: what pauses and the other players have added to the hold of a seat that is silent. */
  private readonly extraMs = new Map<string, number>();
  private reviewedAt: number;

  constructor(
    private readonly deps: Deps,
    predecessor: Predecessor | undefined,
  ) {
    const now = deps.clock.now();
    this.reviewedAt = now;
    for (const { seat, fingerprint } of deps.timeline.session.roster.humans) {
      const { hold, ...known } = deps.presence.of(seat, now);
      const silentMs = fingerprint === predecessor?.fingerprint ? now - predecessor.heardAt : known.silentMs;
      if (hold) this.extraMs.set(fingerprint, Math.max(0, hold.leftMs + silentMs! - deps.settings.config.seatHoldMs));
      this.absences.set(fingerprint, { since: now - (silentMs ?? 0), isExpected: silentMs === undefined });
    }
    deps.members.onDetach((member) => this.detached(member));
  }

  /** How long a seat has been silent; nothing if it is connected. */
  silenceOf({ fingerprint }: Seat, now: number): number | undefined {
    const { liveness, members, self } = this.deps;
    if (fingerprint === self.fingerprint) return undefined;
    const member = members.get(fingerprint);
    const absence = this.absences.get(fingerprint);
    const silentMs = member ? liveness.silenceOf(member.link, now) : now - (absence?.since ?? now);
    return (member || absence?.isExpected) && silentMs < SILENCE_MS ? undefined : Math.round(silentMs);
  }

  holdOf(seat: Seat, now: number): PresenceEntry["hold"] {
    const { settings, timeline } = this.deps;
    const silentMs = this.silenceOf(seat, now);
    if (silentMs === undefined) return undefined;
    const leftMs = settings.config.seatHoldMs + (this.extraMs.get(seat.fingerprint) ?? 0) - silentMs;
    return { leftMs: Math.max(0, Math.round(leftMs)), isStopped: isHoldStopped(timeline.session) };
  }

  extend(fingerprint: string, ms: number): void {
    this.extraMs.set(fingerprint, (this.extraMs.get(fingerprint) ?? 0) + ms);
  }

  attached({ fingerprint }: Member): void {
    this.absences.delete(fingerprint);
  }

  /** Time in which the master was suspended is not held against anyone. */
  resumed(suspendedMs: number): void {
    for (const absence of this.absences.values()) absence.since += suspendedMs;
    this.reviewedAt = this.deps.clock.now();
  }

  /** Returns the seats whose hold has run out. */
  review(now: number): Seat[] {
    const { absences, extraMs, reviewedAt } = this;
    const { members, timeline } = this.deps;
    const { roster } = timeline.session;
    const isStopped = isHoldStopped(timeline.session);
    this.reviewedAt = now;
    for (const table of [absences, extraMs]) for (const key of table.keys()) if (!roster.heldBy(key)) table.delete(key);
    return roster.humans.filter((seat) => {
      const { fingerprint } = seat;
      if (!members.get(fingerprint) && !absences.has(fingerprint))
        absences.set(fingerprint, { since: now, isExpected: false });
      const silentMs = this.silenceOf(seat, now);
      if (silentMs === undefined) extraMs.delete(fingerprint);
      else if (isStopped) this.extend(fingerprint, Math.min(silentMs, now - reviewedAt));
      return silentMs !== undefined && !isStopped && this.holdOf(seat, now)?.leftMs === 0;
    });
  }

  private detached({ fingerprint, link, seat }: Member): void {
    const now = this.deps.clock.now();
    if (seat)
      this.absences.set(fingerprint, { since: now - this.deps.liveness.silenceOf(link, now), isExpected: true });
  }
}
