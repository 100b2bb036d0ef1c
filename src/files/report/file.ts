// A report as a file. Its values are already text, so that it can be explained without the game.

import { t, type ValuesOf } from "../../game/fields.ts";
import { bulk, counter, playerName, seatNumber } from "../../wire/common-fields.ts";
import { decodeValues, encodeValues } from "../../wire/fields.ts";
import { MAX_PLAYERS, MAX_SPECTATORS } from "../../wire/limits.ts";
import { MAX_REPORT_LINE_LENGTH } from "../../wire/messages.ts";
import { decodeWholeFile, reading } from "../container.ts";
import { encodeWholeFile } from "../container-format.ts";

const MAX_MACHINES = MAX_PLAYERS + MAX_SPECTATORS;
/** It sets a field's width in the file, so it cannot follow the limits. Machines on further sides are only in `sides`. */
const MAX_SIDE = 2000;
const RECORD_COUNT = 2;
const line = t.string(MAX_REPORT_LINE_LENGTH);

const FACTS_SHAPE = {
  game: line,
  version: line,
  tick: counter,
  comparedAtTick: counter,
  undecided: t.bool(),
  sides: t.list(t.list(seatNumber, MAX_PLAYERS), MAX_MACHINES),
  machines: t.list(
    t.object({
      seat: t.optional(seatNumber),
      name: playerName,
      side: t.int(0, MAX_SIDE),
      engine: line,
      library: line,
      tamperedAtTick: t.optional(counter),
    }),
    MAX_MACHINES,
  ),
  differences: t.list(t.object({ path: line, values: t.list(line, MAX_MACHINES) }), 100),
  trace: t.optional(t.object({ tick: counter, lines: t.list(t.optional(line), MAX_MACHINES) })),
  commands: t.list(t.object({ tick: counter, seat: seatNumber, text: line }), 20),
};
/** For each side, its state as a compressed snapshot. */
const SNAPSHOTS_SHAPE = { snapshots: t.list(t.optional(bulk), MAX_MACHINES) };

export type Facts = ValuesOf<typeof FACTS_SHAPE>;
export type Snapshots = (Uint8Array | undefined)[];

export function reportFileName(tick: number | string): string {
  return `desync${tick}.report`;
}

/** The tick in the name of a report or a log. */
export function tickInFileName(name: string): string | undefined {
  return /^desync(\d+)(\.report|_\w+\.txt)$/.exec(name)?.[1];
}

export function encodeReportFile(facts: Facts, snapshots: Snapshots): Uint8Array {
  const machines = facts.machines.filter(({ side }) => side <= MAX_SIDE);
  const records = [encodeValues(FACTS_SHAPE, { ...facts, machines }), encodeValues(SNAPSHOTS_SHAPE, { snapshots })];
  return encodeWholeFile("desync report", records);
}

export function decodeReportFile(bytes: Uint8Array): { facts: Facts; snapshots: Snapshots } {
  const [facts, snapshots] = decodeWholeFile("desync report", bytes, RECORD_COUNT);
  return reading("desync report", () => ({
    facts: decodeValues(FACTS_SHAPE, facts!),
    ...decodeValues(SNAPSHOTS_SHAPE, snapshots!),
  }));
}
