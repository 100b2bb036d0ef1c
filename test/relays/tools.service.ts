import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { TURN_LIFETIME_SECONDS, turnServerFor } from "../../src/coordinator/relays/turn.ts";
import { startRelay } from "../../src/coordinator/start-relay.ts";
import { lockstride, ON_A_FREE_PORT } from "../cli/processes.ts";
import { connected, coordinator } from "../coordinator/rig.ts";
import { startRedis } from "../support/redis.ts";
import { loopbackSocket, startCoturn, TurnClient } from "./coturn.ts";
import { metric, RelayedMatch, waitFor } from "./players.ts";

const SECRET = "a secret for the tests";

test("coturn takes the coordinator's credentials until they expire, and keeps an allocation beyond that", async () => {
  const coturn = await startCoturn(SECRET);
  onTestFinished(coturn.stop);
  async function clientOf(turnSecret: string, secondsLeft: number) {
    const now = () => Date.now() - 1000 * (TURN_LIFETIME_SECONDS - secondsLeft);
    const service = await coordinator({ turn: `turn:127.0.0.1:${coturn.port}`, turnSecret }, { now });
    const server = (await (await connected(service)).client.turnServer())!;
    const socket = await loopbackSocket();
    onTestFinished(() => void socket.close());
    return new TurnClient(socket, coturn.port, server);
  }
  await expect((await clientOf(`not ${SECRET}`, 60)).allocate()).rejects.toThrow("401");
  await expect((await clientOf(SECRET, -2)).allocate()).rejects.toThrow("401");
  const client = await clientOf(SECRET, 3);
  expect(await client.allocate()).toBeGreaterThan(0);
  await sleep(4500);
  await client.refresh();
  await client.bindChannel(coturn.port + 1);
});

// Binding a channel only asks for permission. Nothing is sent to these addresses.
test("with the manual's deny list, coturn keeps players out of private networks", async () => {
  const lines = readFileSync("docs/reference/deploying.md", "utf8").match(/^denied-peer-ip=.*/gm)!;
  const coturn = await startCoturn(
    SECRET,
    lines.map((line) => `--${line}`),
  );
  onTestFinished(coturn.stop);
  const socket = await loopbackSocket();
  onTestFinished(() => void socket.close());
  const client = new TurnClient(socket, coturn.port, turnServerFor("ada", { urls: [], secret: SECRET }, Date.now()));
  await client.allocate();
  for (const host of ["10.0.0.1", "100.64.0.1", "100.127.255.254", "169.254.0.1", "172.31.0.1", "192.168.0.1"])
    await expect(client.bindChannel(9, host), host).rejects.toThrow("403");
  await client.bindChannel(9, "203.0.113.1");
});

test("a relay that is set up by its environment has metrics that promtool accepts", async () => {
  const service = await coordinator({ relay: false, relaySecret: SECRET });
  const settings = { COORDINATOR: service.url, RELAY_SECRET: SECRET, PORT: "0", BIND: "127.0.0.1", METRICS_PORT: "0" };
  for (const [name, value] of Object.entries(settings)) vi.stubEnv(`LOCKSTRIDE_${name}`, value);
  const relay = lockstride("relay");
  vi.unstubAllEnvs();
  const address = await relay.address();
  const url = `http://127.0.0.1:${(await relay.printed(/metrics on port (\d+)/))[1]}/`;
  const match = new RelayedMatch();
  onTestFinished(() => match.close());
  await match.seat([service.url], ["UDP", "WebSocket"]);

  const input = await (await fetch(`${url}metrics`)).text();
  expect(spawnSync("promtool", ["check", "metrics"], { input, encoding: "utf8" })).toMatchObject({
    status: 0,
    stderr: "",
  });
  expect(await metric(url, "lockstride_relayed_bytes_total")).toBeGreaterThan(500);
  expect([await metric(url, "lockstride_relay_pipes"), await metric(url, "lockstride_relay_ready")]).toEqual([1, 1]);
  expect((await fetch(`http://${address}/metrics`)).status).toBe(404);
});

test("in a cluster, players of two coordinators meet at a third one's relay, and move on when it is killed", async () => {
  const redis = await startRedis();
  onTestFinished(redis.close);
  const shared = { redis: redis.url, secret: SECRET, relaySecret: SECRET, relay: false };
  const urls = [(await coordinator(shared)).url, (await coordinator(shared)).url];
  const flags = ["--redis", redis.url, "--secret", SECRET, "--relay-secret", SECRET];
  const third = lockstride("coordinator", ...ON_A_FREE_PORT, ...flags);
  const thirdUrl = `http://${await third.address()}/`;
  const match = new RelayedMatch();
  onTestFinished(() => match.close());
  await match.seat(urls, ["UDP", "WebSocket"]);
  expect(await metric(thirdUrl, "lockstride_relay_pipes")).toBe(1);

  const relay = await startRelay({ port: 0, bind: "127.0.0.1", coordinator: urls[0]!, relaySecret: SECRET });
  onTestFinished(() => relay.close());
  await waitFor("the guest's coordinator knows of it", async () => (await metric(urls[1]!, "lockstride_relays")) === 2);
  match.watch();
  await third.stop("SIGKILL");
  await match.play();
  expect(match.mishaps.filter((text) => !/catching-up|running/.test(text))).toEqual([]);
  expect(await metric(relay.url, "lockstride_relayed_bytes_total")).toBeGreaterThan(0);
});
