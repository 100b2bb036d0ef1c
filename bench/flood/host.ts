// The flooded process. It tells its parent its port, and then takes a reading whenever asked.

import { host } from "../../src/index.ts";
import { probe } from "../../test/support/probe.ts";
import { game, LOOPBACK } from "./game.ts";

export type Reading = ReturnType<typeof read>;

const match = await host(game, { port: 0, bind: LOOPBACK });
let [lastTickAt, longestGapMs] = [performance.now(), 0];
match.on("tick", () => {
  longestGapMs = Math.max(longestGapMs, performance.now() - lastTickAt);
  lastTickAt = performance.now();
});

function read() {
  const { user, system } = process.cpuUsage();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  const { bytes, dropped } = match.stats;
  const reading = {
    ...{ atMs: performance.now(), cpuMs: (user + system) / 1000, heapBytes: heapUsed + arrayBuffers },
    ...{ tick: match.tick, longestGapMs, bytes, dropped },
    entries: probe(match).tableEntries(),
  };
  longestGapMs = 0;
  return reading;
}

process.on("message", (question) => {
  // The second collection finishes freeing the buffers that the first has found.
  if (question === "settled") for (let pass = 0; pass < 2; pass++) gc!();
  process.send!(read());
});
process.on("disconnect", () => process.exit());
process.send!(match.port!);
