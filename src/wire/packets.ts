// The packets of a match, each a run of sections:
//
//   player -> master   report, report + commands, or caught-up
//   master -> player   turns, or hand-over
//   either way         keep-alive, or sign-off
//
// They travel unreliably, or on the link's turn stream when they are long or must arrive.

import { ByteReader, ByteWriter, varintLength } from "../base/bytes.ts";
import { MalformedError } from "../base/errors.ts";
import type { RuleId } from "../base/rules.ts";
import { BAD_KEEP_ALIVE, MALFORMED, MALFORMED_COMMAND, NOT_ONE_REPORT, OVER_BUDGET } from "../base/violations.ts";
import { MAX_COMMAND_BYTES, MAX_SEAT, WINDOW_COMMANDS } from "./limits.ts";

const Section = { report: 1, commands: 2, turns: 3, keepAlive: 4, caughtUp: 5, signOff: 6, handOver: 7 } as const;

/** Half of what a snapshot can hold, which leaves any seat room to count on. */
const MAX_SEQUENCE = 2 ** 39;
/** The most turns in one packet. Empty turns take no bytes, so the count needs a bound of its own. */
export const MAX_TURNS_PER_PACKET = 2400;
/** Room to leave for everything in a packet but its commands or turns. */
export const PACKET_HEADER_BYTES = 40;

export interface TickReport {
  /** `null` for a spectator. */
  readonly seat: number | null;
  /** The turn that the sender now schedules for; it has sent everything for earlier ones. */
  readonly tick: number;
  /** `tick - lookAhead` is the last turn that the sender ran. */
  readonly lookAhead: number;
  readonly checksum: number;
  /** Turns after that one which it holds without a gap. */
  readonly buffered: number;
  /** How many turns beyond those it knows to be sealed. */
  readonly missing: number;
}

export interface ScheduledCommand {
  /** How many turns before the report's tick it is due. */
  readonly age: number;
  readonly bytes: Uint8Array;
}

export interface CommandsPacket {
  readonly kind: "commands";
  readonly report: TickReport;
  readonly firstSequence: number;
  readonly commands: readonly ScheduledCommand[];
}

export interface TurnsPacket {
  readonly kind: "turns";
  readonly epoch: number;
  /** The master's last sealed turn, and the low 16 bits of its clock when that was due. */
  readonly newest: number;
  readonly clock: number;
  readonly first: number;
  readonly turns: readonly Uint8Array[];
}

export interface KeepAlivePacket {
  readonly kind: "keepAlive";
  readonly scenario: number;
}

/** A packet, not a message, so that it stays ahead of the first commands on their stream. */
export interface CaughtUpPacket {
  readonly kind: "caughtUp";
  readonly turn: number;
  readonly checksum: number;
  /** Where the sender's commands go on. Those before it have run or were given up. */
  readonly nextSequence: number;
}

/** A packet, not a message, so that it can follow the last commands or turns on their stream. */
export interface SignOffPacket {
  readonly kind: "signOff";
  /** From a master: the seat that takes over. */
  readonly successor: number | null;
}

/** A master that stays in the match gives up the lead. It follows the last turns on their stream. */
export interface HandOverPacket {
  readonly kind: "handOver";
  readonly successor: number;
}

export type Packet = CommandsPacket | TurnsPacket | KeepAlivePacket | CaughtUpPacket | SignOffPacket | HandOverPacket;

export function encodePacket(packet: Packet): Uint8Array {
  const out = new ByteWriter();
  if (packet.kind === "keepAlive") out.u8(Section.keepAlive).u32(packet.scenario);
  else if (packet.kind === "caughtUp") {
    out.u8(Section.caughtUp).varint(packet.turn).u32(packet.checksum).varint(packet.nextSequence);
  } else if (packet.kind === "signOff") writeSeat(out.u8(Section.signOff), packet.successor);
  else if (packet.kind === "handOver") out.u8(Section.handOver).varint(packet.successor);
  else if (packet.kind === "turns") writeTurns(out, packet);
  else writeCommands(out, packet);
  return out.finish();
}

/** Decodes the whole packet, or names the rule that it breaks. */
export function decodePacket(bytes: Uint8Array): Packet | RuleId {
  const input = new ByteReader(bytes);
  try {
    const packet = readFirstSection(input);
    if (typeof packet === "string" || input.remaining === 0) return packet;
    const next = input.u8();
    if (packet.kind === "keepAlive" || next === Section.keepAlive) return BAD_KEEP_ALIVE;
    if (next === Section.report) return NOT_ONE_REPORT;
    if (packet.kind !== "commands" || next !== Section.commands) return MALFORMED;
    return readCommands(input, packet.report);
  } catch (error) {
    if (error instanceof MalformedError) return MALFORMED;
    throw error;
  }
}

