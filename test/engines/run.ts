// Runs `math` and a Skirmish replay on five engines, and compares the bits.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import resultBits from "../math/result-bits.json";
import { findEngines } from "./engines.ts";
import { recordSkirmish } from "./record.ts";
import type { Bits, Outcome } from "./workload.ts";

const TICKS = 10_000;

async function writeScript(path: string): Promise<void> {
  const replayHex = Buffer.from(await recordSkirmish(TICKS)).toString("hex");
  const { outputFiles } = await build({
    entryPoints: ["test/engines/workload.ts"],
    alias: { lockstride: "./src/browser.ts" },
    bundle: true,
    write: false,
    globalName: "workload",
    target: "es2022",
  });
  const start = `workload.run("${replayHex}").catch((error) => ({ error: String(error) })).then(JSON.stringify)`;
  writeFileSync(path, `${outputFiles[0]!.text}\nglobalThis.outcome = ${start};\n`);
}

/** Such as `sin[3]`. */
function differences(actual: Bits, expected: Bits): string[] {
  return Object.keys({ ...actual, ...expected }).flatMap((name) => {
    const length = Math.max(actual[name]?.length ?? 0, expected[name]?.length ?? 0);
    return [...Array(length).keys()].flatMap((i) => (actual[name]?.[i] === expected[name]?.[i] ? [] : `${name}[${i}]`));
  });
}

function problemsOf(outcome: Outcome, reference: Outcome): string[] {
  const { math, replay, resetCount, noticesOneBit } = outcome;
  const differing = [...differences(math, resultBits), ...differences(replay, reference.replay).slice(0, 1)];
  return [
    ...differing.map((place) => `${place} differs`),
    ...(replay.checksums.length < TICKS ? [`the replay has only ${replay.checksums.length} ticks`] : []),
    ...(resetCount > 0 ? ["the replay jumped to a keyframe"] : []),
    ...(noticesOneBit ? [] : ["the replay played on from a state that was one bit wrong"]),
  ];
}

const engines = await findEngines();
const scratch = mkdtempSync(join(tmpdir(), "lockstride-engines-"));
const failures: string[] = [];
try {
  const script = join(scratch, "workload.cjs");
  await writeScript(script);
  let reference: Outcome | undefined;
  let sinesDiffer = false;
  for (const { name, run } of engines) {
    const outcome: Outcome | { error: string } = JSON.parse(await run(script, scratch));
    if ("error" in outcome) {
      failures.push(`${name}: ${outcome.error}`);
      continue;
    }
    reference ??= outcome;
    failures.push(...problemsOf(outcome, reference).map((problem) => `${name}: ${problem}`));
    const own = differences(outcome.builtIn, reference.builtIn);
    sinesDiffer ||= own.some((place) => place.startsWith("sin["));
    const { checksums, state } = outcome.replay;
    const total = Object.values(outcome.math).flat().length;
    console.log(
      `${name.padEnd(20)} ${checksums.length} ticks to state ${state[0]!.slice(0, 12)}; of ${total} results, ` +
        `${differences(outcome.math, resultBits).length} differ with math and ${own.length} with Math`,
    );
  }
  if (!sinesDiffer) failures.push("Math.sin gave the same everywhere, so these engines and inputs prove nothing.");
} finally {
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
for (const failure of failures) console.error(failure);
process.exitCode = failures.length > 0 ? 1 : 0;
