import type { RuleId } from "../../base/rules.ts";
import { INVALID_VOTE } from "../../base/violations.ts";
import { Stream } from "../../link/link.ts";
import { CROWD } from "../../wire/limits.ts";
import { type PresenceEntry, toMeasure } from "../../wire/messages.ts";
import { identityOf, type Seat } from "../session/roster.ts";
import type { Needs } from "../shared/context.ts";
import { extensionOf, mayWaitLonger } from "../shared/seat-hold.ts";
import { send } from "../shared/send.ts";
import type { Member } from "./member.ts";
import type { Members } from "./members.ts";
import type { Pacing } from "./pacing.ts";
import type { Removals } from "./removals.ts";
import type { SeatHolds } from "./seat-holds.ts";
import type { SplitBrainDetector } from "./split-brain.ts";
import type { StartBarrier } from "./start-barrier.ts";
import type { Votes } from "./votes.ts";

/** By then its peer has given the link up, and will come back on a new one. */
const DETACH_AFTER_MS = 3000;
/** Measurements go round a few seats at a time, so that their cost for each player does not grow with the match. */
const MEASUREMENTS_EVERY_MS = 2000;
const SEATS_PER_ROUND = 16;
/** A member with this much unacknowledged is spared what is only informative. */
const CONGESTED_BYTES = 64 * 1024;
/** A shorter standstill is not worth showing. */
const SHOW_WAITING_AFTER_MS = 150;

type Standing = Pick<PresenceEntry, "silentMs" | "hold" | "waitedFor" | "progress" | "votes" | "muted">;

interface Deps
  extends Needs<
    "clock" | "commands" | "cost" | "departures" | "events" | "liveness" | "presence" | "self" | "settings" | "timeline"
  > {
  readonly holds: SeatHolds;
  readonly members: Members;
  readonly pacing: Readonly<Pacing>;
  readonly removals: Removals;
  readonly splitBrain: Readonly<SplitBrainDetector>;
  readonly startBarrier: StartBarrier;
  readonly votes: Votes;
}

/** Lets go of those who are gone, and keeps every peer's `Presence` up to date. */
export class PresenceTracker {
  /** The fingerprints of the seats that the match is visibly waiting for. */
  private waitedFor: ReadonlySet<string> = new Set();
  private readonly announced = new Map<number, string>();
  private measuredAt: number;
  private nextMeasured = 0;
  /** No peer has heard anything of this seat or a later one, and so takes all to be well with it. */
  private firstUnheardSeat: number;

  constructor(private readonly deps: Deps) {
    this.measuredAt = deps.clock.now();
    this.firstUnheardSeat = deps.timeline.session.roster.nextSeat;
  }

  /** A wish that comes too late, when the player is back or gone, is no fault. */
  waitLonger(asker: Seat | undefined, fingerprint: string): RuleId | undefined {
    const { clock, holds, settings, timeline } = this.deps;
    if (!mayWaitLonger(settings.config, timeline.session, asker)) return INVALID_VOTE;
    const seat = timeline.session.roster.heldBy(fingerprint);
    const hold = seat && holds.holdOf(seat, clock.now());
    if (!hold) return undefined;
    holds.extend(fingerprint, extensionOf(hold.leftMs));
    this.announced.delete(seat.seat);
    return undefined;
  }

  attached(member: Member): void {
    const { clock, holds, timeline } = this.deps;
    const now = clock.now();
    holds.attached(member);
    send(member.link, {
      kind: "presence",
      entries: timeline.session.roster.humans.map((seat) => this.entryOf(seat, now)),
    });
  }

