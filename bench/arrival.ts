import type { Remote } from "../test/processes/remote.ts";
import { kill } from "../test/processes/rig.ts";
import { percentile, print } from "./figures.ts";
import { PLAYERS } from "./fleet/contract.ts";
import { FLEET_SECRET, type FleetServer } from "./fleet/server.ts";
import type { Searcher } from "./matchmaking/searcher.ts";
import type { Service } from "./matchmaking/service.ts";
import { Wire } from "./network/wire.ts";
import { ROUND_TRIP_MS } from "./sockets.ts";
import { startObject } from "./systems/programs.ts";

const ROUNDS = 9;
const TARGET_MS = 1000;
/** Nothing else listens in the section's namespace. */
const FLEET_PORT = 7341;

export async function run(): Promise<void> {
  console.log(`From the last of ${PLAYERS} players' findMatch, over ${ROUNDS} matches`);
  const wire = await Wire.open({ latencyMs: ROUND_TRIP_MS / 2 });
  const { near, far } = wire.ends;
  const [service, fleet, ...players] = await Promise.all([
    startObject<Service>("matchmaking/service.ts", "Service"),
    startObject<FleetServer>("fleet/server.ts", "FleetServer"),
    ...Array.from({ length: PLAYERS }, () => startObject<Searcher>("matchmaking/searcher.ts", "Searcher")),
  ]);
  try {
    const port = await service.serve({ port: 0, bind: near, fleetSecret: FLEET_SECRET });
    await fleet.serve(`http://${near}:${port}`, near, `http://${far}:${FLEET_PORT}`);
    const options = { coordinator: `http://${far}:${port}`, bind: near };
    for (const row of ["guests", "accounts"]) {
      if (row === "accounts")
        await Promise.all(players.map((player, n) => player.signUp(options.coordinator, `Player${n}`)));
      const rounds: Awaited<ReturnType<typeof meet>>[] = [];
      while (rounds.length < ROUNDS) rounds.push(await meet(players, options));
      const median = (key: keyof (typeof rounds)[number]) =>
        percentile(
          rounds.map((round) => round[key]),
          0.5,
        );
      print(`${row}: told where to go`, median("placedMs"), "ms");
      print(`${row}: the first tick has run for all, median`, median("tickMs"), "ms", { under: TARGET_MS });
      print(`${row}: slowest`, Math.max(...rounds.map(({ tickMs }) => tickMs)), "ms");
    }
  } finally {
    await fleet.close();
    await Promise.all([service, fleet, ...players].map(kill));
    wire.close();
  }
}

async function meet([last, ...others]: Remote<Searcher>[], options: { coordinator: string; bind: string }) {
  const early = others.map((player) => player.play(options));
  await Promise.all(others.map((player) => player.untilWaiting()));
  const all = await Promise.all([last!.play(options), ...early]);
  const { calledAt, placedAt } = all[0];
  await Promise.all([last!, ...others].map((player) => player.leave()));
  return { placedMs: placedAt - calledAt, tickMs: Math.max(...all.map(({ tickedAt }) => tickedAt)) - calledAt };
}
