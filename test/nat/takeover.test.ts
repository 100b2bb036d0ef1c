import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import type { Kind } from "./rig/routers.ts";
import { meet, millisecondsOf, play, Stage, until } from "./rig/stage.ts";

const PLAYING_ON_WITHIN_MS = 5000;
const STANDBY_LINKS_MS = 2000;

test.for<[Kind, Kind]>([
  ["port-restricted", "naive"],
  ["symmetric", "UDP blocked"],
])(
  "a successor behind a %s router takes over, with a player behind a %s one, and the code follows",
  async ([second, third], context) => {
    const stage = await Stage.forTest(context);
    const [host, successor, other, late] = await Promise.all([
      stage.player("port-restricted"),
      stage.player(second),
      stage.player(third),
      stage.player("address-restricted"),
    ]);
    const invite = await meet(host, successor, other);
    await sleep(STANDBY_LINKS_MS);
    await host.machine.kill();
    const playingMs = await millisecondsOf(() => play([successor, other]));
    console.log(`Playing on after ${playingMs} ms.`);
    expect(playingMs).toBeLessThan(PLAYING_ON_WITHIN_MS);

    await late.join(invite);
    for (const view of await play([successor, other, late])) expect(view).toMatchObject({ master: 1, invite });
  },
);

test.for([
  ["crashes", "port-restricted"],
  ["loses power", "port-restricted"],
  ["loses power", "symmetric"],
] as const)("the survivor of two plays on when the host %s, behind %s routers", async ([death, kind], context) => {
  const stage = await Stage.forTest(context);
  const router = stage.router(kind);
  const [host, survivor, late] = await Promise.all([stage.player(router), stage.player(kind), stage.player(kind)]);
  const invite = await meet(host, survivor);
  // Without power, nothing tells the coordinator that the connection has ended.
  if (death === "loses power") router.cut();
  await host.machine.kill();
  const playingMs = await millisecondsOf(() => play([survivor]));
  console.log(`Playing on after ${playingMs} ms.`);
  expect(playingMs).toBeLessThan(PLAYING_ON_WITHIN_MS);

  await late.join(invite);
  for (const view of await play([survivor, late])) expect(view.master).toBe(1);
});

test.concurrent("a player who lost their own connection never takes over", async (context) => {
  const stage = await Stage.forTest(context);
  const router = stage.router("port-restricted");
  const peers = await Promise.all([stage.player("port-restricted"), stage.player(router)]);
  await meet(...peers);
  const { epoch } = await peers[0].view();
  const mend = router.cut();
  await until([peers[1]], ({ status }) => status === "reconnecting");
  await sleep(PLAYING_ON_WITHIN_MS);
  expect(await peers[1].view()).toMatchObject({ status: "reconnecting", master: 0 });
  await play([peers[0]]);
  mend();
  for (const view of await play(peers)) expect(view).toMatchObject({ master: 0, epoch });
});

test.concurrent("nor does one who reaches the coordinator but not the host", async (context) => {
  const stage = await Stage.forTest(context);
  const [far, near] = [stage.router("port-restricted"), stage.router("port-restricted")];
  const peers = await Promise.all([stage.player(far), stage.player(near)]);
  await peers[1].join(await peers[0].host(), { relay: "never" });
  const { epoch } = await peers[0].view();
  const mend = near.cut(`ip saddr ${far.host}`);
  await until([peers[1]], ({ status }) => status === "reconnecting");
  await sleep(PLAYING_ON_WITHIN_MS);
  expect(await peers[1].view()).toMatchObject({ status: "reconnecting", master: 0 });
  mend();
  for (const view of await play(peers)) expect(view).toMatchObject({ master: 0, epoch });
});

test.concurrent("standby links carry a takeover while the coordinator is down", async (context) => {
  const stage = await Stage.forTest(context);
  const kind = "port-restricted";
  const [host, ...rest] = await Promise.all([stage.player(kind), stage.player(kind), stage.player(kind)]);
  await meet(host, ...rest);
  await sleep(STANDBY_LINKS_MS);
  await stage.server.kill();
  await host.machine.kill();
  for (const view of await play(rest)) expect(view.master).toBe(1);
});
