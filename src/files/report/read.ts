// Turns the master's report of a desync into the public `DesyncReport`.

import { utf8ToBytes } from "@noble/hashes/utils.js";
import { MalformedError } from "../../base/errors.ts";
import { cleanText } from "../../base/text.ts";
import { isRecord } from "../../game/field-spec.ts";
import type { Needs } from "../../lockstep/shared/context.ts";
import { readLog, unlessUnreadable } from "../../lockstep/shared/evidence.ts";
import { ClassRegistry } from "../../state/classes.ts";
import { formatValue } from "../../state/format.ts";
import { decodeState } from "../../state/snapshot.ts";
import { MAX_REPORT_LINE_LENGTH, type Message } from "../../wire/messages.ts";
import { encodeReportFile, type Facts, reportFileName, type Snapshots } from "./file.ts";
import { causeOf, shorten, summarize, who } from "./summary.ts";

const MOST_LOGS = 8;
/** Of all snapshots in one report file. */
const MAX_SNAPSHOTS_BYTES = 32 * 2 ** 20;
const MOST_ITEMS_SHOWN = 8;
const NO_CLASSES = new ClassRegistry();

type Reader = Needs<"codec" | "rules">;

/** What every machine learns about a desync. It holds no address and no key. */
export interface DesyncReport {
  /** The first tick whose checksum differed. */
  readonly tick: number;
  /** The seats in the wrong; none if only a spectator was. */
  readonly seats: number[];
  /** No side had more seats than every other, so `seats` is a choice, not a finding. */
  readonly undecided: boolean;
  /** The states were compared at this tick, about a round trip after `tick`. */
  readonly comparedAtTick: number;
  /** The seats that agree with each other, the side taken to be right first. */
  readonly sides: number[][];
  /**
   * Up to 100 paths such as `units[2].hp`, with a value for each side in the order of `sides`: a primitive as it is,
   * `undefined` where it is missing, and a description for anything else.
   */
  readonly differences: { readonly path: string; readonly values: unknown[] }[];
  /** The first `ctx.trace` line that differs, for each side; `undefined` for a side that traced nothing there. */
  readonly trace: { readonly tick: number; readonly lines: (string | undefined)[] } | undefined;
  /** The players' last commands up to `tick`, oldest first. */
  readonly commands: { readonly tick: number; readonly seat: number; readonly name: string; readonly args: unknown }[];
  readonly machines: {
    /** `null` for a spectator or a dedicated server. */
    readonly seat: number | null;
    readonly name: string;
    /** Its place in `sides`. */
    readonly side: number;
    readonly engine: string;
    /** The versions of Lockstride and of the game. */
    readonly library: string;
    readonly version: string;
    /** The tick after which something other than the rules changed its state, if that was seen. */
    readonly tamperedAtTick: number | undefined;
  }[];
  /** A sentence, when the evidence names a cause. */
  readonly cause: string | undefined;
  /** All this as one screenful of text. */
  readonly summary: string;
  /** The logs, and the file for `lockstride desync` with each side's snapshot: for a page to offer as downloads. */
  readonly files: { readonly name: string; readonly bytes: Uint8Array }[];
}

/** Nothing if the message, which is another machine's word, is unreadable. */
export function readReport(message: Message<"report">, reader: Reader): DesyncReport | undefined {
  return unlessUnreadable(() => read(message, reader));
}

