import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { coturnFlags } from "../relays/coturn.ts";
import { metric } from "../relays/players.ts";
import type { Machine, Router } from "./rig/network.ts";
import { expectRoute, type Peer, play, Stage } from "./rig/stage.ts";

const SECRET = "a secret for the tests";
const TURN_PORT = 3478;
const METRICS_PORT = 9100;
const PATIENCE_MS = 20_000;

let stage: Stage;
let coturn: Machine;
let routers: Router[];
let browsers: [Peer, Peer];
let counterCount = 0;

function startCoturn(): void {
  const flags = coturnFlags(coturn.host, TURN_PORT, SECRET, mkdtempSync(join(tmpdir(), "coturn-")));
  coturn.spawn("turnserver", flags, { stdio: "ignore" });
}

/** Bytes that reach coturn from behind a router. */
function bytesFrom(router: Router, match: string): () => number {
  return coturn.count(`bytes${counterCount++}`, `ip saddr ${router.host} ${match}`, "bytes");
}

/** The built-in relay carries the match at first, and is let go once TURN has opened. */
async function expectOnlyCoturn(peers: readonly Peer[], counters: (() => number)[]): Promise<void> {
  const url = `http://${stage.server.host}:${METRICS_PORT}/`;
  await vi.waitUntil(async () => (await metric(url, "lockstride_relay_pipes")) === 0, PATIENCE_MS);
  const before = counters.map((bytes) => bytes());
  await stage.playWithoutCoordinator(peers);
  expect(counters.map((bytes, index) => bytes() > before[index]!)).not.toContain(false);
  for (const peer of peers) await expectRoute(peer, "relayed");
}

function leaveAfterwards(...peers: Peer[]): void {
  onTestFinished(async () => {
    for (const peer of peers) await peer.leave();
  });
}

// No punch gets through two symmetric routers.
beforeAll(async () => {
  stage = await Stage.open("IPv4", (network) => {
    coturn = network.machine();
    const url = `turn:${coturn.host}:${TURN_PORT}`;
    const metrics = ["--metrics-port", `${METRICS_PORT}`];
    return ["--turn", url, `${url}?transport=tcp`, "--turn-secret", SECRET, ...metrics];
  });
  startCoturn();
  routers = [stage.router("symmetric"), stage.router("symmetric")];
  browsers = await Promise.all([stage.player(routers[0], "Chromium"), stage.player(routers[1], "Firefox")]);
});
afterAll(() => stage.close());

test("with consent, two browsers play through coturn, and through the built-in relay once it has died", async () => {
  const [host, guest] = browsers;
  leaveAfterwards(guest, host);
  const invite = await host.host();
  const anything = routers.map((router) => bytesFrom(router, ""));
  await expect(guest.join(invite, { answer: false })).rejects.toMatchObject({ code: "relay-refused" });
  expect(anything.map((bytes) => bytes())).toEqual([0, 0]);

  const carried = routers.map((router) => bytesFrom(router, `udp dport ${TURN_PORT}`));
  await guest.join(invite, { answer: true });
  await expectOnlyCoturn(browsers, carried);
  console.log(`coturn got ${carried.map((bytes) => bytes()).join(" and ")} bytes.`);

  await coturn.kill();
  onTestFinished(startCoturn);
  for (const view of await play(browsers)) expect(view).toMatchObject({ route: "relayed", master: 0, outages: 0 });
  expect(await guest.questions()).toBe(2);
});

test("a browser reaches a Node host through coturn", async () => {
  const host = await stage.player("symmetric");
  const [guest] = browsers;
  leaveAfterwards(guest, host);
  const carried = bytesFrom(routers[0]!, `udp dport ${TURN_PORT}`);
  await guest.join(await host.host());
  await expectOnlyCoturn([host, guest], [carried]);
});

test("browsers without UDP play through coturn over TCP", async () => {
  const [guest, host] = browsers;
  leaveAfterwards(guest, host);
  for (const router of routers) router.become("UDP blocked");
  const carried = routers.map((router) => bytesFrom(router, `tcp dport ${TURN_PORT}`));
  await guest.join(await host.host());
  await expectOnlyCoturn(browsers, carried);
});
