import { readFileSync } from "node:fs";
import type { FindingKind } from "lockstride/testing";
import { expect } from "vitest";

export const GAMES = "test/check/games";

/** The line of a planted game that ends in this comment, as a pattern for a finding's source. */
export function lineOf(file: string, mark: string) {
  const lines = readFileSync(`${GAMES}/${file}.ts`, "utf8").split("\n");
  return expect.stringContaining(`${GAMES}/${file}.ts:${1 + lines.findIndex((line) => line.endsWith(`// ${mark}`))}:`);
}

function fault(kind: FindingKind, tick: number | undefined, path: string | RegExp, file: string, mark = `${path}`) {
  const where = typeof path === "string" ? path : expect.stringMatching(path);
  return { kind, tick: tick ?? expect.any(Number), path: where, source: lineOf(file, mark) };
}

/** All that each game must be found to have, in the order of the ticks. */
export const FAULTS = {
  outside: [
    ...["roll", "id", "byte", "secret"].map((path, i) => fault("random", 3 + i, path, "outside")),
    ...["now", "date", "timer"].map((path, i) => fault("clock", 7 + i, path, "outside")),
    ...["label", "order"].map((path, i) => fault("locale", 10 + i, path, "outside")),
    fault("locale", 12, "names[0]", "outside", "names"),
  ],
  engine: [
    fault("math", 3, "x", "engine"),
    fault("math", 4, "damage", "curves"),
    fault("math", 5, "gold", "curves"),
    ...["ranks", "wins", "near"].map((name, i) => fault("sort", 6 + i, `${name}[0]`, "engine", name)),
  ],
  counter: [fault("hidden-state", undefined, /^units\[\d+\]\.id$/, "counter", "units")],
  constants: [fault("changed-constants", 20, "constants.tank.armour", "constants", "armour")],
  meddling: [
    fault("changed-outside", 0, "flash", "draw"),
    fault("changed-outside", 0, "scores[1]", "meddling", "scores"),
  ],
  "weak-map": [{ kind: "hidden-state", tick: 70, path: "gun.shots" }],
  original: [fault("hidden-state", 1, "x", "original")],
  columns: [fault("hidden-state", 9, "health.max", "columns")],
  "tick-cache": [{ kind: "prediction", path: "sum", message: expect.stringContaining("After a rollback") }],
  getter: [{ kind: "invalid-state", tick: 15, path: "boss" }],
  sound: [],
};

/** These show only between separate copies of the modules. */
export const FAULTS_OF_COPIES = {
  cache: [fault("hidden-state", undefined, "cost", "cache")],
  table: [fault("math", 9, "y", "table"), fault("math", 10, "z", "table")],
};
