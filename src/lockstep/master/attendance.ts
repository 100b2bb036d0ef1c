import type { RuleId } from "../../base/rules.ts";
import { Stream } from "../../link/link.ts";
import { encodeMessage, type PresenceEntry, toMeasure } from "../../wire/messages.ts";
import { extensionOf, isHoldStopped, mayWaitLonger } from "../hold.ts";
import type { Machine } from "../machine.ts";
import { SILENCE_MS } from "../role.ts";
import { type Seat, visitorOf } from "../world/roster.ts";
import type { Master, Predecessor } from "./master.ts";
import type { Member } from "./member.ts";

/** By then its machine has given the link up, and will come back on a new one. */
const DETACH_AFTER_MS = 3000;
/** Measurements go round a few seats at a time, so that their cost for each player does not grow with the match. */
const MEASUREMENTS_EVERY_MS = 2000;
const SEATS_PER_ROUND = 16;
/** A member with this much unacknowledged is spared what is only informative. */
const CONGESTED_BYTES = 64 * 1024;

type Standing = Pick<PresenceEntry, "silentMs" | "hold" | "waitedFor" | "progress" | "votes" | "muted">;

/** Who is there: holds the seats of silent players for a time, and keeps every machine's `Presence` up to date. */
export class Attendance {
  /** By fingerprint, for held seats without a link. `isExpected` until they have had time to find a new master. */
  private readonly absences = new Map<string, { since: number; isExpected: boolean }>();
  /** By fingerprint: what pauses and the other players have added to the hold of a seat that is silent. */
  private readonly extraMs = new Map<string, number>();
  private reviewedAt: number;
  private readonly announced = new Map<number, string>();
  private measuredAt: number;
  private nextMeasured = 0;

  constructor(
    private readonly machine: Machine,
    private readonly master: Master,
    predecessor: Predecessor | undefined,
  ) {
    const now = machine.now();
    this.measuredAt = this.reviewedAt = now;
    for (const { seat, fingerprint } of machine.world?.roster.humans ?? []) {
      const { hold, ...known } = machine.presence.of(seat, now);
      const silentMs = fingerprint === predecessor?.fingerprint ? now - predecessor.heardAt : known.silentMs;
      if (hold) this.extraMs.set(fingerprint, Math.max(0, hold.leftMs + silentMs! - machine.charter!.seatHoldMs));
      this.absences.set(fingerprint, { since: now - (silentMs ?? 0), isExpected: silentMs === undefined });
    }
  }

  /** How long a seat has been silent; nothing if it is connected. */
  silenceOf({ fingerprint }: Seat, now: number): number | undefined {
    if (fingerprint === this.machine.fingerprint) return undefined;
    const member = this.master.members.get(fingerprint);
    const absence = this.absences.get(fingerprint);
    const silentMs = member ? this.machine.silenceOf(member.link, now) : now - (absence?.since ?? now);
    return (member || absence?.isExpected) && silentMs < SILENCE_MS ? undefined : Math.round(silentMs);
  }

  /** M4. A wish that comes too late, when the player is back or gone, is no fault. */
  waitLonger(asker: Seat | undefined, fingerprint: string): RuleId | undefined {
    const { machine } = this;
    if (!mayWaitLonger(machine, asker)) return "M4";
    const seat = machine.world!.roster.heldBy(fingerprint);
    const hold = seat && this.holdOf(seat, machine.now());
    if (!hold) return undefined;
    this.extendHold(fingerprint, extensionOf(hold.leftMs));
    this.announced.delete(seat.seat);
    return undefined;
  }

  attached(member: Member): void {
    this.absences.delete(member.fingerprint);
    const now = this.machine.now();
    const entries = this.machine.world!.roster.humans.map((seat) => this.entryOf(seat, now));
    this.machine.send(member.link, { kind: "presence", entries });
  }

  arrived(member: Member, isNew: boolean): void {
    if (member.hasArrived) return;
    member.hasArrived = true;
    this.machine.record?.({ kind: isNew ? "joined" : "returned", ...member.visitor, seat: member.seat?.seat });
    if (isNew && member.seat) this.master.chat.notify("joined", member.seat.name, member.seat.seat);
  }

  detached(member: Member): void {
    if (member.isSpectator && member.hasArrived) {
      this.machine.record?.({ kind: "left", ...member.visitor, seat: undefined, reason: "left" });
    }
    const now = this.machine.now();
    const since = now - this.machine.silenceOf(member.link, now);
    if (member.seat) this.absences.set(member.fingerprint, { since, isExpected: true });
  }

  /** Time in which the master was frozen is not held against anyone. */
  thawed(frozenMs: number): void {
    for (const absence of this.absences.values()) absence.since += frozenMs;
    this.reviewedAt = this.machine.now();
  }

