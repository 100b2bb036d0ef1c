// npm run simulate -- --seed 7 | --seeds 1-10000 [--jobs 2] [--verbose] [--plain] [--late]

import { availableParallelism } from "node:os";
import { Command, InvalidArgumentError } from "commander";
import { type Result, runSeeds } from "./pool.ts";

const MOST_SEEDS = 10_000_000;
const PROGRESS_EVERY = 500;

function parseSeeds(text: string): number[] {
  return text.split(",").flatMap((range) => {
    const [, first, last = first] = /^(\d{1,15})(?:-(\d{1,15}))?$/.exec(range) ?? [];
    const length = Number(last) - Number(first) + 1;
    if (length >= 1 && length <= MOST_SEEDS) return Array.from({ length }, (_, index) => Number(first) + index);
    throw new InvalidArgumentError(`Give numbers or rising ranges of up to ${MOST_SEEDS} seeds, as in 7,100-200.`);
  });
}

function parseJobs(text: string): number {
  if (/^[1-9]\d?$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a number from 1 to 99.");
}

const command = new Command("npm run simulate --")
  .description("Plays matches under faults drawn from seeds, and checks the invariants.")
  .option("--seed <n>", "one seed", parseSeeds)
  .option("--seeds <a-b>", "seeds and ranges, such as 7,100-200", parseSeeds)
  .option("--jobs <n>", "processes to run them in", parseJobs, availableParallelism())
  .option("--verbose", "print each seed's plan and timeline")
  .option(
    "--plain",
    "leave out long outages, narrow links, large states, slow CPUs, loads, throws, chat, input and prediction",
  )
  .option("--late", "have every replica answer late, as one in a worker would")
  .parse();
const { seed = [], seeds = [], jobs, verbose, plain, late } = command.opts();
const all: number[] = [...seed, ...seeds];
if (all.length === 0) command.error("Give --seed or --seeds.");

const startedAt = performance.now();
const failed: number[] = [];
let done = 0;

function report({ seed, failures, timeline, digest }: Result): void {
  if (verbose) console.log([...timeline, `digest ${digest}`].join("\n"));
  const complaints = Object.entries(failures);
  for (const [checker, complaint] of complaints) console.log(`seed ${seed}, ${checker}: ${complaint}`);
  if (complaints.length > 0) failed.push(seed);
  if (++done % PROGRESS_EVERY === 0 && done < all.length) console.log(`${done} run, ${failed.length} failed`);
}

const results = await runSeeds(all, { jobs, verbose, plain, late, onResult: report });
const seconds = (performance.now() - startedAt) / 1000;
const minutes = results.reduce((sum, { virtualMs }) => sum + virtualMs, 0) / 60_000;
console.log(
  `${done - failed.length} of ${done} seeds passed: ${minutes.toFixed(1)} minutes of play in ${seconds.toFixed(1)} s, ` +
    `${(done / seconds).toFixed(1)} seeds a second.`,
);
if (failed.length > 0) {
  console.log(
    `For the timelines: npm run simulate -- --verbose${plain ? " --plain" : ""}${late ? " --late" : ""} --seeds ${failed.sort((a, b) => a - b)}`,
  );
  process.exitCode = 1;
}
