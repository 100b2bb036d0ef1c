import { type Link, Stream } from "../../link/link.ts";
import { CROWD } from "../../wire/limits.ts";
import { toMeasure, type Vitals } from "../../wire/messages.ts";
import { type CommandsPacket, costInPacket, encodePacket, PACKET_HEADER_BYTES } from "../../wire/packets.ts";
import type { Needs } from "../shared/context.ts";
import type { OwnCommand } from "../shared/outbox.ts";
import { REPEAT_AFTER_MS, repeatsOn } from "../shared/repeats.ts";
import { send } from "../shared/send.ts";
import type { JitterBuffer } from "./jitter-buffer.ts";
import type { TurnInbox } from "./turn-inbox.ts";

/** Commands given in one burst share a packet, and a peer that catches up does not report every turn. */
const LEAST_GAP_MS = 4;
/** Reports repeat on wall time, so that a standstill cannot deadlock. */
const MOST_GAP_MS = 500;
const LOSSY = 0.002;
/** When nothing waits for a report. Checksums are chained, so the next one shows a desync on any turn before it. */
export const idleGapMs = (players: number): number => (players > CROWD ? 350 : 150);
const VITALS_LEAST_GAP_MS = 500;
const VITALS_MOST_GAP_MS = 10_000;
/** A smaller change than this and a tenth of the value is noise. */
const VITALS_NOISE: Vitals = { delayMs: 5, bufferMs: 5, simulationTenthsMs: 20 };

export type ReporterDeps = Needs<"commands" | "cost" | "self" | "settings" | "timeline">;

