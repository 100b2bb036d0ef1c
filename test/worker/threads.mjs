// Plays on the built library, with the joiner's rules in a thread that runs this file too.
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { defineGame, host, join } from "../../dist/index.js";
import { runRules } from "../../dist/worker.js";

const game = defineGame({
  name: "threads",
  version: "1",
  tickRate: 60,
  deterministicGlobals: true,
  setup: () => ({ sum: 0 }),
  step: (state) => (state.sum += Math.random()),
});

if (isMainThread) {
  const worker = new Worker(new URL(import.meta.url));
  const a = await host(game, { port: 0, bind: "127.0.0.1" });
  const sums = new Map();
  a.on("tick", (tick) => sums.set(tick, a.state.sum));
  const b = await join(game, `127.0.0.1:${a.port}`, { worker, bind: "127.0.0.1" });
  await new Promise((resolve) => b.on("tick", (tick) => tick > 30 && resolve()));
  const verdict = b.view === sums.get(b.tick) ? "in sync" : "out of sync";
  const closed = new Promise((resolve) => b.on("closed", (reason, { code }) => resolve(`${code}: ${reason}`)));
  ({ leave: () => b.leave(), terminate: () => worker.terminate(), throw: () => worker.postMessage("throw") })[
    process.argv[2]
  ]();
  console.log(`${verdict}; ${await closed}`);
  await a.leave();
} else {
  runRules(game, { view: (state) => state.sum });
  parentPort.on("message", (message) => {
    if (message === "throw") throw new Error("out of memory");
  });
}
