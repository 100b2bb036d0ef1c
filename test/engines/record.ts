import { host, join } from "lockstride";
import { createNetwork } from "lockstride/testing";
import skirmish from "../../examples/skirmish/game.ts";
import { createRandom } from "../../src/game/random.ts";

/** A match of three bots, with a join and a leave in it. */
export async function recordSkirmish(ticks: number): Promise<Uint8Array> {
  const network = createNetwork({ seed: 1, latency: 20 });
  const random = createRandom(1);
  const first = await network.run(host(skirmish, { name: "a", seed: 1, platform: network.machine("a") }));
  const enter = (name: string) =>
    network.run(join(skirmish, `a:${first.port}`, { name, platform: network.machine(name) }));
  function play(match: typeof first): typeof first {
    match.on("tick", () => {
      const order = match.status === "running" && skirmish.testBot!(match.state, match.seat!, random);
      if (order) match.send(order[0], order[1] as never);
    });
    return match;
  }
  async function advanceTo(tick: number): Promise<void> {
    await network.advance(((tick - first.tick) / skirmish.tickRate + 1) * 1000);
  }

  play(first);
  play(await enter("b"));
  await advanceTo(ticks / 4);
  const third = play(await enter("c"));
  await advanceTo(ticks / 2);
  await network.run(third.leave());
  await advanceTo(ticks);
  return network.run(first.replay());
}
