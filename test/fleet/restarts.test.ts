// A copy of a running fleet's folder is what a crash would leave. These tests damage such copies, and start on them.

import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { openReplay } from "lockstride";
import { expect, vi } from "vitest";
import { checkedJson, readCheckedJson } from "../../src/fleet/checked-json.ts";
import { checkFleetOptions } from "../../src/fleet/options.ts";
import { RunningFleet } from "../../src/fleet/running-fleet.ts";
import { concurrentTest, onTestFinished } from "../support/concurrent.ts";
import { contest } from "./game.ts";
import {
  coordinator,
  duel,
  FLEET_SECRET,
  find,
  fleetAt,
  game,
  idleProcess,
  meet,
  playsOn,
  service,
  tempFolder,
  until,
} from "./rig.ts";

vi.setConfig({ maxConcurrency: 16 });
idleProcess();

function copyOf(dataDir, copy = tempFolder()) {
  cpSync(dataDir, copy, { recursive: true, filter: (path) => !/\.(lock|unfinished)$/.test(path) });
  return copy;
}

function edit(path, change) {
  writeFileSync(path, change(readFileSync(path, "latin1")), "latin1");
}

/** The folder of a fleet that has crashed in a match of three, after Cy left. */
async function crashed() {
  const original = tempFolder();
  const { url, fleet } = await service({ dataDir: original, queues: { three: { players: 3 } } });
  const [ada, , cy] = await Promise.all(["Ada", "Bo", "Cy"].map((name) => find(url, name, { queue: "three" })));
  await cy.leave();
  await until(() => ada.players.length === 2);
  await playsOn(ada, 30);
  const [{ id }] = fleet.matches;
  const dataDir = copyOf(original);
  await fleet.close();
  return { url, id, dataDir, fileOf: (name) => joinPath(dataDir, "matches", id, name) };
}

const flipped = (text, at) => text.slice(0, at) + String.fromCharCode(text.charCodeAt(at) ^ 1) + text.slice(at + 1);
const leavesOf = ({ players }) => Object.fromEntries(players.map(({ name, left }) => [name, left]));

for (const [trouble, words, harm, rules] of [
  ["other rules", "other rules", () => {}, contest("2")],
  ["a damaged turn", "journal is damaged", (path) => edit(path, (text) => flipped(text, text.length - 100))],
  ["a damaged snapshot", "damaged", (path) => edit(path, (text) => flipped(text, 60))],
  ["no journal", "no journal", (path) => rmSync(path)],
]) {
  concurrentTest(`after a restart with ${trouble}, the match has failed, and its result says so`, async () => {
    const { url, id, dataDir, fileOf } = await crashed();
    harm(fileOf("world.journal"));
    const { results } = await fleetAt(url, { dataDir }, rules);
    await until(() => results.length > 0 && !existsSync(fileOf("")));
    expect(results).toMatchObject([{ id, ending: "failed", result: null, reason: expect.stringContaining(words) }]);
    expect(leavesOf(results[0])).toEqual({ Ada: "disconnected", Bo: "disconnected", Cy: "left" });
    expect((await openReplay(game, new Uint8Array(await (await fetch(results[0].replay)).arrayBuffer()))).start).toBe(
      0,
    );
  });
}

concurrentTest("torn ends and a lost part of the replay stop no match, nor does a silent coordinator", async () => {
  const { dataDir, fileOf } = await crashed();
  edit(fileOf("world.journal"), (text) => text.slice(0, -3));
  edit(fileOf("match.jsonl"), (text) => `${text}\n{"format":1,"player":{"seat":7}}\n{"format":1,"pla`);
  writeFileSync(fileOf(`replays/${readdirSync(fileOf("replays"))[0]}`), "");
  const away = await coordinator();
  await away.close();
  const fleet = await fleetAt(away.url, { dataDir });
  expect(fleet.matches[0].match.tick).toBeGreaterThan(25);
  await fleet.close();
  expect(fleet.results).toMatchObject([{ ending: "stopped", replay: expect.any(String), players: [{}, {}, {}] }]);
});

