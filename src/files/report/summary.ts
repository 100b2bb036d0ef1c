// A report in words, within one screen whatever the size of the match.

import { cleanText } from "../../base/text.ts";
import type { Facts } from "./file.ts";

const MAX_LINE_LENGTH = 160;
const MAX_PATH_LENGTH = 80;
const MOST_DIFFERENCES = 6;
const MOST_COMMANDS = 4;
const MOST_MACHINES = 4;
const MOST_LISTED = 4;

type Machine = Facts["machines"][number];

/** What the evidence points to, if anything. */
export function causeOf({ machines, tick }: Facts): string | undefined {
  const culprit = machines.find(({ tamperedAtTick }) => tamperedAtTick !== undefined && tamperedAtTick <= tick);
  if (culprit) {
    const when = `after tick ${culprit.tamperedAtTick}`;
    return cleanText(`The state was changed between ticks from outside the rules on ${who(culprit)}, ${when}.`);
  }
  for (const [key, what] of [
    ["library", "versions of Lockstride"],
    ["engine", "engines"],
  ] as const) {
    const right = new Set(machines.filter(({ side }) => side === 0).map((machine) => machine[key]));
    const wrong = new Set(machines.filter(({ side }) => side > 0).map((machine) => machine[key]));
    if (right.size === 0 || wrong.size === 0 || [...wrong].some((value) => right.has(value))) continue;
    const advice = key === "engine" ? "; look for Math functions, ** and locales" : "";
    return cleanText(`The sides run different ${what} (${some([...right])} against ${some([...wrong])})${advice}.`);
  }
  return undefined;
}

export function summarize(facts: Facts): string {
  const { game, version, tick, comparedAtTick, undecided, sides, machines, differences, trace, commands } = facts;
  const sideNames = sides.map((seats, index) => sideName(seats, machines, index));
  const verdict = undecided ? "No side has a majority; taken to be wrong" : "In the wrong";
  const cause = causeOf(facts);
  const lines = [
    `Desync at tick ${tick} in ${game} ${version}. ${verdict}: ${some(sideNames.slice(1), "; ")}.`,
    ...(cause ? [cause] : []),
    differences.length > 0
      ? `Differences at tick ${comparedAtTick}, ${some(sideNames, " against ")}:`
      : `No difference was found in the states at tick ${comparedAtTick}.`,
    ...section(differences, MOST_DIFFERENCES, ({ path, values }) => {
      return `${shorten(path, MAX_PATH_LENGTH) || "the state"}: ${some(values, " against ")}`;
    }),
    ...(trace ? [`First differing trace, at tick ${trace.tick}:`] : []),
    ...section(trace?.lines ?? [], 2, (line, side) => `${sideNames[side] ?? "another side"}: ${line ?? "(none)"}`),
    commands.length > 0 ? "Commands just before:" : "No commands just before.",
    ...commands.slice(-MOST_COMMANDS).map(({ tick, seat, text }) => `  tick ${tick}, seat ${seat}: ${text}`),
    "Machines:",
    ...section(eachSideFirst(machines), MOST_MACHINES, (it) => `${who(it)}: ${it.engine}, Lockstride ${it.library}`),
  ];
  return lines.map((line) => shorten(line, MAX_LINE_LENGTH)).join("\n");
}

export function who({ seat, name }: Machine): string {
  return seat === undefined ? `${name} (no seat)` : `seat ${seat} (${name})`;
}

/** Safe for a terminal. */
export function shorten(text: string, maxLength: number): string {
  const clean = cleanText(text);
  return clean.length > maxLength ? `${cleanText(clean.slice(0, maxLength - 3))}...` : clean;
}

function sideName(seats: readonly number[], machines: readonly Machine[], index: number): string {
  if (seats.length > 0) return `${seats.length > 1 ? "seats" : "seat"} ${some(seats)}`;
  const machine = machines.find(({ side }) => side === index);
  return machine ? who(machine) : "a side without seats";
}

function eachSideFirst(machines: readonly Machine[]): Machine[] {
  const firsts = machines.filter(({ side }, index) => side !== machines[index - 1]?.side);
  return [...new Set([...firsts, ...machines])];
}

function section<T>(items: readonly T[], most: number, show: (item: T, index: number) => string): string[] {
  const lines = items.slice(0, most).map((item, index) => `  ${show(item, index)}`);
  if (items.length > most) lines[most - 1] = `  and ${items.length - most + 1} more`;
  return lines;
}

function some(items: readonly (string | number)[], separator = ", "): string {
  const more = items.length > MOST_LISTED ? ` and ${items.length - MOST_LISTED} more` : "";
  return items.slice(0, MOST_LISTED).join(separator) + more;
}
