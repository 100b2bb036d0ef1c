import { readdirSync } from "node:fs";
import { join as joinPath } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { join, openReplay, signUp } from "lockstride";
import { startFleet } from "lockstride/server";
import { expect, test } from "vitest";
import { concurrentTest, onTestFinished } from "../support/concurrent.ts";
import { contest } from "./game.ts";
import {
  backend,
  coordinator,
  duel,
  FLEET_SECRET,
  find,
  fleetAt,
  game,
  idleProcess,
  meet,
  namesIn,
  playsOn,
  RESULTS_SECRET,
  service,
  tempFolder,
  until,
} from "./rig.ts";

const busy = idleProcess();

concurrentTest(
  "a finished match gives the program and the backend one result, and a replay that verifies",
  async () => {
    const receiver = await backend();
    const dataDir = tempFolder();
    const queues = { three: { players: 3 } };
    const { url, fleet } = await service({ dataDir, queues, resultsUrl: receiver.url, resultsSecret: RESULTS_SECRET });
    const account = await signUp({ coordinator: url, username: "Ada", password: "a long enough password" });
    const [ada, bo, cy] = await Promise.all(
      [{ account }, {}, {}].map((options, n) => find(url, ["", "Bo", "Cy"][n], { queue: "three", ...options })),
    );
    const { id } = fleet.matches[0];
    ada.send("score");
    await fleet.console(`/match ${id.slice(0, 6)} /kick Cy`);
    await until(() => cy.status === "closed");
    ada.send("win");
    await until(() => fleet.results.length > 0 && receiver.taken().length > 0);

    const [result] = fleet.results;
    expect(result).toMatchObject({
      id,
      game: "contest",
      version: "1",
      queue: "three",
      key: null,
      invite: ada.invite,
      ending: "finished",
    });
    await until(() => bo.status === "ended");
    expect([result.result, result.tick]).toEqual([bo.result, bo.tick]);
    expect(result.players.toSorted((a, b) => a.name.localeCompare(b.name))).toEqual([
      { seat: ada.seat, name: "Ada", id: expect.stringMatching(/^[\da-f-]{36}$/), computer: false, left: null },
      { seat: bo.seat, name: "Bo", id: null, computer: false, left: null },
      { seat: cy.seat, name: "Cy", id: null, computer: false, left: "kicked" },
    ]);
    const asJson = { winner: ada.seat, points: [...bo.result.points], big: "5" };
    expect(receiver.requests).toEqual([
      { type: "match.ended", timestamp: result.endedAt, id, status: 204, data: { ...result, result: asJson } },
    ]);

    const replay = await openReplay(game, new Uint8Array(await (await fetch(result.replay)).arrayBuffer()));
    while (replay.step());
    expect([replay.start, replay.tick, replay.checksum]).toEqual([0, result.tick, bo.checksum]);
    expect((await fetch(`${fleet.url}/replays/${id}.replay`)).status).toBe(404);

    await Promise.all([ada.leave(), bo.leave()]);
    await until(() => fleet.matches.length === 0);
    expect(
      ["matches", "results/backend", "results/program"].map((name) => readdirSync(joinPath(dataDir, name))),
    ).toEqual([[], [], []]);
    expect(fleet.results.length).toBe(1);
  },
);

concurrentTest("a result is sent until it is taken, also by the next start, under one id", async () => {
  const receiver = await backend();
  const options = { dataDir: tempFolder(), resultsUrl: receiver.url, resultsSecret: RESULTS_SECRET };
  const { url, fleet } = await service({ ...options, onResult: () => Promise.reject(new Error("the ladder is down")) });
  receiver.status = 307;
  (await find(url, "Ada", { queue: "solo" })).send("win");
  await until(() => receiver.requests.length >= 2);
  await fleet.close();
  receiver.status = 204;
  const next = await fleetAt(url, options);
  await until(() => next.results.length > 0 && receiver.taken().length > 0);
  expect(next.results[0].result).toEqual({ winner: 0, points: new Map([[0, 0]]), big: 5n });
  expect(new Set(receiver.requests.map(({ id, data }) => JSON.stringify([id, data]))).size).toBe(1);
  expect(receiver.requests[0].id).toBe(next.results[0].id);
});