concurrentTest("a damaged record is left as it is, and the fleet starts", async () => {
  const { url, dataDir, fileOf } = await crashed();
  edit(fileOf("match.jsonl"), (text) => text.replace(/"secret":"./, '"secret":"z'));
  const fleet = await fleetAt(url, { dataDir });
  await playsOn(await find(url, "Di", { queue: "solo" }));
  expect([fleet.matches.length, fleet.results, existsSync(fileOf("world.journal"))]).toEqual([1, [], true]);
});

concurrentTest("a crash right after the end changes nothing in the result, even with other rules", async () => {
  const original = tempFolder();
  const { url, fleet } = await service({ dataDir: original });
  const [ada] = await duel(url);
  await playsOn(ada);
  // Made here, since the fleet's listeners may run in another test's context, which would remove it.
  const dataDir = tempFolder();
  fleet.matches[0].match.on("status", (status) => status === "ended" && copyOf(original, dataDir));
  ada.send("win");
  await until(() => fleet.results.length > 0);
  const next = await fleetAt(url, { dataDir }, contest("2"));
  await until(() => next.results.length > 0);
  expect(next.results).toEqual([{ ...fleet.results[0], replay: expect.stringContaining(next.url) }]);
  expect(readdirSync(joinPath(dataDir, "matches"))).toEqual([]);
});

concurrentTest("a ban outlasts a crash", async () => {
  const original = tempFolder();
  const { url, fleet } = await service({ dataDir: original });
  const { invite } = await meet(url, "Ada", "table");
  await meet(url, "Bo", "table");
  await fleet.console(`/match ${invite} /ban Bo`);
  const dataDir = copyOf(original);
  await fleet.close();
  expect(await (await fleetAt(url, { dataDir })).console(`/match ${invite} /bans`)).toContain("Bo");
});

for (const [line, status] of [
  ["/pause", "paused"],
  ["/players", "running"],
]) {
  concurrentTest(`after ${line} and two crashes, a match is ${status} once a player is back`, async () => {
    let dataDir = tempFolder();
    let { url, fleet } = await service({ dataDir });
    const { invite } = await meet(url, "Ada", "table", { identity: "Ada" });
    await fleet.console(`/match ${invite} ${line}`);
    for (const awaited of [status, "paused"]) {
      await until(() => fleet.matches[0].match.status === awaited);
      dataDir = copyOf(dataDir);
      await fleet.close();
      fleet = await fleetAt(url, { dataDir });
    }
    const { match } = fleet.matches[0];
    const ada = await meet(url, "Ada", "table", { identity: "Ada" });
    expect(ada.invite).toBe(invite);
    await until(() => match.players.some(({ connected }) => connected));
    // A resume would have been ordered before this.
    match.setSpeed("fast");
    await until(() => match.speed === "fast");
    expect(match.status).toBe(status);
  });
}

concurrentTest("a stored result with a changed digit is not sent, and holds up no drain", async () => {
  const dataDir = tempFolder();
  const { url, fleet } = await service({ dataDir, onResult: () => Promise.reject(new Error("the ladder is down")) });
  const matches = await Promise.all(["Ada", "Bo"].map((name) => find(url, name, { queue: "solo" })));
  const [sound, damaged] = fleet.matches.map(({ id }) => id);
  for (const match of matches) match.send("win");
  await until(() => !fleet.matches.some(({ id }) => existsSync(joinPath(dataDir, "matches", id, "match.jsonl"))));
  const copy = copyOf(dataDir);
  edit(joinPath(copy, `results/program/${damaged}.json`), (text) => text.replace('"winner":0', '"winner":1'));
  const next = await fleetAt(url, { dataDir: copy });
  await next.drain();
  expect(next.results.map(({ id }) => id)).toEqual([sound]);
  expect(readdirSync(joinPath(copy, "results/program"))).toEqual([`${damaged}.json`]);
});

concurrentTest("no change of one bit gets past the check of a stored line", async () => {
  const value = { data: { winner: 1, name: "Zoë", 7: [null, 0.5] } };
  const text = checkedJson(value);
  expect(readCheckedJson(text)).toEqual(value);
  const damaged = Array.from(text, (_, at) => [flipped(text, at), text.slice(0, at)]).flat();
  expect(damaged.filter(readCheckedJson)).toEqual([]);
});

concurrentTest("a fleet whose disk fails leaves the matches to others, and keeps a result once it can", async () => {
  const dataDir = tempFolder();
  const { url, fleet } = await service({ dataDir, onResult: () => Promise.reject(new Error("the ladder is down")) });
  const ada = await find(url, "Ada", { queue: "solo" });
  await playsOn(ada, 50);
  const [{ id }] = fleet.matches;
  const sound = await fleetAt(url, { maxMatches: 1 });
  const blocked = ["matches", "results"].map((name) => joinPath(dataDir, name));
  for (const path of blocked) {
    rmSync(path, { recursive: true, force: true, maxRetries: 3 });
    writeFileSync(path, "");
  }
  await find(url, "Bo", { queue: "solo" });
  expect([sound.matches.length, (await fetch(`${fleet.url}/healthz`)).status]).toEqual([1, 503]);
  ada.send("win");
  await until(async () => (await fleet.console("/status")).includes("delivered: 1"));
  for (const path of blocked) rmSync(path);
  await playsOn(await find(url, "Cy", { queue: "solo" }));
  await until(() => existsSync(joinPath(dataDir, `results/program/${id}.json`)));
});

concurrentTest("a journal that has fallen behind is gone until it is whole again", async () => {
  const { url } = await coordinator({ fleetSecret: FLEET_SECRET });
  const options = { coordinator: url, fleetSecret: FLEET_SECRET, port: 0, bind: "127.0.0.1", dataDir: tempFolder() };
  const fleet = await RunningFleet.start(checkFleetOptions(game, options));
  onTestFinished(() => fleet.drain(0));
  await meet(url, "Ada", "table");
  const [{ id, journal }] = fleet.matches.values();
  const path = joinPath(options.dataDir, "matches", id, "world.journal");
  await until(() => !journal.writing);
  journal.writer.fail(new Error("no space left on device"));
  expect([existsSync(path), fleet.objection]).toEqual([false, expect.stringContaining("no space left")]);
  await until(() => existsSync(path) && !fleet.objection);
});
