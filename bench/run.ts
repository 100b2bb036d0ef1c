// Runs every section, or the ones named. Exits with 1 if one fails or prints that a target was MISSED.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { availableParallelism, cpus, loadavg } from "node:os";
import { fileURLToPath } from "node:url";
import { bundle } from "../test/processes/bundle.ts";

/** Each is a file here that exports `run()`. */
const SECTIONS = ["delay", "traffic", "join", "recovery", "strict", "checksum", "replay", "flood"];

/** Bundled, as the library ships, and in a process of its own, so that no section warms up or litters another. */
async function passes(section: string): Promise<boolean> {
  const contents = `import { run } from "./${section}.ts"; await run();`;
  const program = await bundle({ stdin: { contents, resolveDir: fileURLToPath(new URL(".", import.meta.url)) } });
  const child = spawn(process.execPath, [program.path], { stdio: ["ignore", "pipe", "inherit"] });
  let output = "";
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    output += text;
    process.stdout.write(text);
  });
  const [code] = await once(child, "close").finally(program.remove);
  return code === 0 && !output.includes("MISSED");
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : SECTIONS;
const unknown = chosen.find((section) => !SECTIONS.includes(section));
if (unknown !== undefined) {
  console.error(`There is no section ${JSON.stringify(unknown)}. Choose from: ${SECTIONS.join(", ")}.`);
  process.exit(2);
}

const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}`;
console.log(`Node ${process.versions.node} on ${machine}, load ${loadavg()[0]!.toFixed(1)}\n`);
const failed: string[] = [];
for (const section of chosen) {
  if (!(await passes(section))) failed.push(section);
  console.log();
}
console.log(failed.length === 0 ? "Every target was met." : `Missed a target, or failed: ${failed.join(", ")}`);
process.exitCode = failed.length === 0 ? 0 : 1;
