import { createHash } from "node:crypto";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import * as source from "../../src/index.ts";
import * as sourceTesting from "../../src/testing.ts";
import { checkout } from "./installing.ts";

/** A join over a bad link, a throw, a repair, a load, a takeover and a replay: every datagram, and what comes of them. */
async function play({ defineGame, host, join, openReplay }: typeof source, { createNetwork }: typeof sourceTesting) {
  const game = defineGame({
    name: "build",
    version: "1",
    setup: ({ random }) => ({
      sum: 0,
      noise: Array.from({ length: 20_000 }, () => random.int(0, 1e6)),
      // Enough of one shape for the checksum and the copy to compile their code.
      units: Array.from({ length: 300 }, (_, id) => ({ id, x: random.int(0, 99) })),
    }),
    commands: (command) => ({
      add: command({ run: (state) => void state.sum++ }),
      fail: command({ run: () => JSON.parse("") }),
    }),
  });
  const network = createNetwork({ seed: 1, latency: 40, jitter: 15, loss: 0.05, bandwidth: 100_000 });
  const hash = createHash("sha256");
  network.tap(({ from, to, time, bytes }) => hash.update(`${from} ${to} ${time}`).update(bytes));
  const a = await network.run(host(game, { seed: 1, pacing: "strict", platform: network.machine("a") }));
  const enter = (name: string) =>
    network.run(join(game, `a:${a.port}`, { name, predict: name === "c", platform: network.machine(name) }));
  const [b, c] = [await enter("b"), await enter("c")];
  const heard: string[] = [];
  for (const name of ["rejected", "desync", "chat"] as const) b.on(name, () => heard.push(name));
  for (const act of [
    () => [b.send("fail"), b.send("add"), c.chat("hello")],
    () => c.state.sum++,
    () => a.save(1).then(() => a.load(1)),
    () => network.machine("a").crash(),
    () => c.send("add"),
  ]) {
    act();
    await network.advance(6000);
  }
  const replay = await openReplay(game, await b.replay());
  replay.seek(b.tick);
  return {
    datagrams: hash.digest("hex"),
    heard: heard.sort(),
    master: b.master,
    sums: [b, c, replay].map((it) => it.state.sum),
  };
}

test("the build, whose private names are shortened, does exactly what the source does", async () => {
  const built = (name: string) => import(pathToFileURL(join(checkout, "dist", name)).href);
  const expected = await play(source, sourceTesting);
  expect(expected).toMatchObject({ heard: ["chat", "desync", "rejected"], master: 1 });
  expect(await play(await built("index.js"), await built("testing.js"))).toEqual(expected);
});
