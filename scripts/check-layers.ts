// Checks src/ and examples/ under the current folder against the layout in docs/internals/architecture.md.
import { readdirSync, readFileSync } from "node:fs";
import { sep } from "node:path";
import { layerViolations } from "./layers.ts";

const paths = ["src", "examples"]
  .flatMap((root) => readdirSync(root, { recursive: true, encoding: "utf8" }).map((name) => `${root}/${name}`))
  .map((path) => path.replaceAll(sep, "/"))
  .filter((path) => /\.[cm]?[jt]sx?$/.test(path) && !/\/(node_modules|dist)\//.test(path));
const violations = paths.flatMap((path) => layerViolations(path, readFileSync(path, "utf8")));

for (const violation of violations) console.error(violation);
console.log(`Checked ${paths.length} files: ${violations.length} against the layout.`);
process.exitCode = violations.length > 0 ? 1 : 0;
