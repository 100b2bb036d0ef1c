import { defineGame, host } from "lockstride";
import { createNetwork, simulate } from "lockstride/testing";
import skirmish from "../examples/skirmish/game.ts";
import { RULES } from "../examples/skirmish/rules/catalogue.ts";
import { distance } from "../examples/skirmish/rules/geometry.ts";
import { step } from "../examples/skirmish/rules/step.ts";
import { percentile, print } from "./figures.ts";

const TICK_MS = 1000 / skirmish.tickRate;
const WARM_UP_MS = 5000;
const BATTLE_MS = 60_000;
const DUELS = 24;

const cpuMs = (): number => (process.cpuUsage().user + process.cpuUsage().system) / 1000;

/** In virtual time one tick's work follows the last one's at once: the rules, the checksum and the replay. */
async function measureHorde(armies: number): Promise<void> {
  const network = createNetwork({ seed: 1 });
  const options = { mode: "horde" } as const;
  const stepCosts: number[] = [];
  const timed = defineGame({
    ...skirmish,
    step(state, ctx) {
      const before = cpuMs();
      step(state, ctx);
      stepCosts.push(cpuMs() - before);
    },
  });
  const match = await network.run(host(timed, { seed: 1, lobby: true, options, platform: network.machine("a") }));
  for (let i = 1; i < armies; i++) match.addComputer();
  await network.advance(500);
  match.start();
  await network.advance(WARM_UP_MS);

  const costs: number[] = [];
  let fewest = RULES.hordeSize;
  let last = cpuMs();
  match.on("tick", () => {
    costs.push(cpuMs() - last);
    fewest = Math.min(fewest, match.state.units.size);
    last = cpuMs();
  });
  await network.advance(BATTLE_MS);
  const kills = [...match.state.scores.values()].reduce((sum, score) => sum + score.kills, 0);
  console.log(`Skirmish, ${armies} hordes: at least ${fewest} units, and ${kills} kills in ${costs.length} ticks`);
  print("CPU time of a tick, mean", costs.reduce((a, b) => a + b) / costs.length, "ms", TICK_MS / 2);
  print("CPU time of a tick, p95", percentile(costs, 0.95), "ms", TICK_MS / 2);
  print("the rules alone, p95", percentile(stepCosts.slice(-costs.length), 0.95), "ms", TICK_MS / 2);
}

function playDuels(): void {
  const minutes: number[] = [];
  let [firstSeatWins, firstSiteWins] = [0, 0];
  for (let seed = 0; seed < DUELS; seed++) {
    const world = simulate(skirmish, { seed, players: [{ computer: true }, { computer: true }] });
    const { armies, island } = world.state;
    const onFirstSite = [...armies.values()].find(({ home }) => distance(home, island.sites[0]!) === 0)!;
    while (!world.ended) world.step(1000);
    minutes.push((world.tick * TICK_MS) / 60_000);
    if (world.result!.winners.includes(0)) firstSeatWins++;
    if (world.result!.winners.includes(onFirstSite.seat)) firstSiteWins++;
  }
  console.log(`Skirmish, ${DUELS} duels of computer players`);
  print("length, median", percentile(minutes, 0.5), "minutes", 10);
  print("length, shortest", Math.min(...minutes), "minutes");
  print("length, longest", Math.max(...minutes), "minutes");
  // A fair coin is further off than 6 in one series of 150.
  print("the first seat's wins, off one half by", Math.abs(firstSeatWins - DUELS / 2), "duels", 6);
  print("the first site's wins, off one half by", Math.abs(firstSiteWins - DUELS / 2), "duels", 6);
}

export async function run(): Promise<void> {
  await measureHorde(2);
  await measureHorde(8);
  playDuels();
}
