// Rules that never return stop every match of the process, and nothing can interrupt them. So another thread kills the
// process. Its supervisor starts it again, and the other matches go on from their journals.

import { url as inspectorUrl } from "node:inspector";
import { Worker } from "node:worker_threads";

const MAX_STUCK_SECONDS = 10;

/** A number for the piece of a match's work that is under way, or 0; and the start of that match's id. */
const shared = new Uint32Array(new SharedArrayBuffer(8));
let count = 0;

/** It counts its own wakings, so a process that was suspended as a whole is not taken for stuck. */
const PROGRAM = `
const { workerData: shared } = require("node:worker_threads");
let [last, seconds] = [0, 0];
setInterval(() => {
  const work = Atomics.load(shared, 0);
  seconds = work !== 0 && work === last ? seconds + 1 : 0;
  last = work;
  if (seconds < ${MAX_STUCK_SECONDS}) return;
  const id = shared[1].toString(16).padStart(8, "0");
  try {
    require("node:fs").writeSync(2, "The rules of match " + id + " have not returned for ${MAX_STUCK_SECONDS} s. Start the fleet again, and its other matches go on.\\n");
  } finally {
    process.kill(process.pid, "SIGKILL");
  }
}, 1000);`;

/** `hint` names the match. */
export function watched<T>(hint: number, work: () => T): T {
  count = (count % 0xffff_ffff) + 1;
  shared[1] = hint;
  Atomics.store(shared, 0, count);
  try {
    return work();
  } finally {
    Atomics.store(shared, 0, 0);
  }
}

/** Not under a debugger, whose breakpoints look the same. */
export function startWatchdog(): void {
  if (!inspectorUrl()) new Worker(PROGRAM, { eval: true, execArgv: [], workerData: shared }).unref();
}