  review(now: number): void {
    const { machine, master } = this;
    const { roster } = machine.world!;
    for (const member of master.members.values()) {
      if (member.link.isClosed || machine.silenceOf(member.link, now) >= DETACH_AFTER_MS) master.detach(member);
    }
    for (const fingerprint of this.absences.keys()) if (!roster.heldBy(fingerprint)) this.absences.delete(fingerprint);
    for (const fingerprint of this.extraMs.keys()) if (!roster.heldBy(fingerprint)) this.extraMs.delete(fingerprint);
    for (const seat of this.announced.keys()) if (!roster.heldAt(seat)) this.announced.delete(seat);

    const { humans } = roster;
    const isStopped = isHoldStopped(machine.world!);
    for (const seat of humans) {
      const { fingerprint } = seat;
      const isAccountedFor = master.members.has(fingerprint) || this.absences.has(fingerprint);
      if (!isAccountedFor) this.absences.set(fingerprint, { since: now, isExpected: false });
      if (machine.departures.has(fingerprint) && !master.members.has(fingerprint)) master.remove(fingerprint, "left");
      const silentMs = this.silenceOf(seat, now);
      if (silentMs === undefined) this.extraMs.delete(fingerprint);
      else if (isStopped) this.extendHold(fingerprint, Math.min(silentMs, now - this.reviewedAt));
      const isOverdue = !isStopped && this.holdOf(seat, now)?.leftMs === 0;
      if (isOverdue && !master.rivals.isInDoubt) master.remove(fingerprint, "timed out");
    }
    this.reviewedAt = now;
    this.announce(humans, now);
  }

  private holdOf(seat: Seat, now: number): PresenceEntry["hold"] {
    const { charter, world } = this.machine;
    const silentMs = this.silenceOf(seat, now);
    if (silentMs === undefined) return undefined;
    const leftMs = charter!.seatHoldMs + (this.extraMs.get(seat.fingerprint) ?? 0) - silentMs;
    return { leftMs: Math.max(0, Math.round(leftMs)), isStopped: isHoldStopped(world!) };
  }

  private extendHold(fingerprint: string, ms: number): void {
    this.extraMs.set(fingerprint, (this.extraMs.get(fingerprint) ?? 0) + ms);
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
      const hasChanged = this.announced.get(seat.seat) !== summary;
      if (hasChanged) this.announced.set(seat.seat, summary);
      isNews ||= hasChanged;
      return hasChanged || (isRound && index >= first && index < first + SEATS_PER_ROUND);
    });
    if (due.length === 0) return;
    const entries = due.map((seat) => this.entryOf(seat, now));
    for (const entry of entries) this.machine.presence.update(entry, now);
    this.machine.events.changed();
    const bytes = encodeMessage({ kind: "presence", entries });
    for (const { link } of this.master.members.values()) {
      if (isNews || link.backlog(Stream.messages) < CONGESTED_BYTES) link.sendMessage(Stream.messages, bytes);
    }
  }

  private standingOf(seat: Seat, now: number): Standing {
    const { machine, master } = this;
    const member = master.members.get(seat.fingerprint);
    const isOwn = seat.fingerprint === machine.fingerprint;
    const waitedFor = master.sealer.waitedFor.has(seat.fingerprint);
    const isLoading = machine.world!.controls.phase === "loading";
    const ownProgress = isLoading && (isOwn || (member?.hasWorld && !waitedFor)) ? 100 : undefined;
    return {
      silentMs: this.silenceOf(seat, now),
      hold: this.holdOf(seat, now),
      waitedFor,
      progress: ownProgress ?? (isLoading || member?.hasWorld === false ? (member?.progress ?? 0) : undefined),
      votes: master.votes.against(seat),
      // The master's own lines always pass.
      muted:
        !isOwn && machine.lists.muted.size > 0 && machine.lists.isMuted({ ...member?.visitor, ...visitorOf(seat) }),
    };
  }

  private entryOf(seat: Seat, now: number): PresenceEntry {
    const { fingerprint, runner } = this.machine;
    const member = this.master.members.get(seat.fingerprint);
    const isOwn = seat.fingerprint === fingerprint;
    return {
      seat: seat.seat,
      ...this.standingOf(seat, now),
      roundTripMs: toMeasure(member?.link.rttMs ?? 0),
      lossPercent: Math.round(100 * (member?.link.loss ?? 0)),
      delayMs: isOwn ? toMeasure(runner.delayMs) : (member?.vitals.delayMs ?? 0),
      simulationTenthsMs: isOwn ? toMeasure(10 * runner.tickMs) : (member?.vitals.simulationTenthsMs ?? 0),
    };
  }
}
