import { type Link, Stream } from "../../link/link.ts";
import { toMeasure, type Vitals } from "../../wire/messages.ts";
import { type CommandsPacket, costInPacket, encodePacket, PACKET_HEADER_BYTES } from "../../wire/packets.ts";
import type { Machine } from "../machine.ts";
import type { OwnCommand } from "../outbox.ts";
import type { TurnInbox } from "./turn-inbox.ts";

/** Commands given in one burst share a packet, and a machine that catches up does not report every turn. */
const LEAST_GAP_MS = 4;
/** Reports repeat on wall time, so that a standstill cannot deadlock. */
const MOST_GAP_MS = 500;
const LOSSY = 0.002;
/** On a lossy link a new command is repeated this soon, so that its loss does not cost the wait for the next report. */
const ECHO_MS = 8;
const VITALS_LEAST_GAP_MS = 500;
const VITALS_MOST_GAP_MS = 10_000;
/** A smaller change than this and a tenth of the value is noise. */
const VITALS_NOISE: Vitals = { delayMs: 5, bufferMs: 5, simulationTenthsMs: 20 };

/** All that a follower sends as it plays: tick reports, its commands until it sees them sealed, and its vitals. */
export class Reporter {
  /** When the next report must leave. */
  dueAt = Number.NEGATIVE_INFINITY;
  /** Commands are held back until the master has been told where their numbers go on. */
  carriesCommands = false;
  private sentAt = Number.NEGATIVE_INFINITY;
  private reportedTick = 0;
  private reportedTurn = -1;
  private sentThrough = 0;
  private vitals: Vitals | undefined;
  private vitalsSentAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly machine: Machine,
    private readonly link: Link,
    private readonly inbox: TurnInbox,
  ) {}

  /** Fixes the turn of new commands now, even if they wait for their batch. True if there were any. */
  release(): boolean {
    return this.carriesCommands && this.machine.outbox.release(this.scheduledTick()).length > 0;
  }

  reportSoon(): void {
    this.dueAt = Math.min(this.dueAt, this.sentAt + LEAST_GAP_MS);
  }

  reportIfDue(now: number): void {
    if (now < this.dueAt) return;
    const { machine, link } = this;
    const world = machine.world!;
    this.release();
    const commands = this.unstreamed();
    const fits = commands.reduce((sum, { bytes }) => sum + costInPacket(bytes), PACKET_HEADER_BYTES) <= link.packetRoom;
    if (!fits) this.streamCommands();
    link.sendPacket(encodePacket(this.packetOf(fits ? commands : [])));

    // In a strict match a lost report holds up everyone, so on a lossy link each is sent twice.
    const isStrict = machine.charter!.pacing === "strict";
    const isLossy = link.loss > LOSSY;
    const repeats = isStrict && isLossy && world.turn > this.reportedTurn;
    // When nothing waits for the report, a turn that is a little late is not worth an extra one.
    const graceTicks = isStrict || commands.length > 0 ? 0.4 : 1.4;
    const gapMs = world.intervalMs * (repeats ? 0.5 : world.period + graceTicks);
    const newest = commands.at(-1)?.sequence ?? this.sentThrough;
    const echoes = isLossy && fits && world.period === 1 && newest > this.sentThrough;
    this.sentThrough = newest;
    this.reportedTurn = world.turn;
    this.sentAt = now;
    this.dueAt = now + Math.min(gapMs, echoes ? ECHO_MS : MOST_GAP_MS);
  }

  /** Sends the released commands reliably. */
  streamCommands(): void {
    const commands = this.unstreamed();
    if (commands.length === 0) return;
    this.link.sendMessage(Stream.turns, encodePacket(this.packetOf(commands)));
    for (const command of commands) command.isStreamed = true;
  }

  sendVitals(bufferMs: number, now: number): void {
    const sinceMs = now - this.vitalsSentAt;
    if (sinceMs < VITALS_LEAST_GAP_MS) return;
    const { delayMs, tickMs } = this.machine.runner;
    const vitals = {
      delayMs: toMeasure(delayMs),
      bufferMs: toMeasure(bufferMs),
      simulationTenthsMs: toMeasure(tickMs * 10),
    };
    const hasMoved = (key: keyof Vitals) =>
      Math.abs(vitals[key] - this.vitals![key]) > VITALS_NOISE[key] + vitals[key] / 10;
    if (sinceMs < VITALS_MOST_GAP_MS && !(Object.keys(vitals) as (keyof Vitals)[]).some(hasMoved)) return;
    this.vitals = vitals;
    this.vitalsSentAt = now;
    this.machine.send(this.link, { kind: "vitals", ...vitals });
  }

  /** Never decreases, also when the look-ahead does. */
  private scheduledTick(): number {
    const { charter, world } = this.machine;
    const lookAhead = charter!.pacing === "strict" ? world!.controls.timing.lookAhead : 1;
    this.reportedTick = Math.max(this.reportedTick, world!.turn + lookAhead);
    return this.reportedTick;
  }

  private unstreamed(): OwnCommand[] {
    const { fingerprint, outbox, world } = this.machine;
    const { unsealed, releasedCount } = outbox;
    // The master takes no commands without a seat's number, which one who comes from another timeline may lack yet.
    if (!this.carriesCommands || releasedCount === 0 || !world!.roster.of(fingerprint)) return [];
    return unsealed.slice(0, releasedCount).filter(({ isStreamed }) => !isStreamed);
  }

  private packetOf(commands: readonly OwnCommand[]): CommandsPacket {
    const { machine } = this;
    const { turn, checksum, roster } = machine.world!;
    const { log } = machine.runner;
    const tick = this.scheduledTick();
    const seat = machine.occupant.spectate ? null : (roster.of(machine.fingerprint)?.seat ?? null);
    const missing = this.inbox.newest > log.last;
    return {
      kind: "commands",
      report: { seat, tick, lookAhead: tick - turn, checksum, buffered: log.last - turn, missing },
      firstSequence: commands[0]?.sequence ?? 0,
      commands: commands.map(({ due, bytes }) => ({ age: Math.min(0xff, tick - due), bytes })),
    };
  }
}
