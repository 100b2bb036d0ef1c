import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const RELEASE_NAME = "0.1.0";
const COMMIT = "9870a1c18f431aefeb8d2f32661a04b0a9289d54";
const ROOT = fileURLToPath(new URL("..", import.meta.url));
/** Not inside node_modules, where esbuild would ignore its tsconfig.json. It finds the packages from there too. */
const FOLDER = `${ROOT}bench/.release`;

/** The first release's own bench/, taken from git's history, as the baseline where there is no peer. */
export function releaseBench(): string {
  if (!existsSync(FOLDER)) {
    const input = execFileSync("git", ["archive", COMMIT], { cwd: ROOT, maxBuffer: 2 ** 28 });
    mkdirSync(`${FOLDER}.part`, { recursive: true });
    execFileSync("tar", ["-x", "--exclude=biome.json", "--exclude=*.test.ts", "-C", `${FOLDER}.part`], { input });
    renameSync(`${FOLDER}.part`, FOLDER);
  }
  return `${FOLDER}/bench/`;
}