for (const [trouble, words] of [
  ["throw", "the rules are broken"],
  ["spin", "maxCpuPercent"],
  ["grow", "maxStateMegabytes"],
]) {
  test(`a match ends alone when its rules ${trouble}`, async () => {
    const { url, fleet } = await service(trouble === "spin" ? { maxCpuPercent: 12 } : { maxStateMegabytes: 1 });
    const [sick, sound] = await Promise.all(["Sick", "Sound"].map((name) => find(url, name, { queue: "solo" })));
    sick.send("cause", { trouble });
    await until(() => fleet.results.length > 0 && sick.status === "closed");
    expect(fleet.results).toMatchObject([
      { ending: "failed", result: null, reason: expect.stringContaining(words), players: [{ name: "Sick" }] },
    ]);
    await playsOn(sound);
    await until(() => fleet.matches.length === 1);
  });
}

concurrentTest("no vote takes a silent opponent's seat in a queue's match, not even a changed client's", async () => {
  const { url, fleet } = await service();
  const [ada, bo] = await duel(url);
  bo.impair({ loss: 1 });
  await until(() => ada.players.some(({ connected }) => !connected));
  expect(() => ada.voteKick(bo.seat)).toThrow("takes no kick votes");
  const { settings } = ada.constructor.partsOf(ada);
  settings.amend({ house: { ...settings.config.house, noVotes: false } });
  const refused = () => Object.values(fleet.matches[0].match.stats.dropped).reduce((a, b) => a + b);
  const before = refused();
  ada.voteKick(bo.seat);
  await until(() => refused() > before);
  await playsOn(ada, 10);
  expect([ada.players.length, fleet.results]).toEqual([2, []]);
});

concurrentTest("one who leaves a duel loses it by the rules", async () => {
  const { url, fleet } = await service();
  const [ada, bo] = await duel(url);
  await bo.leave();
  await until(() => fleet.results.length > 0);
  expect(fleet.results[0]).toMatchObject({ ending: "finished", result: { winner: ada.seat }, replay: null });
  expect(fleet.results[0].players.find(({ name }) => name === "Bo").left).toBe("left");
});

concurrentTest("when everyone is cut off, nobody wins by a seat's running out", async () => {
  const { url, fleet } = await service({ seatHoldMs: 4000, emptySeconds: 5 });
  const [lost, back] = await Promise.all([duel(url), duel(url, "Cy", "Di")]);
  for (const match of [...lost, ...back]) match.impair({ loss: 1 });
  await until(() => fleet.matches.every(({ match }) => match.status === "paused"));
  for (const match of back) match.impair({});
  await until(() => fleet.results.length > 0);
  expect(fleet.results).toMatchObject([
    { ending: "abandoned", result: null, players: [{ left: "disconnected" }, { left: "disconnected" }] },
  ]);
  await playsOn(back[0]);
});

concurrentTest("a key's match ends once it has stayed empty, and a finished one frees its key at once", async () => {
  const { url, fleet } = await service({ emptySeconds: 1 });
  const ada = await meet(url, "Ada", "table");
  ada.send("win");
  await until(() => fleet.results.length > 0);
  await sleep(300);
  const bo = await meet(url, "Bo", "table");
  expect([namesIn(bo), ada.status]).toEqual([["Bo"], "ended"]);
  await playsOn(bo);
  await Promise.all([ada.leave(), bo.leave()]);
  await until(() => fleet.matches.length === 0);
  expect(fleet.results.map(({ ending, key, queue }) => [ending, key, queue])).toEqual([
    ["finished", "table", null],
    ["abandoned", "table", null],
  ]);
});

