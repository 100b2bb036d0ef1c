import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join as joinPath } from "node:path";
import { findMatch, joinOrHost } from "lockstride";
import { startFleet } from "lockstride/server";
import { Webhook } from "standardwebhooks";
import { beforeAll, vi } from "vitest";
import { SearchClient } from "../../src/connect/search-client.ts";
import { scenarioOf } from "../../src/fleet/recover.ts";
import { rulebookOf } from "../../src/game/rulebook.ts";
import { keysFromIdentity } from "../../src/link/keys.ts";
import { checkSearch } from "../../src/options/search-options.ts";
import { nodePlatform } from "../../src/platform/node/platform.ts";
import { coordinator, until } from "../coordinator/rig.ts";
import { onTestFinished } from "../support/concurrent.ts";
import game from "./game.ts";

export { coordinator, game, until };
export const FLEET_SECRET = "a fleet secret for the tests";
export const RESULTS_SECRET = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;

/** For a file whose fleets share their process with the players: only `share` counts as their load. */
export function idleProcess() {
  const busy = { share: 0 };
  beforeAll(() => {
    const spy = vi.spyOn(performance, "eventLoopUtilization").mockImplementation(() => ({ utilization: busy.share }));
    return () => spy.mockRestore();
  });
  return busy;
}

export function tempFolder() {
  const path = mkdtempSync(joinPath(tmpdir(), "lockstride-fleet-"));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

export async function fleetAt(url, options = {}, rules = game) {
  const results = [];
  const fleet = await startFleet(rules, {
    coordinator: url,
    fleetSecret: FLEET_SECRET,
    port: 0,
    bind: "127.0.0.1",
    ephemeral: !options.dataDir,
    queues: { duel: { players: 2 }, solo: { players: 1 } },
    onResult: (result) => void results.push(result),
    ...options,
  });
  onTestFinished(() => fleet.close());
  return Object.assign(fleet, { results, url: `http://127.0.0.1:${fleet.port}` });
}

/** A coordinator with one fleet. */
export async function service(options = {}, coordinatorOptions = {}) {
  const { url, close } = await coordinator({ fleetSecret: FLEET_SECRET, ...coordinatorOptions });
  return { url, close, fleet: await fleetAt(url, options) };
}

/** A search that is cancelled, and a match that is left, when the test ends. */
function tracked(call, url, options, rules) {
  const cancelling = new AbortController();
  const progress = [];
  const onProgress = (step) => progress.push(step);
  const found = call(rules, { coordinator: url, bind: "127.0.0.1", signal: cancelling.signal, onProgress, ...options });
  const search = Object.assign(found, {
    progress,
    match: undefined,
    error: undefined,
    cancel: () => cancelling.abort(),
    at: (stage) => until(() => progress.at(-1)?.stage === stage),
  });
  const settled = found.then(
    (match) => Object.assign(search, { match }).match,
    (error) => void Object.assign(search, { error }),
  );
  onTestFinished(async () => {
    cancelling.abort();
    await (await settled)?.leave();
  });
  return search;
}

export function find(url, name, options = {}, rules = game) {
  return tracked(findMatch, url, { name, queue: "duel", ...options }, rules);
}

export function meet(url, name, key, options = {}, rules = game) {
  return tracked(joinOrHost, url, { name, key, ...options }, rules);
}

/** Searches as `name`, and never goes where it is sent. `wish` replaces parts of its request. */
export function noShow(url, name, options = {}, wish = {}) {
  const rules = rulebookOf(game);
  const plan = checkSearch(
    options.key ? "joinOrHost" : "findMatch",
    rules,
    options.key ? options : { queue: "duel", ...options },
  );
  const request = {
    ...plan.wish,
    id: "1",
    game: rules.name,
    version: rules.version,
    scenario: scenarioOf(rules),
    ...wish,
  };
  const heard = { waiting: undefined, outcome: undefined, losses: 0 };
  const client = new SearchClient(nodePlatform, new URL(url), keysFromIdentity(name), request, {
    waiting: (news) => void Object.assign(heard, news ? { waiting: news } : { losses: heard.losses + 1 }),
    ended: (outcome) => void Object.assign(heard, { outcome }),
  });
  onTestFinished(() => client.close());
  return Object.assign(heard, { close: () => client.close() });
}

export function duel(url, first = "Ada", second = "Bo") {
  const party = { key: first, size: 2 };
  return Promise.all([find(url, first, { party }), find(url, second, { party })]);
}

export function namesIn(match) {
  return match.players.map(({ name }) => name).sort();
}

export function playsOn(match, ticks = 5) {
  const goal = match.tick + ticks;
  return until(() => match.tick >= goal);
}

/** Takes results as a studio would, with the reference library's check. `status` is what it answers. */
export async function backend() {
  const state = {
    status: 204,
    requests: [],
    taken: () => state.requests.filter(({ status }) => status === 204),
    url: "",
  };
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const payload = new Webhook(RESULTS_SECRET).verify(body, request.headers);
    state.requests.push({ ...payload, id: request.headers["webhook-id"], status: state.status });
    response.writeHead(state.status, { location: "/elsewhere" }).end();
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  state.url = `http://127.0.0.1:${server.address().port}/results`;
  return state;
}
