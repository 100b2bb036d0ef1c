import { setTimeout as sleep } from "node:timers/promises";
import { now } from "../test/processes/remote.ts";
import { kill, type Peer, portOf, type Rig } from "../test/processes/rig.ts";
import { TICK_MS } from "./army/rules.ts";
import { percentile, print } from "./figures.ts";
import { BIG_WORLD, CALM_MS, onSockets, worstLatenessMs } from "./sockets.ts";

const JOINS = 3;
const HUGE_WORLD = { options: { units: 100_000 } };
const MOST_LATE_MS = 25;
const CASES = [
  { label: "clean", loss: 0, targetMs: 1300 },
  { label: "5% loss", loss: 0.05, targetMs: 5000 },
];

async function measureJoins(rig: Rig, players: readonly Peer[]) {
  const address = await rig.addressOf(players[0]!);
  const timesMs: number[] = [];
  const latenessesMs: number[] = [];
  while (timesMs.length < JOINS) {
    const joiner = rig.machine();
    await Promise.all([joiner.ticks(), sleep(CALM_MS)]);
    const startedAt = now();
    timesMs.push(await joiner.join(address, { bind: rig.loopback }));
    latenessesMs.push(await worstLatenessMs(players, startedAt));
    await joiner.leave();
    await kill(joiner);
  }
  return { timesMs, latenessesMs };
}

export async function run(): Promise<void> {
  console.log(`Joining three players and 10,000 units, ${JOINS} times`);
  await onSockets(async (rig, proxy) => {
    const players = await rig.seat(3, BIG_WORLD);
    // Only the joiner's links lose datagrams, so that a late tick elsewhere is the join's doing.
    const spared = await Promise.all(players.map(portOf));
    for (const { label, loss, targetMs } of CASES) {
      await proxy.set({ loss, spared });
      const { timesMs, latenessesMs } = await measureJoins(rig, players);
      print(`${label}, median`, percentile(timesMs, 0.5), "ms");
      print(`${label}, slowest`, Math.max(...timesMs), "ms", targetMs);
      print(`${label}, the others' latest tick`, Math.max(...latenessesMs), "ms late", TICK_MS);
    }
  });

  console.log(`Joining two players and 100,000 units, ${JOINS} times`);
  await onSockets(async (rig) => {
    const players = await rig.seat(2, HUGE_WORLD);
    const { timesMs, latenessesMs } = await measureJoins(rig, players);
    print("time to join, median", percentile(timesMs, 0.5), "ms");
    print("the others' latest tick", Math.max(...latenessesMs), "ms late", MOST_LATE_MS);
  });
}
