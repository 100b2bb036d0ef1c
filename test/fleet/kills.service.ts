// Fleets, coordinators and Redis as real processes, each of which is killed or frozen in turn.

import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join as joinPath } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openReplay } from "lockstride";
import { expect, vi } from "vitest";
import { PREFIX } from "../../src/coordinator/redis/scripts.ts";
import { balancer } from "../cluster/balancer.ts";
import { concurrentTest, onTestFinished } from "../support/concurrent.ts";
import { startRedis } from "../support/redis.ts";
import { contest } from "./game.ts";
import { COORDINATOR_SECRET, commands } from "./processes.ts";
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
  noShow,
  playsOn,
  RESULTS_SECRET,
  tempFolder,
} from "./rig.ts";

// All run at once, so each lasts about as long as the file.
vi.setConfig({ maxConcurrency: 16, testTimeout: 180_000 });
idleProcess();
const { coordinatorProcess, fleetProcess } = commands();

function until(condition) {
  return vi.waitUntil(condition, { timeout: 60_000, interval: 100 });
}

const preparations: Promise<void>[] = [];

/**
 * Starting processes is the heavy part, so each test calls `ready` once its own are up, and waits there for the others.
 * They go on one at a time, the last first, since all their players share this process.
 */
function scenario(name: string, body: (ready: () => Promise<void>) => Promise<void>): void {
  concurrentTest(name, () => {
    let prepared!: () => void;
    const number = preparations.push(new Promise((resolve) => (prepared = resolve)));
    return body(async () => {
      prepared();
      await Promise.all(preparations);
      await sleep(1000 * (preparations.length - number));
    }).finally(prepared);
  });
}

async function reporting() {
  const [receiver, dataDir] = [await backend(), tempFolder()];
  const flags = ["--data-dir", dataDir, "--results-url", receiver.url, "--results-secret", RESULTS_SECRET];
  return { receiver, dataDir, flags, results: () => receiver.taken().map(({ data }) => data) };
}

scenario("a match outlives three kills of its fleet, with each command run once", async (ready) => {
  const options = { fleetSecret: FLEET_SECRET, secret: COORDINATOR_SECRET };
  const first = await coordinator(options);
  const { receiver, dataDir, flags, results } = await reporting();
  let fleet = await fleetProcess(first.url, flags);
  await ready();
  const [ada, bo, cy] = await Promise.all(["Ada", "Bo", "Cy"].map((name) => find(first.url, name, { queue: "three" })));
  const [id] = readdirSync(joinPath(dataDir, "matches"));
  await cy.leave();
  await until(() => ada.players.length === 2);
  let sent = 0;
  const scoring = setInterval(() => {
    for (const match of [ada, bo]) match.send("score");
    sent++;
  }, 200);
  onTestFinished(() => clearInterval(scoring));
  async function restart(port) {
    await fleet.stop("SIGKILL");
    fleet = await fleetProcess(first.url, flags, { port });
    const goal = sent + 3;
    await until(() => [ada, bo].every(({ seat }) => ada.state.points.get(seat) >= goal));
  }
  await restart(fleet.port);
  await restart(0);
  await first.close();
  await restart(fleet.port);
  clearInterval(scoring);
  await until(() => [ada, bo].every(({ seat }) => ada.state.points.get(seat) >= sent));

  receiver.status = 503;
  ada.send("win");
  await until(() => receiver.requests.length > 0);
  await fleet.stop("SIGKILL");
  receiver.status = 204;
  fleet = await fleetProcess(first.url, flags, { port: fleet.port });
  await until(() => results().length > 0);
  const [result] = results();
  expect(new Set(receiver.requests.map((request) => JSON.stringify([request.id, request.data]))).size).toBe(1);
  expect(result).toMatchObject({ id, ending: "finished", tick: ada.tick, result: { winner: ada.seat } });
  expect(new Map(result.result.points)).toEqual(
    new Map([
      [ada.seat, sent],
      [bo.seat, sent],
      [cy.seat, 0],
    ]),
  );
  expect(Object.fromEntries(result.players.map(({ name, left }) => [name, left]))).toEqual({
    Ada: null,
    Bo: null,
    Cy: "left",
  });

  const replay = await openReplay(game, new Uint8Array(await (await fetch(result.replay)).arrayBuffer()));
  while (replay.step());
  expect([replay.start, replay.tick, replay.checksum]).toEqual([0, result.tick, ada.checksum]);
  expect(replay.state.points).toEqual(ada.state.points);
  expect(readdirSync(joinPath(dataDir, "matches"))).toEqual([]);
});