/** All that a follower sends as it plays: tick reports, its commands until it sees them sealed, and its vitals. */
export class Reporter {
  /** When the next report must leave. */
  dueAt = Number.NEGATIVE_INFINITY;
  private carriesCommands = false;
  private sentAt = Number.NEGATIVE_INFINITY;
  private reportedTick = 0;
  private reportedTurn = -1;
  private sentThrough = 0;
  private repeatsLeft = 0;
  private vitals: Vitals | undefined;
  private vitalsSentAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly deps: ReporterDeps,
    private readonly link: Link,
    private readonly inbox: TurnInbox,
    private readonly jitter: Readonly<JitterBuffer>,
  ) {}

  /** The master has been told where the numbers of this peer's commands go on. */
  carryCommands(): void {
    this.carriesCommands = true;
    this.reportSoon();
  }

  /** Fixes the turn of new commands now, even if they wait for their batch. True if there were any. */
  release(): boolean {
    return this.carriesCommands && this.deps.commands.outbox.release(this.scheduledTick()).length > 0;
  }

  reportSoon(): void {
    this.dueAt = Math.min(this.dueAt, this.sentAt + LEAST_GAP_MS);
  }

  /** The last turn of a batch has run. */
  turnRan(now: number): void {
    const { intervalMs, period } = this.deps.timeline.session;
    if (now - this.sentAt >= this.usualGapMs - (period * intervalMs) / 2) this.reportSoon();
  }

  reportIfDue(now: number): void {
    if (now < this.dueAt) return;
    const { link } = this;
    const { session, ran } = this.deps.timeline;
    this.release();
    const commands = this.unstreamed();
    const fits = commands.reduce((sum, { bytes }) => sum + costInPacket(bytes), PACKET_HEADER_BYTES) <= link.packetRoom;
    if (!fits) this.streamCommands();
    if (this.carriesCommands) this.sendVitals(now);
    link.sendPacket(encodePacket(this.packetOf(fits ? commands : [])));

    // In a strict match a lost report holds up everyone, so on a lossy link each is sent twice.
    const isStrict = this.deps.settings.config.pacing === "strict";
    const isDoubled = isStrict && link.loss > LOSSY && ran.turn > this.reportedTurn;
    // When nothing waits for the report, a turn that is a little late is not worth an extra one.
    const graceTicks = isStrict || commands.length > 0 ? 0.4 : 1.4;
    const turnsMs = Math.max(session.period * session.intervalMs, this.usualGapMs);
    const gapMs = isDoubled ? session.intervalMs / 2 : turnsMs + graceTicks * session.intervalMs;
    const newest = commands.at(-1)?.sequence ?? this.sentThrough;
    if (newest > this.sentThrough) this.repeatsLeft = fits && session.period === 1 ? repeatsOn(link) : 0;
    this.sentThrough = newest;
    this.reportedTurn = ran.turn;
    this.sentAt = now;
    this.dueAt = now + Math.min(gapMs, this.repeatsLeft-- > 0 ? REPEAT_AFTER_MS : MOST_GAP_MS);
  }

  /** Sends the released commands reliably. */
  streamCommands(): void {
    const commands = this.unstreamed();
    if (commands.length === 0) return;
    this.link.sendMessage(Stream.turns, encodePacket(this.packetOf(commands)));
    this.deps.commands.outbox.markStreamed(commands);
  }

  /** Just before a report, so that they share its datagram. */
  private sendVitals(now: number): void {
    const sinceMs = now - this.vitalsSentAt;
    if (sinceMs < VITALS_LEAST_GAP_MS) return;
    const { commands, cost } = this.deps;
    const vitals = {
      delayMs: toMeasure(commands.delayMs),
      bufferMs: toMeasure(this.jitter.bufferMs),
      simulationTenthsMs: toMeasure(cost.tickMs * 10),
    };
    const hasMoved = (key: keyof Vitals) =>
      Math.abs(vitals[key] - this.vitals![key]) > VITALS_NOISE[key] + vitals[key] / 10;
    if (sinceMs < VITALS_MOST_GAP_MS && !(Object.keys(vitals) as (keyof Vitals)[]).some(hasMoved)) return;
    this.vitals = vitals;
    this.vitalsSentAt = now;
    send(this.link, { kind: "vitals", ...vitals });
  }

  /** None if the match or a batch of commands waits for each report, and a tick while commands need repeating. */
  private get usualGapMs(): number {
    const { commands, settings, timeline } = this.deps;
    const { controls, intervalMs, period, roster } = timeline.session;
    if (settings.config.pacing === "strict" || controls.phase === "loading" || !this.carriesCommands) return 0;
    if (commands.outbox.unsealed.length === 0) return idleGapMs(roster.held.length);
    return period > 1 ? 0 : intervalMs;
  }

  /** Never decreases, also when the look-ahead does. */
  private scheduledTick(): number {
    const { settings, timeline } = this.deps;
    const lookAhead = settings.config.pacing === "strict" ? timeline.session.controls.timing.lookAhead : 1;
    this.reportedTick = Math.max(this.reportedTick, timeline.ran.turn + lookAhead);
    return this.reportedTick;
  }

  private unstreamed(): OwnCommand[] {
    const { commands, self, timeline } = this.deps;
    // The master takes no commands without a seat's number, which one who comes from another timeline may lack yet.
    return this.carriesCommands && timeline.session.roster.of(self.fingerprint) ? commands.outbox.unstreamed : [];
  }

  private packetOf(commands: readonly OwnCommand[]): CommandsPacket {
    const { self, timeline } = this.deps;
    const { log, ran, session } = timeline;
    const { turn, checksum } = ran;
    const tick = this.scheduledTick();
    const seat = self.isSpectator ? null : (session.roster.of(self.fingerprint)?.seat ?? null);
    const missing = Math.max(0, this.inbox.newest - log.last);
    return {
      kind: "commands",
      report: { seat, tick, lookAhead: tick - turn, checksum, buffered: log.last - turn, missing },
      firstSequence: commands[0]?.sequence ?? 0,
      commands: commands.map(({ due, bytes }) => ({ age: Math.min(0xff, tick - due), bytes })),
    };
  }
}
