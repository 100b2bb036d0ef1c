// Searches that go wrong: players, hosts and parties that never arrive, and connections that are lost.

import { once } from "node:events";
import { createServer } from "node:net";
import { describe, expect, vi } from "vitest";
import { checkFleetOptions } from "../../src/fleet/options.ts";
import { RunningFleet } from "../../src/fleet/running-fleet.ts";
import { nodePlatform } from "../../src/platform/node/platform.ts";
import { balancer } from "../cluster/balancer.ts";
import { concurrentTest, onTestFinished } from "../support/concurrent.ts";
import {
  coordinator,
  FLEET_SECRET,
  find,
  game,
  idleProcess,
  meet,
  namesIn,
  noShow,
  playsOn,
  service,
  until,
} from "./rig.ts";

vi.setConfig({ maxConcurrency: 16 });
idleProcess();

const QUEUES = {
  duel: { players: 2 },
  some: { minPlayers: 2, maxPlayers: 3 },
  patient: { players: 2, computersAfterMs: 12_000 },
};

describe.concurrent.each(["on a fleet", "without a fleet"])("%s", (where) => {
  async function setUp(queue) {
    const { url } = await (where === "on a fleet" ? service({ queues: QUEUES }) : coordinator());
    return { url, options: { queue, queues: QUEUES } };
  }

  concurrentTest("one whose opponent never arrives searches on, with the wait so far", async () => {
    const { url, options } = await setUp("patient");
    const ada = find(url, "Ada", options);
    await ada.at("searching");
    noShow(url, "Ghost", options);
    expect((await ada).players.map(({ computer }) => computer)).toEqual([false, true]);
    const stages = ada.progress.filter(({ stage }, index, all) => stage !== all[index - 1]?.stage);
    const [again, placed] = stages.slice(-2);
    expect([again.stage, placed.stage, again.waitedMs >= 15_000]).toEqual(["searching", "joining", true]);
    expect(placed.waitedMs - again.waitedMs).toBeLessThan(12_000);
  });

  concurrentTest("enough players start without one who never arrives", async () => {
    const { url, options } = await setUp("some");
    const searches = ["Ada", "Bo"].map((name) => find(url, name, options));
    await Promise.all(searches.map(({ at }) => at("searching")));
    noShow(url, "Ghost", options);
    const [ada] = await Promise.all(searches);
    expect(namesIn(ada)).toEqual(["Ada", "Bo"]);
    await playsOn(ada);
  });
});

concurrentTest("the others meet when the chosen host of a queue never arrives", async () => {
  const { url } = await coordinator();
  const options = { queue: "some", queues: { some: { ...QUEUES.some, startAfterMs: 8000 } } };
  const ghost = noShow(url, "Ghost", options);
  await until(() => ghost.waiting);
  const [ada] = await Promise.all(["Ada", "Bo"].map((name) => find(url, name, options)));
  expect([ghost.outcome.kind, namesIn(ada)]).toEqual(["host", ["Ada", "Bo"]]);
});

concurrentTest("a key's chosen host who is too slow joins the match that the others have begun", async () => {
  const { url } = await coordinator();
  let wake!: () => void;
  const woken = new Promise<void>((resolve) => (wake = resolve));
  const openSocket = (options) => woken.then(() => nodePlatform.openSocket(options));
  const slow = meet(url, "Slow", "table", { platform: { ...nodePlatform, openSocket } });
  await slow.at("joining");
  const [ada, bo] = await Promise.all(["Ada", "Bo"].map((name) => meet(url, name, "table"))).finally(wake);
  expect(namesIn(await slow)).toEqual(["Ada", "Bo", "Slow"]);
  expect(bo.invite).toBe(ada.invite);
});

concurrentTest("one who cancels while the match is set up keeps nobody waiting in its lobby", async () => {
  const { url } = await coordinator({ fleetSecret: FLEET_SECRET });
  const options = { coordinator: url, fleetSecret: FLEET_SECRET, port: 0, bind: "127.0.0.1", queues: QUEUES };
  const fleet = await RunningFleet.start(checkFleetOptions(game, options));
  onTestFinished(() => fleet.drain(0));
  const place = fleet.place.bind(fleet);
  const ada = find(url, "Ada");
  const quitter = noShow(url, "Quitter");
  const placing = vi.spyOn(fleet, "place").mockImplementationOnce(async (placement) => {
    quitter.close();
    await until(async () => (await (await fetch(`${url}/metrics`)).text()).includes("lockstride_searchers 1\n"));
    return place(placement);
  });
  await until(() => placing.mock.settledResults[0]?.type === "fulfilled");
  const bo = await find(url, "Bo");
  expect(namesIn(bo)).toEqual(["Ada", "Bo"]);
  expect(ada.progress.map(({ stage }) => stage).join()).not.toMatch(/joining,searching/);
});

concurrentTest("a search whose first coordinator is silent tries another", async () => {
  const { port } = await coordinator();
  const silent = createServer((connection) => connection.resume()).listen(0, "127.0.0.1");
  onTestFinished(() => void silent.close());
  await once(silent, "listening");
  const { url, acceptedAt } = await balancer([port, silent.address().port]);
  await find(url, "Ada").at("searching");
  expect(acceptedAt.length).toBeGreaterThan(1);
});

concurrentTest("a party that stays incomplete is refused in the end", async () => {
  let skippedMs = 0;
  const { url } = await coordinator({}, { now: () => Date.now() + skippedMs });
  const ada = find(url, "Ada", { party: { key: "red", size: 2 } });
  await ada.at("waiting-for-party");
  skippedMs = 301_000;
  await expect(ada).rejects.toMatchObject({ code: "timed-out", message: expect.stringContaining("5 minutes") });
});

concurrentTest("a connection that a later one of its search has displaced takes its place back", async () => {
  const { url } = await coordinator();
  const live = noShow(url, "Ada");
  await until(() => live.waiting);
  const stale = noShow(url, "Ada");
  await until(() => stale.waiting);
  stale.close();
  await until(() => live.losses > 0);
  noShow(url, "Bo");
  await until(() => live.outcome);
  expect(["host", "join"]).toContain(live.outcome.kind);
});

concurrentTest("a wait counts only for the player who has waited", async () => {
  let skippedMs = 0;
  const { url } = await coordinator({}, { now: () => Date.now() + skippedMs });
  async function waitOf(name, waitProof) {
    const search = noShow(url, name, { queues: { duel: { players: 4 } } }, { waitProof });
    await until(() => search.waiting);
    search.close();
    return search.waiting.waitProof;
  }
  const sinceOf = (proof) => Number(proof.split(" ")[0]);
  const proof = await waitOf("Ada");
  skippedMs = 60_000;
  expect(sinceOf(await waitOf("Ada", proof))).toBe(sinceOf(proof));
  expect(sinceOf(await waitOf("Bo", proof))).toBeGreaterThanOrEqual(sinceOf(proof) + skippedMs);
});

concurrentTest("a fleet that cannot set a match up tells its players why", async () => {
  const { url } = await service({ options: { map: "broken" } });
  await expect(meet(url, "Ada", "table")).rejects.toThrow("no such map");
  const unbatched = await service({ batched: false, sendPeriod: 2 });
  await expect(find(unbatched.url, "Ada", { queue: "solo" })).rejects.toThrow("needs a batched match");
});