scenario("SIGTERM drains beside the next version, and a second signal ends the rest with results", async (ready) => {
  const { url } = await coordinator({ fleetSecret: FLEET_SECRET });
  const { flags, results } = await reporting();
  const rconPassword = "an RCON password";
  const [old, next] = await Promise.all([
    fleetProcess(url, [...flags, "--rcon-password", rconPassword, "--rcon-port", "0", "--log-format", "json"]),
    fleetProcess(url, [], { isSecondVersion: true }),
  ]);
  await ready();
  const [quick, [slow]] = await Promise.all([find(url, "Quick", { queue: "solo" }), duel(url)]);
  old.signal("SIGTERM");
  await old.printed(/draining: 2 matches/);
  expect((await fetch(`${old.url}/readyz`)).status).toBe(503);
  const late = find(url, "Late", { queue: "solo" });
  const modern = await find(url, "New", { queue: "solo" }, contest("2"));
  quick.send("win");
  await expect(late).rejects.toMatchObject({ code: "incompatible" });
  await playsOn(slow);
  const input = await (await fetch(`${old.url}/metrics`)).text();
  expect(execFileSync("promtool", ["check", "metrics"], { input, encoding: "utf8" })).toBe("");

  const { code, stdout, stderr } = await old.stop();
  expect([code, stderr]).toEqual([0, ""]);
  expect(results().map(({ ending }) => ending)).toEqual(["finished", "stopped"]);
  await until(() => slow.status === "closed");
  for (const secret of [FLEET_SECRET, RESULTS_SECRET.slice(6), rconPassword]) expect(stdout).not.toContain(secret);
  expect(stdout).not.toMatch(/[\da-f]{64}/);
  await playsOn(modern);
  await modern.leave();
  expect((await next.stop()).code).toBe(0);
});

scenario("rules that hang or kill their process cost one more start, and then end alone", async (ready) => {
  const { url } = await coordinator({ fleetSecret: FLEET_SECRET });
  const { flags, results } = await reporting();
  const env = { CONTEST_CRASHES: "true" };
  const fleet = await fleetProcess(url, flags, { env: { CONTEST_HANGS: "true" } });
  await ready();
  const [sick, sound] = await Promise.all(["Sick", "Sound"].map((name) => find(url, name, { queue: "solo" })));
  await playsOn(sound);
  sick.send("cause", { trouble: "crash" });
  const { stderr } = await fleet.ended;
  const restart = () => fleetProcess(url, flags, { env, port: fleet.port });
  await expect(restart()).rejects.toThrow("Ended before");
  await restart();
  sound.send("win");
  await until(() => results().length === 2);
  const { id } = results().find(({ ending }) => ending === "failed");
  expect(stderr).toContain(`The rules of match ${id.slice(0, 8)} have not returned for 10 s.`);
  expect(
    results()
      .map(({ ending, players }) => [players[0].name, ending])
      .sort(),
  ).toEqual([
    ["Sick", "failed"],
    ["Sound", "finished"],
  ]);
});

scenario("a key waits for its match while that fleet restarts on another port", async (ready) => {
  let skippedMs = 0;
  const { url } = await coordinator({ fleetSecret: FLEET_SECRET }, { now: () => Date.now() + skippedMs });
  const flags = ["--data-dir", tempFolder()];
  const fleet = await fleetProcess(url, flags);
  await ready();
  const ada = await meet(url, "Ada", "table");
  const spare = await fleetAt(url);
  await fleet.stop("SIGKILL");
  await until(() => ada.status === "reconnecting");
  skippedMs = 20_000;
  const bo = meet(url, "Bo", "table");
  await bo.at("searching");
  await fleetProcess(url, flags);
  await expectOneMatch([ada, bo]);
  expect([namesIn(ada), spare.matches]).toEqual([["Ada", "Bo"], []]);
});

scenario("a fleet that gets little of the CPU takes no match, and blames none", async (ready) => {
  const { url } = await coordinator({ fleetSecret: FLEET_SECRET });
  const fleet = await fleetProcess(url);
  await ready();
  const ada = await find(url, "Ada", { queue: "solo" });
  ada.send("cause", { trouble: "spin" });
  const answers = [];
  for (const end = performance.now() + 7000; performance.now() < end; ) {
    fleet.signal("SIGSTOP");
    answers.push(fetch(`${fleet.url}/readyz`).then((response) => response.text()));
    await sleep(180);
    fleet.signal("SIGCONT");
    await sleep(20);
  }
  expect((await Promise.all(answers)).join()).toContain("short of CPU");
  expect(ada.status).not.toBe("closed");
  await playsOn(await find(url, "Bo", { queue: "solo" }));
});

