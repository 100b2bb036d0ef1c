// Runs every section, or the ones named. Exits with 1 if one fails or prints that a target was MISSED.
// With --docs it measures nothing, and writes the latest results into docs/performance.md.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { availableParallelism, cpus, loadavg } from "node:os";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { bundle } from "../test/processes/bundle.ts";
import { RECORD_MARK } from "./figures.ts";
import { refreshManual } from "./report/manual.ts";
import { type SectionResult, saveResult } from "./report/results.ts";
import { installPeers } from "./systems/programs.ts";

/** Each is a file here that exports `run()`, with what it needs beside Node. */
const SECTIONS: Record<string, ("namespace" | "peers")[]> = {
  delay: ["namespace", "peers"],
  prediction: ["namespace", "peers"],
  traffic: ["namespace", "peers"],
  idle: [],
  crowd: [],
  fleet: ["namespace", "peers"],
  arrival: ["namespace"],
  queue: ["namespace"],
  tick: ["namespace"],
  memory: [],
  webrtc: ["namespace"],
  frame: ["namespace"],
  worker: ["namespace"],
  join: [],
  recovery: [],
  takeover: ["namespace"],
  strict: [],
  checksum: [],
  throws: [],
  replay: [],
  flood: [],
  relay: [],
  coordinator: [],
  skirmish: [],
  bundle: [],
};

const machine = `Node ${process.versions.node} on ${availableParallelism()} cores of ${cpus()[0]?.model}`;
const load = loadavg()[0]!;

/** A network with no way out. The kernel ends all that is in there with the section. */
function inNamespace(command: string[]): string[] {
  if (spawnSync("sh", ["-c", "command -v ip && command -v unshare && command -v python3"]).status !== 0) {
    throw new Error("This section needs Linux, with Debian's iproute2, util-linux and python3.");
  }
  const asRoot = process.getuid?.() === 0 ? [] : ["--map-root-user"];
  const script = 'ip link set lo up && BENCH_NAMESPACE=1 "$@"; exit';
  return ["unshare", "--net", "--pid", "--mount-proc", "--kill-child", ...asRoot, "sh", "-c", script, "sh", ...command];
}

/** Bundled, as the library ships, and in a process of its own, so that no section warms up or litters another. */
async function passes(section: string): Promise<boolean> {
  const needs = SECTIONS[section]!;
  if (needs.includes("peers")) installPeers();
  const contents = `import { run } from "./${section}.ts"; await run();`;
  const program = await bundle({ stdin: { contents, resolveDir: fileURLToPath(new URL(".", import.meta.url)) } });
  try {
    const node = [process.execPath, "--expose-gc", program.path];
    const [command, ...args] = needs.includes("namespace") ? inNamespace(node) : node;
    const env = { ...process.env, BENCH_RECORDS: "1" };
    const child = spawn(command!, args, { stdio: ["ignore", "pipe", "inherit"], env });
    const closed = once(child, "close");
    const result: SectionResult = { takenAt: new Date().toISOString(), machine, load, groups: [], charts: [] };
    let hasMissed = false;
    for await (const line of createInterface(child.stdout)) {
      if (line.startsWith(RECORD_MARK)) {
        const { figure, chart } = JSON.parse(line.slice(1));
        if (figure) result.groups.at(-1)!.figures.push(figure);
        else result.charts.push(chart);
        continue;
      }
      console.log(line);
      hasMissed ||= line.includes("MISSED");
      if (/^\S/.test(line)) result.groups.push({ heading: line, figures: [] });
    }
    const [code] = await closed;
    if (code === 0) saveResult(section, result);
    return code === 0 && !hasMissed;
  } finally {
    program.remove();
  }
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS);
if (chosen.join() === "--docs") {
  console.log(`Refreshed in docs/performance.md: ${refreshManual().join(", ") || "nothing. Run a section first"}.`);
  process.exit();
}
const unknown = chosen.find((section) => !Object.hasOwn(SECTIONS, section));
if (unknown !== undefined) {
  const choices = Object.keys(SECTIONS).join(", ");
  console.error(`There is no section ${JSON.stringify(unknown)}. Choose from: ${choices}. Or give --docs alone.`);
  process.exit(2);
}

console.log(`${machine}, load ${load.toFixed(1)}\n`);
const failed: string[] = [];
for (const section of chosen) {
  const startedAt = performance.now();
  if (!(await passes(section).catch((error) => console.error(error.message)))) failed.push(section);
  console.log(`(${section} took ${Math.round((performance.now() - startedAt) / 1000)} s)\n`);
}
console.log(failed.length === 0 ? "Every target was met." : `Missed a target, or failed: ${failed.join(", ")}`);
process.exitCode = failed.length === 0 ? 0 : 1;