/** An upper bound on what a command or a turn adds to a packet. */
export function costInPacket(bytes: Uint8Array): number {
  return bytes.length === 0 ? 0 : bytes.length + varintLength(bytes.length) + 2;
}

function readFirstSection(input: ByteReader): Packet | RuleId {
  switch (input.u8()) {
    case Section.report:
      return { kind: "commands", report: readReport(input), firstSequence: 0, commands: [] };
    case Section.commands:
      return NOT_ONE_REPORT;
    case Section.turns:
      return readTurns(input);
    case Section.keepAlive:
      return { kind: "keepAlive", scenario: input.u32() };
    case Section.caughtUp:
      return {
        kind: "caughtUp",
        turn: input.varint(),
        checksum: input.u32(),
        nextSequence: input.varint(MAX_SEQUENCE),
      };
    case Section.signOff:
      return { kind: "signOff", successor: readSeat(input) };
    case Section.handOver:
      return { kind: "handOver", successor: input.varint(MAX_SEAT) };
    default:
      return MALFORMED;
  }
}

function writeSeat(out: ByteWriter, seat: number | null): ByteWriter {
  return out.varint(seat === null ? 0 : seat + 1);
}

function readSeat(input: ByteReader): number | null {
  const value = input.varint(MAX_SEAT + 1);
  return value === 0 ? null : value - 1;
}

function writeCommands(out: ByteWriter, { report, firstSequence, commands }: CommandsPacket): void {
  writeSeat(out.u8(Section.report), report.seat).varint(report.tick).u8(report.lookAhead).u32(report.checksum);
  out.varint(report.buffered * 2 + Number(report.missing > 0));
  if (report.missing > 0) out.varint(report.missing - 1);
  if (commands.length === 0) return;
  out.u8(Section.commands).varint(firstSequence).varint(commands.length);
  for (const { age, bytes } of commands) out.u8(age).block(bytes);
}

function readReport(input: ByteReader): TickReport {
  const seat = readSeat(input);
  const tick = input.varint();
  const lookAhead = input.u8();
  const checksum = input.u32();
  const receipt = input.varint(2 ** 30);
  const missing = receipt & 1 ? input.varint() + 1 : 0;
  return { seat, tick, lookAhead, checksum, buffered: receipt >>> 1, missing };
}

function readCommands(input: ByteReader, report: TickReport): CommandsPacket | RuleId {
  try {
    const firstSequence = input.varint();
    const count = input.varint();
    if (count > WINDOW_COMMANDS) return OVER_BUDGET;
    const commands: ScheduledCommand[] = [];
    while (commands.length < count) commands.push({ age: input.u8(), bytes: input.block() });
    if (commands.some(({ bytes }) => bytes.length > MAX_COMMAND_BYTES)) return OVER_BUDGET;
    if (input.remaining === 0) return { kind: "commands", report, firstSequence, commands };
    const next = input.u8();
    if (next === Section.keepAlive) return BAD_KEEP_ALIVE;
    return next === Section.report ? NOT_ONE_REPORT : MALFORMED_COMMAND;
  } catch (error) {
    if (error instanceof MalformedError) return MALFORMED_COMMAND;
    throw error;
  }
}

function writeTurns(out: ByteWriter, { epoch, newest, clock, first, turns }: TurnsPacket): void {
  out.u8(Section.turns).varint(epoch).varint(newest).u16(clock);
  const filled = turns.reduce((count, turn) => count + Number(turn.length > 0), 0);
  out.varint(newest + 1 - first).varint(turns.length * 2 + Number(filled > 0));
  if (filled > 0) out.varint(filled);
  let next = 0;
  turns.forEach((turn, index) => {
    if (turn.length === 0) return;
    out.varint(index - next).block(turn);
    next = index + 1;
  });
}

function readTurns(input: ByteReader): TurnsPacket {
  const epoch = input.varint();
  const newest = input.varint();
  const clock = input.u16();
  const span = input.varint(newest);
  const countAndFlag = input.varint(Math.min(span, MAX_TURNS_PER_PACKET) * 2 + 1);
  const turns = new Array<Uint8Array>(countAndFlag >>> 1).fill(input.bytes(0));
  let next = 0;
  for (let filled = countAndFlag & 1 ? input.varint() : 0; filled > 0; filled--) {
    next += input.varint(turns.length - next - 1);
    turns[next++] = input.block();
  }
  return { kind: "turns", epoch, newest, clock, first: newest + 1 - span, turns };
}
