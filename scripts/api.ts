// Checks that docs/api is what the source's comments give, and that their examples compile.
// With --write it brings the pages up to date.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { faultsInExamples } from "./api/examples.ts";
import { renderPages } from "./api/pages.ts";

const FOLDER = "docs/api";

const pages = await renderPages();
const leftOver = readdirSync(FOLDER).filter((name) => name !== "README.md" && !pages.has(name));
const stale = [...pages.keys()].filter((name) => {
  const path = `${FOLDER}/${name}`;
  return !existsSync(path) || readFileSync(path, "utf8") !== pages.get(name);
});

const faults = faultsInExamples(pages);
if (process.argv.includes("--write")) {
  for (const name of leftOver) rmSync(`${FOLDER}/${name}`);
  for (const name of stale) writeFileSync(`${FOLDER}/${name}`, pages.get(name)!);
} else {
  faults.push(
    ...[...leftOver, ...stale].map((name) => `${FOLDER}/${name} is out of date. Run: npm run api -- --write`),
  );
}
for (const fault of faults) console.error(fault);
console.log(`Checked ${pages.size} pages: ${faults.length} faults.`);
process.exitCode = faults.length > 0 ? 1 : 0;
