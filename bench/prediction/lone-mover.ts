import { host, join } from "lockstride";
import { type Conditions, createNetwork } from "lockstride/testing";
import { createRandom } from "../../src/game/random.ts";
import { ROUND_TRIP_MS } from "../sockets.ts";
import { SETTLE_MS } from "../systems/session.ts";
import { arena } from "./game.ts";
import { inventInput, untilNextChangeMs } from "./steering.ts";

/** A guest steers in virtual time, and the host stands still. So only the link can make a prediction wrong. */
export async function moveAlone(conditions: Conditions, durationMs: number) {
  const network = createNetwork({ seed: 1, latency: ROUND_TRIP_MS / 2, ...conditions });
  const runs = new Map<number, number>();
  const counted = arena((tick) => runs.set(tick, (runs.get(tick) ?? 0) + 1));
  const { port } = await network.run(host(arena(), { platform: network.machine("host") }));
  const match = await network.run(join(counted, `host:${port}`, { platform: network.machine("guest"), predict: true }));
  await network.advance(SETTLE_MS);

  const lastBefore = match.predicted.tick;
  const shown = new Map<number, string>();
  /** The predicted tick after which each change was made, and how many ticks later it showed. */
  const changedAt: number[] = [];
  const delays: number[] = [];
  const total = { ticks: 0, right: 0, runs: 0 };
  match.predicted.on("tick", (tick) => {
    const hero = match.predicted.state.heroes.get(match.seat!)!;
    shown.set(tick, JSON.stringify(hero));
    while (delays.length < hero.change) delays.push(tick - changedAt[delays.length]!);
  });
  match.on("tick", (tick) => {
    if (tick <= lastBefore) return;
    total.ticks++;
    total.runs += runs.get(tick)!;
    if (shown.get(tick) === JSON.stringify(match.state.heroes.get(match.seat!))) total.right++;
  });

  const random = createRandom("lone mover");
  for (const endsAt = network.now + durationMs; network.now < endsAt; ) {
    match.setInput(inventInput(changedAt.push(match.predicted.tick), random));
    await network.advance(untilNextChangeMs(random));
  }
  return {
    mostDelayTicks: Math.max(...changedAt.map((tick, n) => delays[n] ?? match.predicted.tick - tick)),
    rightPercent: (100 * total.right) / total.ticks,
    wrongTicks: total.ticks - total.right,
    runsPerTick: total.runs / total.ticks,
  };
}