concurrentTest("a full fleet has players wait, and a second one takes them", async () => {
  const { url, fleet } = await service({ maxMatches: 1 });
  await find(url, "Ada", { queue: "solo" });
  const bo = find(url, "Bo", { queue: "solo" });
  await bo.at("waiting-for-server");
  expect(await (await fetch(`${fleet.url}/readyz`)).json()).toMatchObject({
    message: expect.stringContaining("has its 1 matches"),
  });
  const second = await fleetAt(url);
  await bo;
  expect([fleet, second].map(({ matches }) => matches.map(({ match }) => namesIn(match)))).toEqual([
    [["Ada"]],
    [["Bo"]],
  ]);
});

test("a fleet that is short of CPU takes no match until that has passed", async () => {
  const { url, fleet } = await service();
  busy.share = 0.95;
  onTestFinished(() => void Object.assign(busy, { share: 0 }));
  await until(async () => (await fleet.console("/status")).includes("short of CPU"));
  const ada = find(url, "Ada", { queue: "solo" });
  await ada.at("waiting-for-server");
  busy.share = 0;
  await playsOn(await ada);
});

concurrentTest("a drain lets matches finish up to its deadline, while another version takes over", async () => {
  const { url, fleet: old } = await service({ drainSeconds: 4 });
  const next = await fleetAt(url, {}, contest("2"));
  const [quick, slow] = await Promise.all([find(url, "Quick", { queue: "solo" }), meet(url, "Slow", "table")]);
  const drained = old.drain();
  const [modern] = await Promise.all([find(url, "New", { queue: "solo" }, contest("2")), meet(url, "Friend", "table")]);
  const late = find(url, "Late", { queue: "solo" });
  quick.send("win");
  await drained;
  expect(old.results.map(({ ending, players }) => [ending, players.length])).toEqual([
    ["finished", 1],
    ["stopped", 2],
  ]);
  await until(() => slow.status === "closed");
  await expect(late).rejects.toMatchObject({ code: "incompatible" });
  await playsOn(modern);
  expect(next.matches.length).toBe(1);
});

concurrentTest("a player who reloads comes back by the invite code, at once or through the relay", async () => {
  const { url, fleet } = await service();
  const ada = await find(url, "Ada", { queue: "solo", identity: "Ada's" });
  const again = await join(game, ada.invite, { coordinator: url, bind: "127.0.0.1", identity: "Ada's" });
  onTestFinished(() => again.leave());
  expect([again.seat, again.route]).toEqual([ada.seat, "direct"]);
  // A socket of the other family reaches the coordinator's relay by WebSocket, and the fleet's port not at all.
  const apart = await find(url, "Bo", { queue: "solo", bind: "::1" });
  expect(apart.route).toBe("relayed");
  await playsOn(apart);
  expect(fleet.matches.length).toBe(2);
});

concurrentTest("a search asks about the relay once, though its first match is called off", async () => {
  const { url, fleet } = await service({ queues: { trio: { players: 3 } } });
  let questions = 0;
  const ada = find(url, "Ada", { queue: "trio", bind: "::1", relay: () => ++questions > 0 });
  const undecided = find(url, "Bo", { queue: "trio", bind: "::1", relay: () => new Promise(() => {}) });
  const impatient = find(url, "Cy", { queue: "trio" });
  await until(() => fleet.matches[0]?.match.players.length === 2);
  for (const search of [undecided, impatient]) search.cancel();
  await Promise.all(["Di", "Ed"].map((name) => find(url, name, { queue: "trio" })));
  expect([(await ada).route, questions]).toEqual(["relayed", 1]);
});

