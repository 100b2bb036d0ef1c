import { setTimeout as sleep } from "node:timers/promises";
import { createRandom } from "../src/game/random.ts";
import { ClassRegistry } from "../src/state/classes.ts";
import { StateCopier } from "../src/state/copy.ts";
import { bundle } from "../test/processes/bundle.ts";
import { spawn } from "../test/processes/remote.ts";
import { kill } from "../test/processes/rig.ts";
import { makeUnits } from "../test/support/units.ts";
import { percentile, print } from "./figures.ts";
import { busiest, Wire } from "./network/wire.ts";
import type { Brawlers } from "./prediction/brawlers.ts";
import type { Duel } from "./prediction/duel.ts";
import { moveAlone } from "./prediction/lone-mover.ts";
import { TICK_RATE } from "./prediction/rules.ts";
import { CHANGES_PER_SECOND } from "./prediction/steering.ts";
import { ROUND_TRIP_MS } from "./sockets.ts";
import { duelProgramOf, ROLLBACKS, stdinOf } from "./systems/programs.ts";
import { LINKS, PLAYERS, SETTLE_MS } from "./systems/session.ts";

const LONE_MS = 300_000;
const RESTORED_OBJECTS = 10_000;
const WARM_UP_ROUNDS = 15;
const ROUNDS = 41;
const BRAWL_OBJECTS = 1000;
/** Until the compiler has finished with the code that runs once a tick. */
const WARM_UP_MS = 10_000;
const BRAWL_MS = 30_000;
const DUEL_MS = 60_000;
const DUEL_LINKS = ["clean", "5% loss, 10 ms jitter", "20% loss"] as const;

const TARGET_RIGHT_UNDER_LOSS = 99;
const TARGET_RESTORE_RATIO = 8;
const TARGET_ADDED_MS = 2;
const TARGET_BYTES_DOWN = 6000;

export async function run(): Promise<void> {
  measureRestoring();
  await measureLoneMover();
  await measureBrawl();
  await measureDuels();
}

function measureRestoring(): void {
  const state = { objects: makeUnits(RESTORED_OBJECTS, createRandom(1)) };
  const copier = new StateCopier(new ClassRegistry());
  const ways = [() => copier.copy(state), () => structuredClone(state)].map((copy) => ({ copy, ms: [] as number[] }));
  // In turns, so that other load on the machine hits both alike.
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    for (const { copy, ms } of ways) {
      for (const object of state.objects) object.x += object.dx;
      const startedAt = performance.now();
      const { objects } = copy();
      if (round >= 0) ms.push(performance.now() - startedAt);
      // As the predicted ticks would.
      for (const object of objects) object.y += object.dy;
    }
  }
  const [restoreMs, cloneMs] = ways.map(({ ms }) => percentile(ms, 0.5)) as [number, number];
  console.log("Restoring 10,000 plain objects of 12 numbers");
  print("a rollback's copy", restoreMs, "ms");
  print("structuredClone", cloneMs, "ms");
  print("the first against the second", cloneMs / restoreMs, "times faster", { atLeast: TARGET_RESTORE_RATIO });
}

async function measureLoneMover(): Promise<void> {
  console.log(`A lone mover, for ${LONE_MS / 1000} s in virtual time`);
  for (const link of ["clean", "5% loss, 10 ms jitter"] as const) {
    const isClean = link === "clean";
    const outcome = await moveAlone(isClean ? {} : { loss: 0.05, jitter: 10 }, LONE_MS);
    const atLeast = isClean ? 100 : TARGET_RIGHT_UNDER_LOSS;
    print(`${link}: most ticks until an input shows`, outcome.mostDelayTicks, "", 1);
    print(`${link}: predicted ticks that prove right`, outcome.rightPercent, "%", { atLeast });
    print(`${link}: those that do not`, outcome.wrongTicks, "");
    print(`${link}: runs of step a tick`, outcome.runsPerTick, "", isClean ? 2 : undefined);
  }
}