  review(now: number): void {
    const { departures, holds, liveness, members, pacing, removals, splitBrain, startBarrier } = this.deps;
    const { session } = this.deps.timeline;
    const isWaitShown = now - (pacing.blockedSince ?? now) >= SHOW_WAITING_AFTER_MS;
    this.waitedFor = new Set([...startBarrier.stillLoading(now), ...(isWaitShown ? pacing.awaited(session) : [])]);
    for (const member of members) {
      if (member.link.isClosed || liveness.silenceOf(member.link, now) >= DETACH_AFTER_MS) members.detach(member);
    }
    const { humans } = session.roster;
    for (const { fingerprint } of humans) {
      if (departures.has(fingerprint) && !members.get(fingerprint)) removals.remove(fingerprint, "left");
    }
    for (const { fingerprint } of holds.review(now))
      if (!splitBrain.isInDoubt) removals.remove(fingerprint, "timed out");
    for (const seat of this.announced.keys()) if (!session.roster.heldAt(seat)) this.announced.delete(seat);
    this.announce(humans, now);
  }

  /** Sends what has changed at once, and measurements in their round. */
  private announce(humans: readonly Seat[], now: number): void {
    const isRound = now - this.measuredAt >= MEASUREMENTS_EVERY_MS;
    const first = this.nextMeasured < humans.length ? this.nextMeasured : 0;
    if (isRound) {
      this.measuredAt = now;
      this.nextMeasured = first + SEATS_PER_ROUND;
    }
    let isNews = false;
    const due = humans.filter((seat, index) => {
      const { silentMs, hold, waitedFor, progress, votes, muted } = this.standingOf(seat, now);
      // Nearly every seat has nothing to tell, ten times a second.
      const isPlain = silentMs === undefined && !waitedFor && progress === undefined && votes.length === 0 && !muted;
      const summary = isPlain ? "" : `${hold?.isStopped} ${waitedFor} ${progress} ${votes} ${muted}`;
      if (humans.length > CROWD && seat.seat >= this.firstUnheardSeat) this.announced.set(seat.seat, "");
      const hasChanged = this.announced.get(seat.seat) !== summary;
      if (hasChanged) this.announced.set(seat.seat, summary);
      isNews ||= hasChanged;
      return hasChanged || (isRound && index >= first && index < first + SEATS_PER_ROUND);
    });
    this.firstUnheardSeat = Math.max(this.firstUnheardSeat, this.deps.timeline.session.roster.nextSeat);
    if (due.length === 0) return;
    const { events, members, presence } = this.deps;
    const entries = due.map((seat) => this.entryOf(seat, now));
    for (const entry of entries) presence.update(entry, now);
    events.changed();
    const listeners = members.all.filter(({ link }) => isNews || link.backlog(Stream.messages) < CONGESTED_BYTES);
    members.tell({ kind: "presence", entries }, listeners);
  }

  private standingOf(seat: Seat, now: number): Standing {
    const { holds, members, self, settings, timeline, votes } = this.deps;
    const { lists } = settings;
    const member = members.get(seat.fingerprint);
    const isOwn = seat.fingerprint === self.fingerprint;
    const waitedFor = this.waitedFor.has(seat.fingerprint);
    const isLoading = timeline.session.controls.phase === "loading";
    const ownProgress = isLoading && (isOwn || (member?.hasWorld && !waitedFor)) ? 100 : undefined;
    return {
      silentMs: holds.silenceOf(seat, now),
      hold: holds.holdOf(seat, now),
      waitedFor,
      progress: ownProgress ?? (isLoading || member?.hasWorld === false ? (member?.progress ?? 0) : undefined),
      votes: votes.against(seat),
      // The master's own lines always pass.
      muted: !isOwn && lists.muted.size > 0 && lists.isMuted({ ...member?.identity, ...identityOf(seat) }),
    };
  }

  private entryOf(seat: Seat, now: number): PresenceEntry {
    const { commands, cost, members, self } = this.deps;
    const member = members.get(seat.fingerprint);
    const isOwn = seat.fingerprint === self.fingerprint;
    return {
      seat: seat.seat,
      ...this.standingOf(seat, now),
      roundTripMs: toMeasure(member?.link.rttMs ?? 0),
      lossPercent: Math.round(100 * (member?.link.loss ?? 0)),
      delayMs: isOwn ? toMeasure(commands.delayMs) : (member?.vitals.delayMs ?? 0),
      simulationTenthsMs: isOwn ? toMeasure(10 * cost.tickMs) : (member?.vitals.simulationTenthsMs ?? 0),
    };
  }
}
