import { setTimeout as sleep } from "node:timers/promises";
import { MAX_PLAYERS } from "../src/wire/limits.ts";
import type { Remote } from "../test/processes/remote.ts";
import { kill } from "../test/processes/rig.ts";
import type { CrowdLoad } from "./crowd/load.ts";
import type { CrowdMaster } from "./crowd/master.ts";
import { MOST_P99_MS, ORDER_EVERY_MS } from "./crowd/pace.ts";
import { draw, percentile, print } from "./figures.ts";
import { RELEASE_NAME, releaseBench } from "./release.ts";
import { startObject } from "./systems/programs.ts";
import { FULL_TICK_RATE } from "./systems/session.ts";

const [FEW, MANY] = [50, 500];
const TARGET_PLAYERS = 1500;
const SIZES = [FEW, MANY, 1000, TARGET_PLAYERS, 2000];
const PLAY_MS = 10_000;
const TARGET_MEGABYTES = 300;
const TARGET_CPU_RATIO = 2;
const TARGET_RELEASE_RATIO = 0.5;

async function measure(master: Remote<CrowdMaster>, load: Remote<CrowdLoad>, players: number) {
  await sleep(2 * ORDER_EVERY_MS);
  const [from, loadFrom] = await Promise.all([master.read(), load.read()]);
  await sleep(PLAY_MS);
  const [to, loadTo] = await Promise.all([master.read(), load.read()]);
  if (to.desyncs > 0) throw new Error("The light players reported wrong checksums.");
  const elapsedMs = to.atMs - from.atMs;
  const ticks = to.tick - from.tick;
  const tickRate = (1000 * ticks) / (to.tickedAtMs - from.tickedAtMs);
  const p99Ms = percentile(loadTo.delaysMs, 0.99);
  return {
    players,
    tickRate,
    p99Ms,
    isHeld: to.connected === players && tickRate >= FULL_TICK_RATE && p99Ms <= MOST_P99_MS,
    connected: to.connected,
    corePercent: (100 * (to.cpuMs - from.cpuMs)) / elapsedMs,
    microseconds: (1000 * (to.cpuMs - from.cpuMs)) / ticks / players,
    megabytes: to.peakBytes / 1e6,
    loadPercent: (100 * (loadTo.cpuMs - loadFrom.cpuMs)) / elapsedMs,
  };
}

/** This master and the first release's, each with its own players. At the same time, since the machine's speed drifts. */
async function measureBesideRelease(players: number): Promise<number[]> {
  const sides: { master: Remote<CrowdMaster>; load: Remote<CrowdLoad> }[] = [];
  try {
    for (const folder of ["", releaseBench()]) {
      const master = await startObject<CrowdMaster>(`${folder}crowd/master.ts`, "CrowdMaster", 0);
      const load = await startObject<CrowdLoad>(`${folder}crowd/load.ts`, "CrowdLoad", 1);
      sides.push({ master, load });
      await load.start(await master.host(players));
      const failure = await load.growTo(players);
      if (failure) throw new Error(failure);
    }
    const steps = await Promise.all(sides.map(({ master, load }) => measure(master, load, players)));
    return steps.map(({ microseconds }) => microseconds);
  } finally {
    await Promise.all(sides.flatMap(({ master, load }) => [kill(master), kill(load)]));
  }
}

export async function run(): Promise<void> {
  console.log(`One match on one core, each player giving an order every ${ORDER_EVERY_MS / 1000} s`);
  const master = await startObject<CrowdMaster>("crowd/master.ts", "CrowdMaster", 0);
  const load = await startObject<CrowdLoad>("crowd/load.ts", "CrowdLoad", 1);
  const steps: Awaited<ReturnType<typeof measure>>[] = [];
  try {
    await load.start(await master.host(MAX_PLAYERS));
    for (const players of SIZES) {
      const row = `${players.toLocaleString("en-US")} players`;
      const failure = await load.growTo(players);
      if (failure) {
        console.log(`  ${row} could not all get in. ${failure}`);
        break;
      }
      const step = await measure(master, load, players);
      const isTarget = players === MANY;
      print(`${row}: ticks a second`, step.tickRate, "", isTarget ? { atLeast: FULL_TICK_RATE } : undefined);
      print(`${row}: core`, step.corePercent, "%");
      print(`${row}: CPU a player and tick`, step.microseconds, "µs");
      print(`${row}: peak memory`, step.megabytes, "MB", isTarget ? TARGET_MEGABYTES : undefined);
      print(`${row}: p99 delay`, step.p99Ms, "ms");
      print(`${row}: the players' core`, step.loadPercent, "%");
      if (step.connected < players) print(`${row}: dropped`, players - step.connected, "");
      steps.push(step);
      if (!step.isHeld && players >= MANY) break;
    }
  } finally {
    await Promise.all([kill(master), kill(load)]);
  }

  console.log("The master");
  const cost = (players: number) => steps.find((step) => step.players === players)?.microseconds ?? Number.NaN;
  const hasMany = steps.some(({ players }) => players === MANY);
  if (hasMany) print(`CPU for each player, ${MANY} against ${FEW}`, cost(MANY) / cost(FEW), "times", TARGET_CPU_RATIO);
  print("the most that it held", steps.findLast(({ isHeld }) => isHeld)?.players ?? 0, "players", {
    atLeast: TARGET_PLAYERS,
  });
  const [now, before] = (await measureBesideRelease(MANY)) as [number, number];
  print(`CPU a player and tick in ${RELEASE_NAME}, with ${MANY}`, before, "µs");
  print("the same now, measured beside it", now, "µs");
  print("the second against the first", now / before, "times", TARGET_RELEASE_RATIO);
  const points = steps.map(({ players, corePercent }) => [players, corePercent] as const);
  const lines = [{ label: "the master", points }];
  draw({ kind: "lines", file: "crowd", title: "Per cent of one core", xLabel: "players", lines });
}
