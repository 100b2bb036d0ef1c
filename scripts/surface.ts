// Compares what the built package offers with its record in surface.txt, and checks that every export has a doc comment.
// With --write it brings the record up to date. A line that leaves it is a break, unless a wider one replaces it.
import { readFileSync, writeFileSync } from "node:fs";
import { commandLine } from "./surface/command-line.ts";
import { readEntryPoints } from "./surface/declarations.ts";

const RECORD = "surface.txt";

const { entryPoints, declarations } = readEntryPoints();
const sections = [
  "# The public surface. `npm run surface -- --write` writes this file.",
  ...entryPoints.map(({ name, exports }) => `## ${name}\n${exports.map((it) => it.name).join("\n")}`),
  `## Every type that those lead to\n${declarations.join("\n")}`,
  `## The command line\n${commandLine().join("\n")}`,
];
const text = `${sections.join("\n\n")}\n`;

const faults = entryPoints.flatMap(({ name, exports }) =>
  exports.filter(({ hasComment }) => !hasComment).map((it) => `${it.name} of ${name} has no doc comment.`),
);
if (process.argv.includes("--write")) writeFileSync(RECORD, text);
const recorded = readFileSync(RECORD, "utf8");
if (recorded !== text) {
  const onlyIn = (a: string, b: string, sign: string) => {
    const others = new Set(b.split("\n"));
    return a.split("\n").flatMap((line) => (others.has(line) ? [] : `${sign} ${line}`));
  };
  const changes = [...onlyIn(recorded, text, "-"), ...onlyIn(text, recorded, "+")];
  faults.push([`${RECORD} is out of date. If that is meant, run: npm run surface -- --write`, ...changes].join("\n"));
}
for (const fault of faults) console.error(fault);
console.log(`Checked ${declarations.length} declarations: ${faults.length} faults.`);
process.exitCode = faults.length > 0 ? 1 : 0;