/** Two coordinators on a Redis. `leader` is the matchmaker. Only the `victim` is a process, since those are slow to start. */
async function cluster(hasFleets, victim?) {
  const redis = await startRedis();
  onTestFinished(() => redis.close());
  const start = (role) =>
    role === victim
      ? coordinatorProcess(["--fleet-secret", FLEET_SECRET, "--redis", redis.url])
      : coordinator({
          redis: redis.url,
          secret: COORDINATOR_SECRET,
          fleetSecret: hasFleets ? FLEET_SECRET : undefined,
        });
  const leader = await start("leader");
  await until(() => redis.call("HGET", `${PREFIX}matchmaker`, "leader"));
  return { redis, leader, other: await start("other") };
}

async function expectOneMatch(searches) {
  const matches = await Promise.all(searches);
  await until(() => matches.every(({ players }) => players.length === matches.length));
  expect(new Set(matches.map(({ invite }) => invite)).size).toBe(1);
  await Promise.all(matches.map((match) => playsOn(match)));
  return matches;
}

const sinceOf = ({ waiting }) => waiting.waitProof.split(" ")[0];

scenario("a key keeps its match through a lone coordinator's crash", async (ready) => {
  const flags = ["--data-dir", tempFolder()];
  const first = await coordinatorProcess(flags);
  await ready();
  const ada = await meet(first.url, "Ada", "table");
  await first.stop("SIGKILL");
  const second = await coordinatorProcess(flags, first.port);
  await expectOneMatch([ada, meet(second.url, "Bo", "table"), meet(second.url, "Cy", "table")]);
  expect(namesIn(ada)).toEqual(["Ada", "Bo", "Cy"]);
});

for (const hasFleets of [true, false]) {
  const where = hasFleets ? "on a fleet" : "without a fleet";
  scenario(`${where}, a key has one match on two coordinators, also once Redis has lost everything`, async (ready) => {
    const { redis, leader, other } = await cluster(hasFleets);
    const areAll = (status) => async () =>
      (await Promise.all([leader, other].map(({ url }) => fetch(`${url}/readyz`)))).every((it) => it.status === status);
    if (hasFleets) await fleetProcess(other.url);
    await ready();
    const everywhere = (names) => names.map((name, index) => meet([leader, other][index % 2].url, name, "table"));
    const early = await expectOneMatch(everywhere(["Ada", "Bo", "Cy", "Di"]));
    const waiting = find(other.url, "Waiting");
    await waiting.at("searching");
    await redis.kill();
    await until(areAll(503));
    await redis.start();
    await until(areAll(200));
    await Promise.all([
      expectOneMatch([...early, ...everywhere(["Ed", "Flo"])]),
      expectOneMatch([waiting, find(leader.url, "Late")]),
    ]);
  });
}

for (const [role, signal] of [
  ["leader", "SIGKILL"],
  ["leader", "SIGSTOP"],
  ["other", "SIGSTOP"],
]) {
  scenario(`searches and a placement outlast ${signal} of the ${role}`, async (ready) => {
    const { leader, other } = await cluster(true, role);
    const [victim, survivor] = role === "leader" ? [leader, other] : [other, leader];
    const ports = [victim.port];
    const front = await balancer(ports);
    const { flags, results } = await reporting();
    const fleet = await fleetProcess(front.url, flags);
    await ready();
    const waiting = [find(front.url, "Ada", { queue: "three" }), find(survivor.url, "Bo", { queue: "three" })];
    const patient = noShow(front.url, "Patient", { party: { key: "late", size: 2 } });
    await until(() => patient.waiting && waiting.every(({ progress }) => progress.at(-1)?.stage === "searching"));
    const since = sinceOf(patient);
    // A fleet that stands still holds the placement open.
    fleet.signal("SIGSTOP");
    const placed = [find(front.url, "Cy"), find(survivor.url, "Di")];
    await until(() => placed.every(({ progress }) => progress.some(({ stage }) => stage !== "connecting")));
    victim.signal(signal);
    ports[0] = survivor.port;
    patient.waiting = undefined;
    fleet.signal("SIGCONT");

    const [pair, three] = await Promise.all([
      expectOneMatch(placed),
      expectOneMatch([...waiting, find(survivor.url, "Ed", { queue: "three" })]),
    ]);
    await until(() => patient.losses > 0 && patient.waiting);
    expect(sinceOf(patient)).toBe(since);
    if (signal === "SIGSTOP") {
      // What it remembers must not come back to life.
      victim.signal("SIGCONT");
      await victim.printed(/Redis is back/);
      await expectOneMatch([find(victim.url, "Flo"), find(survivor.url, "Gus")]);
    }
    for (const [match] of [pair, three]) match.send("win");
    await until(() => results().length === 2);
    expect(
      results()
        .map(({ players }) => players.map(({ name }) => name).sort())
        .sort(),
    ).toEqual([
      ["Ada", "Bo", "Ed"],
      ["Cy", "Di"],
    ]);
  });
}
