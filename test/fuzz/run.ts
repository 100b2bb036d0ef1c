// npm run fuzz [-- --seed 1 --inputs 1000000 --live 50000 --servers 30000]

import { parseArgs } from "node:util";
import { Worker } from "node:worker_threads";
import { recordCorpus } from "./corpus.ts";
import { decodersOf } from "./decoders.ts";
import { fuzzMatch, LIARS } from "./live.ts";
import { seeded } from "./mutate.ts";
import { fuzzServers } from "./servers/targets.ts";
import { trial } from "./trial.ts";

const HANG_AFTER_MS = 60_000;

// A thread of its own, since a hang in this one would stop its timers.
const WATCHDOG = `
  const { steps, hangAfterMs } = require("node:worker_threads").workerData;
  let seen;
  setInterval(() => {
    if (seen === steps[0]) {
      require("node:fs").writeSync(2, "\\nHung after step " + seen + ". The same seed repeats it.\\n");
      process.kill(process.pid, "SIGKILL");
    }
    seen = steps[0];
  }, hangAfterMs);
`;

const number = (value: number) => ({ type: "string", default: String(value) }) as const;
const { values } = parseArgs({
  options: { seed: number(1), inputs: number(1_000_000), live: number(50_000), servers: number(30_000) },
});
const [seed, inputs, live, servers] = [
  Number(values.seed),
  Number(values.inputs),
  Number(values.live),
  Number(values.servers),
];
if (![seed, inputs, live, servers].every((value) => Number.isSafeInteger(value) && value >= 0)) {
  throw new Error("--seed, --inputs, --live and --servers take whole numbers.");
}

const steps = new Int32Array(new SharedArrayBuffer(4));
new Worker(WATCHDOG, { eval: true, execArgv: [], workerData: { steps, hangAfterMs: HANG_AFTER_MS } }).unref();

const random = seeded(seed);
const corpus = await recordCorpus(random);
const decoders = decodersOf(corpus, random);
const shares = decoders.reduce((sum, { share }) => sum + share, 0);
const startedAt = performance.now();
let total = 0;

function printRow(name: string, count: number, note: string): void {
  total += count;
  console.log(`${name.padEnd(30)}${String(count).padStart(8)} inputs, ${note}`);
}

for (const decoder of decoders) {
  const count = Math.ceil((inputs * decoder.share) / shares);
  let taken = 0;
  for (let index = 0; index < count; index++) {
    if (await trial(decoder, decoder.next())) taken++;
    Atomics.add(steps, 0, 1);
  }
  printRow(decoder.name, count, `${taken} still valid`);
}
for (const lying of LIARS) {
  let [count, matches] = [0, 0];
  while (count < live / LIARS.length) {
    count += await fuzzMatch(corpus, 100_000 * seed + matches++, lying);
    Atomics.add(steps, 0, 1);
  }
  printRow(`a lying ${lying}`, count, `in ${matches} matches`);
}
const countOf = (share: number, shares: number) => Math.ceil((servers * share) / shares);
for (const { name, count, taken } of servers > 0
  ? await fuzzServers(random, countOf, () => void Atomics.add(steps, 0, 1))
  : []) {
  printRow(name, count, `${taken} taken`);
}
const seconds = Math.round((performance.now() - startedAt) / 1000);
console.log(`Seed ${seed}: ${total} inputs in ${seconds} s, with no foreign exception, hang or large allocation.`);