concurrentTest("the console lists the matches and reaches each, and the metrics count them", async () => {
  const { url, fleet } = await service();
  const [[ada], cy] = await Promise.all([duel(url), meet(url, "Cy", "table\n7")]);
  const heard = [];
  for (const match of [ada, cy]) match.on("chat", ({ text }) => heard.push([match === ada, text]));
  expect(await fleet.console("/matches")).toMatch(/^Matches \(2\):\n.*\n.*$/);
  expect(await fleet.console("/matches cy")).toMatch(
    /^Matches \(1\):\n {2}[\da-f]{8} \S+ key "table\\n7", running at tick \d+, .*: Cy$/,
  );
  expect(await fleet.console(`/match ${ada.invite} /players`)).toContain("Bo");
  await fleet.console(`/match ${ada.invite.toLowerCase()} to one`);
  await fleet.console("/say to all");
  await until(() => heard.length === 3);
  expect(heard.sort()).toEqual([
    [false, "to all"],
    [true, "to all"],
    [true, "to one"],
  ]);
  expect(await fleet.console("/match 12 /players")).toContain("No match fits");
  expect(await fleet.console("/kick Bo")).toContain("behind /match ID");
  expect(await fleet.console("/quit 1234")).toContain("/end ID");
  expect(await fleet.console("/status")).toContain("2 of 200 matches");
  await fleet.console(`/end ${cy.invite}`);
  await until(() => fleet.matches.length === 1 && cy.status === "closed");
  const metrics = await (await fetch(`${fleet.url}/metrics`)).text();
  for (const line of [
    'matches{queue="duel"} 1',
    "players 2",
    'endings_total{ending="stopped"} 1',
    'deliveries_total{to="program",outcome="delivered"} 1',
  ]) {
    expect(metrics).toContain(`lockstride_fleet_${line}\n`);
  }
  expect(await (await fetch(`${url}/metrics`)).text()).toContain("lockstride_fleets 1\n");
  expect((await fetch(`${fleet.url}/metrics`, { headers: { "x-forwarded-for": "192.0.2.1" } })).status).toBe(404);
  expect((await fetch(`${fleet.url}/healthz`)).status).toBe(200);
});

concurrentTest("a fleet is refused with another secret or none, and a data folder has one fleet", async () => {
  const dataDir = tempFolder();
  const { url } = await service({ dataDir });
  await expect(fleetAt(url, { fleetSecret: "another secret of some length" })).rejects.toThrow("another fleet secret");
  await expect(fleetAt((await coordinator()).url)).rejects.toThrow("Start it with --fleet-secret");
  await expect(fleetAt(url, { dataDir })).rejects.toThrow("already using the data folder");
});

test.each([
  [{ coordinator: undefined }, "needs the option coordinator"],
  [{ fleetSecret: "short" }, "at least 16 characters"],
  [{ maxMatches: 1001 }, "from 1 to 1000"],
  [{ maxMatch: 5 }, 'no option "maxMatch"'],
  [{ queues: [] }, "queues must be an object"],
  [{ fleetUrl: "https://example.com/a" }, "without a path"],
  [{ resultsUrl: "http://127.0.0.1:1/" }, "needs a resultsSecret"],
  [
    { resultsUrl: "http://127.0.0.1:1/", resultsSecret: "not base64, though it is long enough!" },
    "needs a resultsSecret",
  ],
  [{ resultsSecret: RESULTS_SECRET }, "resultsUrl must be given too"],
  [{ resultsUrl: "example.com/results", resultsSecret: RESULTS_SECRET }, "resultsUrl must be a URL"],
  [{ rconPort: 0 }, "needs an rconPassword"],
  [{}, "needs dataDir"],
  [{ ephemeral: false }, "needs dataDir"],
  [{ ephemeral: "no" }, "true or false"],
  [{ dataDir: "unused", ephemeral: true }, "not both"],
])("startFleet refuses %j", async (options, words) => {
  const starting = startFleet(game, { coordinator: "http://127.0.0.1:1", fleetSecret: FLEET_SECRET, ...options });
  await expect(starting).rejects.toMatchObject({ code: "invalid-option", message: expect.stringContaining(words) });
});
