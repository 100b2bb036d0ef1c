import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import type { Reading } from "./flood/host.ts";
import { startMatch } from "./flood/processes.ts";

const FLOOD_PER_SECOND = 10_000;
const WARM_UP_MS = 1500;
const PHASE_MS = 5000;

function ratesBetween(from: Reading, to: Reading) {
  const elapsedMs = to.atMs - from.atMs;
  return {
    tickRate: (1000 * (to.tick - from.tick)) / elapsedMs,
    cpuPercent: (100 * (to.cpuMs - from.cpuMs)) / elapsedMs,
    longestGapMs: to.longestGapMs,
  };
}

export async function run(): Promise<void> {
  const match = await startMatch();
  const players: Awaited<ReturnType<typeof match.join>>[] = [];

  async function measurePhase() {
    await sleep(WARM_UP_MS);
    const from = await match.read();
    await sleep(PHASE_MS);
    const rates = ratesBetween(from, await match.read());
    const startedAt = performance.now();
    const joiner = await match.join("joiner");
    const joinMs = performance.now() - startedAt;
    await joiner.leave();
    return { ...rates, joinMs };
  }

  try {
    players.push(await match.join("player"));
    const calm = await measurePhase();
    const before = await match.read(true);
    const stop = await match.flood(FLOOD_PER_SECOND);
    const flooded = await measurePhase();
    const { datagrams, seconds } = await stop();
    const after = await match.read(true);

    const row = (label: string, key: keyof typeof calm, digits: number) =>
      console.log(`  ${label.padEnd(28)}${flooded[key].toFixed(digits)}, against ${calm[key].toFixed(digits)} without`);
    console.log("A match on loopback under a flood of junk datagrams and handshake openings");
    console.log(`  flood reached               ${Math.round(datagrams / seconds)} a second, ${datagrams} in all`);
    row("ticks a second", "tickRate", 2);
    row("longest tick gap, ms", "longestGapMs", 0);
    row("time to join, ms", "joinMs", 0);
    row("host's CPU, % of a core", "cpuPercent", 1);
    console.log(`  host's heap growth          ${Math.round((after.heapBytes - before.heapBytes) / 1024)} KiB`);
  } finally {
    await Promise.all(players.map((player) => player.leave()));
    await match.close();
  }
}

if (import.meta.url === pathToFileURL(process.argv[1] ?? "").href) await run();