function read(message: Message<"report">, { rules, codec }: Reader): DesyncReport {
  const { tick, comparedAtTick, undecided } = message;
  const sides = message.sides.map(({ seats }) => seats);
  if (sides.length < 2 || message.machines.some(({ side }) => side >= sides.length)) {
    throw new MalformedError("the sides contradict each other");
  }
  const machines = message.machines.map(({ seat, name, side, engine, library, tamperedAtTick }) => {
    return {
      seat,
      name: cleanText(name),
      side,
      engine: cleanText(engine),
      library: cleanText(library),
      tamperedAtTick,
    };
  });
  const differences = message.differences.map(({ path, values }) => {
    return { path: cleanText(path), values: readValues(values, sides.length) };
  });
  const trace = message.trace && {
    tick: message.trace.tick,
    lines: message.trace.lines.map((line) => line && cleanText(line)),
  };
  const commands = message.commands.map(({ tick, seat, bytes }) => {
    const { kind } = codec.decode(bytes);
    const { name, args } = codec.describe(bytes);
    // These two name players by their keys.
    return { tick, seat, name, args: kind === "seat" || kind === "load" ? {} : args };
  });

  const facts: Facts = {
    ...{ game: rules.name, version: rules.version, tick, comparedAtTick, undecided, sides, machines, trace },
    differences: differences.map(({ path, values }) => ({ path, values: values.map((it) => toLine(formatValue(it))) })),
    commands: commands.map(({ tick, seat, name, args }) => ({ tick, seat, text: toLine(`${name} ${show(args)}`) })),
  };
  const report = { name: reportFileName(tick), bytes: encodeReportFile(facts, snapshotsOf(message)) };
  return {
    ...{
      tick,
      seats: sides
        .slice(1)
        .flat()
        .sort((a, b) => a - b),
      undecided,
      comparedAtTick,
      sides,
      trace,
      commands,
    },
    differences: differences.map(({ path, values }) => {
      return { path, values: values.map((value) => (typeof value === "string" ? cleanText(value) : value)) };
    }),
    machines: machines.map((it) => ({ ...it, seat: it.seat ?? null, version: rules.version })),
    cause: causeOf(facts),
    summary: summarize(facts),
    files: [...logFiles(message, facts), report],
  };
}

function readValues(bytes: Uint8Array, sideCount: number): unknown[] {
  const values = decodeState(bytes, NO_CLASSES);
  const isPrimitive = (value: unknown) => typeof value !== "object" || value === null;
  if (Array.isArray(values) && values.length <= sideCount && values.every(isPrimitive)) return [...values];
  throw new MalformedError("a difference holds no list of values");
}

function snapshotsOf({ sides }: Message<"report">): Snapshots {
  let roomBytes = MAX_SNAPSHOTS_BYTES;
  return sides.map(({ state }) => {
    if (!state || state.length > roomBytes) return undefined;
    roomBytes -= state.length;
    return state;
  });
}

function logFiles({ machines }: Message<"report">, facts: Facts): DesyncReport["files"] {
  const files = new Map<string, Uint8Array>();
  const givers = [...machines.entries()].filter(([, { log }]) => log).slice(0, MOST_LOGS);
  for (const [index, { log }] of givers) {
    const text = readLog(log);
    if (text === undefined) continue;
    const machine = facts.machines[index]!;
    const heading = `Desync at tick ${facts.tick}: the log of ${who(machine)}, on ${machine.engine}`;
    const name = `desync${facts.tick}_${machine.seat === undefined ? `unseated${index}` : `p${machine.seat}`}.txt`;
    files.set(name, utf8ToBytes([heading, ...text.split("\n").map(cleanText)].join("\n")));
  }
  return [...files].map(([name, bytes]) => ({ name, bytes }));
}

/** A command's arguments, which nest no deeper than the game's own fields. */
function show(value: unknown): string {
  if (Array.isArray(value)) {
    const more = value.length > MOST_ITEMS_SHOWN ? `, and ${value.length - MOST_ITEMS_SHOWN} more` : "";
    return `[${value.slice(0, MOST_ITEMS_SHOWN).map(show).join(", ")}${more}]`;
  }
  if (!isRecord(value)) return formatValue(value);
  const members = Object.entries(value).map(([key, member]) => `${key}: ${show(member)}`);
  return members.length > 0 ? `{ ${members.join(", ")} }` : "{}";
}

function toLine(text: string): string {
  return shorten(text, MAX_REPORT_LINE_LENGTH);
}