/** What prediction adds is the difference between two players of one match, each in a process of its own. */
async function measureBrawl(): Promise<void> {
  const program = await bundle({
    stdin: stdinOf('import { Brawlers } from "./prediction/brawlers.ts"', "new Brawlers()"),
  });
  const wire = await Wire.open({ latencyMs: ROUND_TRIP_MS / 2 });
  const start = () => spawn<Brawlers>(program.path, []);
  const all = [start(), start(), start(), start()] as const;
  const [master, predicting, plain, others] = all;
  const port = await master.host(wire.ends, BRAWL_OBJECTS);
  await Promise.all([predicting.join(wire.ends, port, true), plain.join(wire.ends, port, false)]);
  for (let seated = 3; seated < PLAYERS; seated++) await others.join(wire.ends, port, true);

  const read = () => Promise.all([wire.traffic(), predicting.read(), plain.read()]);
  const playing = Promise.all(all.map((players) => players.play(WARM_UP_MS + BRAWL_MS)));
  const [from, ...before] = await sleep(WARM_UP_MS).then(read);
  const [to, ...after] = await playing.then(read);
  await Promise.all(all.map(kill));
  wire.close();
  program.remove();

  const perTick = (player: 0 | 1, key: "atMs" | "cpuMs" | "rulesMs" | "runs") =>
    (after[player][key] - before[player][key]) / (after[player].tick - before[player].tick);
  const libraryMs = (player: 0 | 1) => perTick(player, "cpuMs") - perTick(player, "rulesMs");
  console.log(`${PLAYERS} players who change input ${CHANGES_PER_SECOND} times a second, with 1,000 objects`);
  print("CPU time of a tick without prediction, rules aside", libraryMs(1), "ms");
  print("what prediction adds to that", libraryMs(0) - libraryMs(1), "ms", { under: TARGET_ADDED_MS });
  print("runs of step a tick", perTick(0, "runs"), "");
  print("rollbacks a second, at the end", after[0].rollbacks, "");
  print("ticks ahead, at the end", after[0].ahead, "");
  // Slower ticks would flatter the bytes.
  print("ticks a second", 1000 / perTick(0, "atMs"), "", { atLeast: TICK_RATE - 0.5 });
  print("down, the busiest guest", busiest("received", from, to, port), "B/s", { under: TARGET_BYTES_DOWN });
}

async function measureDuels(): Promise<void> {
  const names = Object.keys(ROLLBACKS) as (keyof typeof ROLLBACKS)[];
  const programs = await Promise.all(names.map(duelProgramOf));
  const matches = [];
  for (const link of DUEL_LINKS) {
    for (const [n, name] of names.entries()) {
      // Nothing is lost yet, so that every system gets connected.
      const wire = await Wire.open({ latencyMs: ROUND_TRIP_MS / 2 });
      const duel = spawn<Duel>(programs[n]!.path, []);
      await duel.open(wire.ends);
      matches.push({ link, name, wire, duel });
    }
  }
  await Promise.all(matches.map(({ link, wire }) => wire.set(LINKS[link])));
  await sleep(SETTLE_MS);
  const outcomes = await Promise.all(matches.map(({ duel }) => duel.play(DUEL_MS)));
  await Promise.all(matches.map(({ duel }) => kill(duel)));
  for (const { wire } of matches) wire.close();
  for (const program of programs) program.remove();

  console.log(`Two players for ${DUEL_MS / 1000} s, until an input shows`);
  for (const [n, { link, name }] of matches.entries()) {
    const { ownDelaysMs, otherDelaysMs, stalledPercent, tickRate } = outcomes[n]!;
    const row = `${name}, ${link}`;
    print(`${row}: own, median`, percentile(ownDelaysMs, 0.5), "ms");
    print(`${row}: own, p99`, percentile(ownDelaysMs, 0.99), "ms");
    print(`${row}: the other's, median`, percentile(otherDelaysMs, 0.5), "ms");
    print(`${row}: the other's, p99`, percentile(otherDelaysMs, 0.99), "ms");
    print(`${row}: time in stalls`, stalledPercent, "%");
    print(`${row}: ticks a second`, tickRate, "");
  }
}
