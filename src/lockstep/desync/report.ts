// Turns the evidence of an inquiry into the report that every machine gets. It holds no address and no key.

import { LockstrideError, MalformedError } from "../../base/errors.ts";
import { compress, decompress } from "../../state/compress.ts";
import { diffStates } from "../../state/diff.ts";
import { encodeState, MAX_SNAPSHOT_BYTES } from "../../state/snapshot.ts";
import { decodeTurn } from "../../wire/commands.ts";
import { MAX_REPORT_LINE_LENGTH, MAX_TRACE_LOG_BYTES, type Message } from "../../wire/messages.ts";
import type { Machine } from "../machine.ts";
import { decodeWorld } from "../world/snapshot.ts";
import type { World } from "../world/world.ts";
import { firstDifferingTrace } from "./traces.ts";
import { seatsOf, type Verdict } from "./verdict.ts";

const MOST_DIFFERENCES = 100;
const MOST_COMMANDS = 20;
const COMMANDS_FROM_TURNS_BEFORE = 100;
/** Larger snapshots are compared, but not passed on to every machine. */
const MAX_SHARED_SNAPSHOT_BYTES = 16 * 1024 * 1024;

type Report = Message<"report">;

export interface Findings {
  readonly verdict: Verdict;
  readonly tick: number;
  readonly comparedAtTick: number;
  readonly commands: Report["commands"];
  /** By fingerprint. */
  readonly evidence: ReadonlyMap<string, Message<"evidence">>;
}

export function compileReport(machine: Machine, findings: Findings): Report {
  const { verdict, tick, comparedAtTick, commands, evidence } = findings;
  const { classes } = machine.rules;
  const ofSide = (side: number, has: (given: Message<"evidence">) => unknown) =>
    verdict.sides[side]!.flatMap(({ fingerprint }) => evidence.get(fingerprint) ?? []).find(has);
  const worlds = verdict.sides.map((_, side) => readWorld(machine, ofSide(side, ({ world }) => world)?.world));
  const logs = verdict.sides.map((_, side) => readLog(ofSide(side, ({ log }) => log)?.log));

  return {
    kind: "report",
    tick,
    comparedAtTick,
    undecided: verdict.undecided,
    sides: verdict.sides.map((side, index) => {
      const simulation = worlds[index]?.simulation;
      const state = simulation && compress(encodeState(simulation.state, classes));
      return { seats: seatsOf(side), state: state && state.length <= MAX_SHARED_SNAPSHOT_BYTES ? state : undefined };
    }),
    machines: verdict.sides.flatMap((members, side) =>
      members.map(({ fingerprint, seat, name, testimony: { engine, library, tamperedAtTick } }) => {
        const log = evidence.get(fingerprint)?.log;
        return { seat, name, side, engine, library, tamperedAtTick, log: readLog(log) === undefined ? undefined : log };
      }),
    ),
    differences: differencesOf(machine, leading(worlds)),
    trace: firstDifferingTrace(leading(logs), tick),
    commands,
  };
}

/** The players' last commands up to a turn. */
export function commandsBefore({ runner: { log } }: Machine, turn: number): Report["commands"] {
  const commands: Report["commands"] = [];
  for (let at = Math.max(log.base + 1, turn - COMMANDS_FROM_TURNS_BEFORE); at <= turn; at++) {
    for (const { author, bytes } of decodeTurn(log.at(at))) {
      if (author !== null) commands.push({ tick: log.tickAt(at)!, seat: author, bytes });
    }
  }
  return commands.slice(-MOST_COMMANDS);
}

/** Another side's world is much like the master's own, so it gets no more room than that, packed or unpacked. */
export function evidenceLimit({ witness }: Machine): number {
  return Math.min(MAX_SNAPSHOT_BYTES, 8 * 1024 * 1024 + 4 * (witness.capturedWorld()?.length ?? 0));
}

/** Nothing if the evidence is unreadable, which must not stop the repair. */
export function readWorld(machine: Machine, compressed: Uint8Array | undefined): World | undefined {
  return unlessUnreadable(
    () => compressed && decodeWorld(decompress(compressed, evidenceLimit(machine)), machine.worldContext),
  );
}

export function readLog(compressed: Uint8Array | undefined): string | undefined {
  return unlessUnreadable(() => compressed && new TextDecoder().decode(decompress(compressed, MAX_TRACE_LOG_BYTES)));
}

export function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof MalformedError || error instanceof LockstrideError) return undefined;
    throw error;
  }
}

function differencesOf({ rules }: Machine, worlds: readonly World[]): Report["differences"] {
  if (worlds.length < 2) return [];
  const games = worlds.map(({ simulation }) => simulation?.data());
  const inState = diffStates(
    games.map((game) => game?.state),
    rules.classes,
    MOST_DIFFERENCES,
  );
  const beside = games.map((game) => ({
    ctx: { random: game?.random.join(" "), ended: game?.ended, result: game?.result },
  }));
  const shorten = (value: unknown) => (typeof value === "string" ? value.slice(0, MAX_REPORT_LINE_LENGTH) : value);
  return [...inState.slice(0, MOST_DIFFERENCES - 3), ...diffStates(beside, rules.classes, 3)].map(
    ({ path, values }) => ({
      path: path.slice(0, MAX_REPORT_LINE_LENGTH),
      values: encodeState(
        values.map((value) => (isHuge(value) ? "a huge bigint" : shorten(value))),
        rules.classes,
      ),
    }),
  );
}

function isHuge(value: unknown): boolean {
  return typeof value === "bigint" && BigInt.asIntN(1024, value) !== value;
}

/** Values are listed by side, so the sides after one without evidence have to be left out. */
function leading<T>(values: readonly (T | undefined)[]): T[] {
  const missing = values.indexOf(undefined);
  return (missing < 0 ? values : values.slice(0, missing)) as T[];
}
