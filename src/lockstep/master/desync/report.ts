// Turns the evidence of an inquiry into the report that every peer gets. It holds no address and no key.
// It works on copies, and leaves the replica alone.

import { Compressor, decompress } from "../../../state/compress.ts";
import { diffInSteps, diffStates } from "../../../state/diff.ts";
import { encodeState, MAX_SNAPSHOT_BYTES } from "../../../state/snapshot.ts";
import { decodeTurn } from "../../../wire/commands.ts";
import { MAX_REPORT_LINE_LENGTH, type Message } from "../../../wire/messages.ts";
import type { GameContext } from "../../replica/game-engine.ts";
import { firstDifferingTrace } from "../../replica/traces.ts";
import { World } from "../../replica/world.ts";
import type { Needs } from "../../shared/context.ts";
import { readLog, unlessUnreadable } from "../../shared/evidence.ts";
import type { TurnLogView } from "../../shared/turn-log.ts";
import { seatsOf, type Verdict } from "./verdict.ts";

const MOST_DIFFERENCES = 100;
const MOST_COMMANDS = 20;
const COMMANDS_FROM_TURNS_BEFORE = 100;
/** Larger snapshots are compared, but not passed on to every peer. */
const MAX_SHARED_SNAPSHOT_BYTES = 16 * 1024 * 1024;

type Report = Message<"report">;

export type ReportDeps = Needs<"capture" | "codec" | "content" | "rules" | "self">;

export interface Findings {
  readonly verdict: Verdict;
  readonly tick: number;
  readonly comparedAtTick: number;
  readonly commands: Report["commands"];
  /** By fingerprint. */
  readonly evidence: ReadonlyMap<string, Message<"evidence">>;
}

/** Yields between steps, each about as long as taking a snapshot, so that the master can seal turns meanwhile. */
export function* compileReport(deps: ReportDeps, findings: Findings): Generator<void, Report> {
  const worlds: (World | undefined)[] = [];
  try {
    return yield* compile(deps, findings, worlds);
  } finally {
    for (const world of worlds) world?.free();
  }
}

function* compile(deps: ReportDeps, findings: Findings, worlds: (World | undefined)[]): Generator<void, Report> {
  const { verdict, tick, comparedAtTick, commands, evidence } = findings;
  const ownWorld = deps.capture.latest?.snapshot;
  const logs: (string | undefined)[] = [];
  const sides: Report["sides"] = [];
  for (const side of verdict.sides) {
    const given = side.flatMap(({ fingerprint }) => evidence.get(fingerprint) ?? []);
    const isOwn = side.some(({ fingerprint }) => fingerprint === deps.self.fingerprint);
    const bytes = isOwn ? ownWorld : unpackWorld(deps, given.find(({ world }) => world)?.world);
    yield;
    const world = readWorld(deps, bytes);
    worlds.push(world);
    yield;
    const state = world?.simulation && (yield* packState(deps, world.simulation.state));
    logs.push(readLog(given[0]?.log));
    sides.push({ seats: seatsOf(side), state });
  }
  const differences = yield* differencesOf(deps, leading(worlds));

  return {
    kind: "report",
    tick,
    comparedAtTick,
    undecided: verdict.undecided,
    sides,
    machines: verdict.sides.flatMap((members, side) =>
      members.map(({ fingerprint, seat, name, digest: { engine, library, tamperedAtTick } }) => {
        const log = evidence.get(fingerprint)?.log;
        return { seat, name, side, engine, library, tamperedAtTick, log: readLog(log) === undefined ? undefined : log };
      }),
    ),
    differences,
    trace: firstDifferingTrace(leading(logs), tick),
    commands,
  };
}

/** The players' last commands up to a turn. */
export function commandsBefore(log: TurnLogView, turn: number): Report["commands"] {
  const commands: Report["commands"] = [];
  for (let at = Math.max(log.base + 1, turn - COMMANDS_FROM_TURNS_BEFORE); at <= turn; at++) {
    for (const { author, bytes } of decodeTurn(log.at(at))) {
      if (author !== null) commands.push({ tick: log.tickAt(at)!, seat: author, bytes });
    }
  }
  return commands.slice(-MOST_COMMANDS);
}

/** Another side's world is much like the master's own, so it gets no more room than that, packed or unpacked. */
export function evidenceLimit({ capture }: ReportDeps): number {
  return Math.min(MAX_SNAPSHOT_BYTES, 8 * 1024 * 1024 + 4 * (capture.latest?.snapshot.length ?? 0));
}

export function unpackWorld(deps: ReportDeps, compressed: Uint8Array | undefined): Uint8Array | undefined {
  return unlessUnreadable(() => compressed && decompress(compressed, evidenceLimit(deps)));
}

export function readWorld(deps: ReportDeps, bytes: Uint8Array | undefined): World | undefined {
  const context: GameContext = { rules: deps.rules, codec: deps.codec, content: deps.content.packed.files };
  return unlessUnreadable(() => bytes && World.decode(bytes, context));
}

function* packState({ rules }: ReportDeps, state: unknown): Generator<void, Uint8Array | undefined> {
  const compressor = new Compressor(encodeState(state, rules.classes));
  for (;;) {
    yield;
    const packed = compressor.step();
    if (packed) return packed.length <= MAX_SHARED_SNAPSHOT_BYTES ? packed : undefined;
  }
}

function* differencesOf({ rules }: ReportDeps, worlds: readonly World[]): Generator<void, Report["differences"]> {
  if (worlds.length < 2) return [];
  const games = worlds.map(({ simulation }) => simulation?.data());
  const inState = yield* diffInSteps(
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
