// Compares what the built package offers with its record in surface.txt, and docs/api/README.md with its doc comments.
// With --write it brings both up to date. A line that leaves surface.txt is a break, unless a wider one replaces it.
import { readFileSync, writeFileSync } from "node:fs";
import { commandLine } from "./surface/command-line.ts";
import { readEntryPoints } from "./surface/declarations.ts";
import { referenceOf } from "./surface/reference.ts";

const { entryPoints, declarations } = readEntryPoints();
const record = [
  "# The public surface. `npm run surface -- --write` writes this file.",
  ...entryPoints.map(({ name, exports }) => `## ${name}\n${exports.map((it) => it.name).join("\n")}`),
  `## Every type that those lead to\n${declarations.join("\n")}`,
  `## The command line\n${commandLine().join("\n")}`,
];
const files = { "surface.txt": `${record.join("\n\n")}\n`, "docs/api/README.md": referenceOf(entryPoints) };

const faults = entryPoints.flatMap(({ name, exports }) =>
  exports.filter(({ summary }) => !summary).map((it) => `${it.name} of ${name} has no doc comment.`),
);
for (const [path, text] of Object.entries(files)) {
  if (process.argv.includes("--write")) writeFileSync(path, text);
  const recorded = readFileSync(path, "utf8");
  if (recorded === text) continue;
  const onlyIn = (a: string, b: string, sign: string) => {
    const others = new Set(b.split("\n"));
    return a.split("\n").flatMap((line) => (others.has(line) ? [] : `${sign} ${line}`));
  };
  const changes = [...onlyIn(recorded, text, "-"), ...onlyIn(text, recorded, "+")];
  faults.push([`${path} is out of date. If that is meant, run: npm run surface -- --write`, ...changes].join("\n"));
}
for (const fault of faults) console.error(fault);
console.log(`Checked ${declarations.length} declarations: ${faults.length} faults.`);
process.exitCode = faults.length > 0 ? 1 : 0;
