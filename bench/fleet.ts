import { setTimeout as sleep } from "node:timers/promises";
import { startCoordinator } from "lockstride/server";
import type { Remote } from "../test/processes/remote.ts";
import { kill } from "../test/processes/rig.ts";
import { LOOPBACK } from "./crowd/master.ts";
import { MOST_P99_MS } from "./crowd/pace.ts";
import { print } from "./figures.ts";
import { type ManyPlayers, type ManyServer, PLAYERS, UNITS } from "./fleet/contract.ts";
import type { FleetPlayers } from "./fleet/players.ts";
import { FLEET_SECRET, type FleetServer } from "./fleet/server.ts";
import { type Step, Trial } from "./fleet/trial.ts";
import { startObject } from "./systems/programs.ts";
import { FULL_TICK_RATE } from "./systems/session.ts";

const TARGET_MATCHES = 200;
const TARGET_KILOBYTES = 1000;
const TARGET_BYTES_SHARE = 0.1;
const SIZES = [50, 100, 150, TARGET_MATCHES, 300, 400];
const STEP_MS = 15_000;
/** With the time before it, long enough for the turn log to fill and for every match to begin its journal anew. */
const LONG_MS = 120_000;
const WAVES = { count: 5, matches: 40 };
const POLL_MS = 100;

export async function run(): Promise<void> {
  const service = await startCoordinator({ port: 0, bind: LOOPBACK, fleetSecret: FLEET_SECRET, limitScale: 1000 });
  try {
    console.log(`Matches of ${PLAYERS} players and ${UNITS} units on one core`);
    const ours = await onFleet(service.url, (trial) => climb("Lockstride", trial));
    compare(ours, await onRooms((trial) => climb("Colyseus", trial)));
    const size = Math.min(TARGET_MATCHES, mostHeld(ours) || SIZES[0]!);
    await onFleet(service.url, (trial, server) => playLong(trial, server, size));
    await onFleet(service.url, comeAndGo);
  } finally {
    await service.close();
  }
}

/** Up to the first size that is not held. */
async function climb(name: string, trial: Trial): Promise<Step[]> {
  const steps: Step[] = [];
  for (const size of SIZES) {
    const step = await trial.play(size, STEP_MS);
    const row = `${name}, ${step.matches}${step.matches < size ? ` (it refused more)` : ""}`;
    print(`${row}: ticks a second`, step.tickRate, "");
    print(`${row}: p99 delay`, step.p99Ms, "ms");
    print(`${row}: ticks over 25 ms late`, step.latePercent, "%");
    print(`${row}: core`, step.corePercent, "%");
    print(`${row}: the players' core`, step.playersPercent, "%");
    steps.push(step);
    if (!step.isHeld) break;
  }
  return steps;
}

function mostHeld(steps: readonly Step[]): number {
  return steps.findLast(({ isHeld }) => isHeld)?.matches ?? 0;
}

function compare(ours: readonly Step[], theirs: readonly Step[]): void {
  console.log("Beside Colyseus");
  // A fuller process does more with each wake, so only equal sizes compare.
  const common = ours.findLastIndex((step, index) => step.isHeld && theirs[index]?.isHeld);
  const [own, other] = [ours, theirs].map((steps) => steps[Math.max(0, common)]!) as [Step, Step];
  for (const [name, steps, step] of [
    ["Lockstride", ours, own],
    ["Colyseus", theirs, other],
  ] as const) {
    const isOurs = steps === ours;
    print(`${name}: most matches held`, mostHeld(steps), "", isOurs ? { atLeast: mostHeld(theirs) + 1 } : undefined);
    print(`${name}: CPU a match and tick`, (1e4 * step.corePercent) / step.matches / step.tickRate, "µs");
    print(
      `${name}: down to a player, no headers`,
      step.bytesDown,
      "B/s",
      isOurs ? TARGET_BYTES_SHARE * other.bytesDown : undefined,
    );
    print(
      `${name}: both ways, with IP headers`,
      step.wireBytes,
      "B/s",
      isOurs ? TARGET_BYTES_SHARE * other.wireBytes : undefined,
    );
  }
}

async function playLong(trial: Trial, server: Remote<FleetServer>, size: number): Promise<void> {
  console.log(`A new fleet with as many as were held, for ${LONG_MS / 1000} s`);
  const step = await trial.play(size, LONG_MS);
  const bytes = (await trial.addedBytes()) / step.matches;
  const stateBytes = await server.stateBytes();
  print("matches", step.matches, "", { atLeast: TARGET_MATCHES });
  print("ticks a second", step.tickRate, "", { atLeast: FULL_TICK_RATE });
  print("p99 delay", step.p99Ms, "ms", MOST_P99_MS);
  print("ticks over 25 ms late", step.latePercent, "%");
  print("core", step.corePercent, "%");
  print("a game's state", stateBytes / 1000, "kB");
  print("live memory of a match besides that", (bytes - stateBytes) / 1000, "kB", { under: TARGET_KILOBYTES });
  print("peak resident memory of the process", step.peakBytes / 1e6, "MB");
}

/** The first wave also leaves compiled code behind. */
async function comeAndGo(trial: Trial, server: Remote<FleetServer>, players: Remote<FleetPlayers>): Promise<void> {
  console.log("Live memory that a fleet has gained, once its matches have ended");
  for (let wave = 1, ended = 0; wave <= WAVES.count; wave++) {
    ended += await players.growTo(WAVES.matches, trial.address);
    await players.leaveAll();
    while ((await server.read()).matches > 0) await sleep(POLL_MS);
    print(`after ${ended} matches`, (await trial.addedBytes()) / 1e6, "MB");
  }
}

async function onFleet<T>(
  coordinator: string,
  use: (trial: Trial, server: Remote<FleetServer>, players: Remote<FleetPlayers>) => Promise<T>,
): Promise<T> {
  const server = await startObject<FleetServer>("fleet/server.ts", "FleetServer", 0);
  const players = await startObject<FleetPlayers>("fleet/players.ts", "FleetPlayers", 1);
  try {
    return await use(await Trial.open(server, players, coordinator), server, players);
  } finally {
    await kill(players);
    await server.close().finally(() => kill(server));
  }
}

async function onRooms<T>(use: (trial: Trial) => Promise<T>): Promise<T> {
  const server = await startObject<ManyServer>("peers/colyseus-rooms.js", "RoomServer", 0);
  const players = await startObject<ManyPlayers>("peers/colyseus-rooms.js", "RoomPlayers", 1);
  try {
    return await use(await Trial.open(server, players, ""));
  } finally {
    await Promise.all([kill(server), kill(players)]);
  }
}
