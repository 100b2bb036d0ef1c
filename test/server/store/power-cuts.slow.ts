import { statSync, truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { randomOver, seedWords } from "../../../src/game/random.ts";
import { notesOf, range } from "../../match/harness.ts";
import { Site } from "./rig.ts";

const SCHEDULES = Number(process.env.SCHEDULES ?? 8);

test.each(range(SCHEDULES))("power cuts on a bad network run each command once or reject it: seed %i", async (seed) => {
  const random = randomOver(Uint32Array.from(seedWords(seed)), () => {});
  const site = new Site({ seed, latency: 60, jitter: 30, loss: 0.05 });
  const options = { pacing: seed % 2 ? "strict" : "flow" };
  await site.start(options);
  const players = [await site.enter("a"), await site.enter("b")];
  let sent = 0;
  async function play(ms) {
    for (let left = ms; left > 0; left -= 100) {
      for (const match of players) match.send("note", { n: sent });
      sent++;
      await site.advance(100);
    }
  }
  for (let cut = 0; cut < 5; cut++) {
    await play(random.int(0, 3000));
    const flushed = statSync(site.journal).size;
    await play(random.int(0, 1000));
    await site.kill();
    truncateSync(site.journal, random.int(flushed, statSync(site.journal).size));
    await play(random.int(0, 1500));
    await site.start(options);
  }
  await site.advance(10_000);
  for (const match of players) {
    const ran = notesOf(site.server, match.seat);
    const rejected = match.heard.rejected.map(({ args }) => args.n);
    expect(ran).toEqual(range(sent).filter((n) => !rejected.includes(n)));
    expect(ran.length + rejected.length).toBe(sent);
    expect(match.state.notes).toEqual(site.server.state.notes);
    expect([match.status, match.heard.desync]).toEqual(["running", []]);
  }
});
