import { setTimeout as sleep } from "node:timers/promises";
import { createRandom } from "../src/game/random.ts";
import { fingerprintOf } from "../src/link/keys.ts";
import { kill } from "../test/processes/rig.ts";
import { startRedis } from "../test/support/redis.ts";
import { LOOPBACK } from "./crowd/master.ts";
import { print } from "./figures.ts";
import { PLAYERS } from "./fleet/contract.ts";
import { FLEET_SECRET } from "./fleet/server.ts";
import { search } from "./matchmaking/search.ts";
import type { Service } from "./matchmaking/service.ts";
import { StandInFleet } from "./matchmaking/stand-in-fleet.ts";
import { startObject } from "./systems/programs.ts";

const [FEW, MANY] = [2500, 10_000];
const SIZES = [FEW, 5000, MANY];
const MATCHES_PER_FLEET = 200;
const CONNECTING_AT_ONCE = 100;
const FULL_QUEUE_MS = 5000;
const PATIENCE_MS = 60_000;
/** A cost that grew with the square would give 4. */
const TARGET_CPU_RATIO = 1.5;

interface Case {
  readonly heading: string;
  readonly hasRoomAtOnce: boolean;
  readonly isRated: boolean;
}

const CASES: Case[] = [
  { heading: "Players who find room as they come", hasRoomAtOnce: true, isRated: false },
  { heading: "Rated players who all wait before there is room", hasRoomAtOnce: false, isRated: true },
];

export async function run(): Promise<void> {
  for (const each of CASES) {
    console.log(each.heading);
    let fewMs = 0;
    for (const count of SIZES) {
      const row = `${count.toLocaleString("en-US")} players`;
      const { lost, twice, seconds, cpuMs, waitingPercent } = await onCluster((cluster) =>
        measure(cluster, count, each),
      );
      fewMs ||= cpuMs / count;
      print(`${row}: not placed`, lost, "", 0);
      print(`${row}: placed twice`, twice, "", 0);
      print(`${row}: until all are placed`, seconds, "s");
      print(`${row}: CPU a player`, cpuMs / count, "ms");
      if (count > FEW)
        print(`${row}: against ${FEW.toLocaleString("en-US")}`, cpuMs / count / fewMs, "times", TARGET_CPU_RATIO);
      if (!each.hasRoomAtOnce) print(`${row}: core while all wait`, waitingPercent, "%");
    }
  }
}

interface Cluster {
  readonly urls: readonly string[];
  /** Of both coordinators and Redis. */
  cpuMs(): Promise<number>;
}

/** New processes each time, so that no size warms up another. */
async function onCluster<T>(use: (cluster: Cluster) => Promise<T>): Promise<T> {
  const redis = await startRedis();
  const services = await Promise.all([0, 1].map(() => startObject<Service>("matchmaking/service.ts", "Service")));
  try {
    // All the players come from one address.
    const options = {
      port: 0,
      bind: LOOPBACK,
      redis: redis.url,
      fleetSecret: FLEET_SECRET,
      limitScale: 1000,
      secret: "the secret of the benchmark's coordinators",
    };
    const ports = await Promise.all(services.map((service) => service.serve(options)));
    async function cpuMs(): Promise<number> {
      const ofRedis = [...String(await redis.call("info", "cpu")).matchAll(/used_cpu_(?:sys|user):([\d.]+)/g)];
      const own = await Promise.all(services.map(async (service) => (await service.usage()).cpuMs));
      return [...own, ...ofRedis.map(([, seconds]) => 1000 * Number(seconds))].reduce((a, b) => a + b);
    }
    return await use({ urls: ports.map((port) => `http://${LOOPBACK}:${port}`), cpuMs });
  } finally {
    await Promise.all(services.map(kill));
    await redis.close();
  }
}

async function measure({ urls, cpuMs }: Cluster, count: number, { hasRoomAtOnce, isRated }: Case) {
  const random = createRandom("queue");
  const fleetCount = Math.ceil(count / PLAYERS / MATCHES_PER_FLEET);
  const fleets = Array.from({ length: fleetCount }, (_, n) => new StandInFleet(urls[n % urls.length]!));
  const searches: ReturnType<typeof search>[] = [];
  /** By the player's fingerprint, the match that it was sent to. */
  const told = new Map<string, string>();
  const makeRoom = () => fleets.map((fleet) => fleet.open(MATCHES_PER_FLEET));
  async function connectInTurn(): Promise<void> {
    while (searches.length < count) {
      // Bell-shaped, from 0 to 3,000.
      const rating = isRated ? 1000 * (random.float() + random.float() + random.float()) : undefined;
      await new Promise<void>((heard) => {
        const one = search(urls[searches.length % urls.length]!, { rating }, heard);
        const key = fingerprintOf(one.keys.publicKey);
        searches.push(one);
        one.found.then(({ holder }) => told.set(key, holder), console.error).finally(heard);
      });
    }
  }

  try {
    await Promise.all(fleets.map(({ link }) => link.start()));
    if (hasRoomAtOnce) makeRoom();
    const before = await cpuMs();
    let startedAt = performance.now();
    await Promise.all(Array.from({ length: CONNECTING_AT_ONCE }, connectInTurn));
    let waitingMs = 0;
    if (!hasRoomAtOnce) {
      const full = await cpuMs();
      await sleep(FULL_QUEUE_MS);
      waitingMs = (await cpuMs()) - full;
      startedAt = performance.now();
      makeRoom();
    }
    await Promise.race([Promise.allSettled(searches.map(({ found }) => found)), sleep(PATIENCE_MS, 0, { ref: false })]);
    const seconds = (performance.now() - startedAt) / 1000;

    const placements = fleets.flatMap((fleet) => fleet.placements);
    const seats = placements.flatMap(({ holder, seats }) => seats!.players.map(({ key }) => ({ key, holder })));
    return {
      lost: count - seats.filter(({ key, holder }) => told.get(key) === holder).length,
      twice: seats.length - new Set(seats.map(({ key }) => key)).size,
      seconds,
      cpuMs: (await cpuMs()) - before,
      waitingPercent: (100 * waitingMs) / FULL_QUEUE_MS,
    };
  } finally {
    for (const { cancel } of searches) cancel();
    for (const { link } of fleets) link.close();
  }
}
