import { expect, test } from "vitest";
import { diaryGame, Table } from "./harness.ts";

/** A host and a player who have learnt that their link loses 5%, just as a turn is sealed. It loses no more by itself. */
async function afterLoss(tickRate = 20) {
  const table = new Table({ loss: 0.05 }, diaryGame({ tickRate }));
  const { network } = table;
  const host = await table.host();
  const player = await table.join("b");
  await network.advance(15_000);
  network.set({ loss: 0 });
  await network.advance(500);
  await network.run(new Promise((resolve) => host.on("tick", resolve)));
  return { network, host, player };
}

test("on a lossy link, a new command is repeated without waiting for the next report", async () => {
  const { network, host, player } = await afterLoss();
  // Just after a report, so that the next one is a whole tick away.
  await network.run(new Promise((resolve) => player.on("tick", resolve)));
  await network.advance(5);
  const sent = [];
  network.tap(({ from, time }) => from.startsWith("b:") && sent.push(time));
  const givenAt = network.now;
  network.partition(["b"], ["a"], { oneWay: true });
  player.send("note", { n: 1 });
  await network.advance(1);
  network.heal();
  await network.advance(300);

  expect(sent.filter((time) => time < givenAt + 40).map((time) => Math.round(time - givenAt))).toEqual([0, 5]);
  expect(host.state.notes).toMatchObject([{ n: 1 }]);
});

test("on a lossy link, a lost turn runs 5 ms late, not a tick", async () => {
  const { network, host, player } = await afterLoss();
  await network.advance(10);
  host.send("note", { n: 1 });
  network.partition(["a"], ["b"], { oneWay: true });
  await network.advance(41);
  network.heal();
  await network.advance(56);
  expect(player.state.notes).toMatchObject([{ n: 1 }]);
});

test.each([
  ["short", undefined, true],
  ["long", new Uint8Array(100), false],
])(
  "where ticks are too quick for that, only a short turn goes out a third time: a %s one",
  async (_length, padding, isRepeated) => {
    const { network, host, player } = await afterLoss(40);
    await network.advance(5);
    host.send("note", { n: 1, padding });
    // The player's reports are cut too, so that it cannot ask.
    network.partition(["a"], ["b"]);
    await network.advance(50);
    network.heal();
    network.partition(["b"], ["a"], { oneWay: true });
    await network.advance(300);

    expect(player.state.notes.length).toBe(isRepeated ? 1 : 0);
  },
);
