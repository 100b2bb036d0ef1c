// Two coordinators in this process, on a real Redis.

import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { browse, host, join, signUp } from "lockstride";
import { startRelay } from "lockstride/server";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { PER_ADDRESS } from "../../src/coordinator/limits.ts";
import type { CoordinatorOptions } from "../../src/coordinator/options.ts";
import { MAX_SIGNAL_BYTES } from "../../src/wire/coordinator.ts";
import counter from "../cli/games/counter.ts";
import { emptyFolder } from "../cli/processes.ts";
import { ask, connected, coordinator, Machine, until } from "../coordinator/rig.ts";
import { type RedisServer, startRedis } from "../support/redis.ts";
import { balancer } from "./balancer.ts";

const PASSWORD = "hunter2";
const bind = "127.0.0.1";

let redis: RedisServer;
beforeAll(async () => {
  redis = await startRedis(PASSWORD);
});
afterAll(() => redis.close());
beforeEach(async () => void (await redis.call("flushall")));

/** They share their secret and their accounts through one data folder. */
async function pair(options: CoordinatorOptions = {}) {
  const shared = { redis: redis.url, dataDir: emptyFolder(), ...options };
  return Promise.all([coordinator(shared), coordinator(shared)]);
}

test("a host at one coordinator is found, verified and joined through the other, and friends see it", async () => {
  const [a, b] = await pair({ login: "required" });
  const account = ({ url }: { url: string }, username: string) =>
    signUp({ coordinator: url, username, password: "a long password" });
  const [ada, bo] = await Promise.all([account(a, "Ada"), account(b, "Bo")]);
  await ask(b, "v1/friends/request", bo.token, { username: "Ada" });
  await ask(a, "v1/friends/accept", ada.token, { username: "Bo" });
  const options = { visibility: "public", verifiedOnly: true, port: 0 } as const;
  const hosted = await host(counter, { ...options, bind, coordinator: a.url, account: ada });
  onTestFinished(() => hosted.leave());
  const entry = await until(async () => (await browse(counter, { coordinator: b.url, account: bo, friends: true }))[0]);
  expect(entry).toMatchObject({ invite: hosted.invite, friends: ["Ada"] });
  const joined = await join(counter, entry!, { bind, coordinator: b.url, account: bo });
  onTestFinished(() => joined.leave());
  joined.send("add", { amount: 5 });
  await until(() => hosted.state.total === 5);
  expect(hosted.players).toMatchObject([{ name: "Ada" }, { name: "Bo", verified: true }]);

  for (const { url } of [a, b]) {
    const input = await (await fetch(`${url}/metrics`)).text();
    expect(input).toMatch(/^lockstride_connections_total\{rung="direct",outcome="connected"\} \d/m);
    expect(input).toMatch(/^lockstride_relayed_bytes_total/m);
    expect(input).toMatch(/^lockstride_request_duration_seconds_bucket/m);
    execFileSync("promtool", ["check", "metrics"], { input });
  }
});

test("signals cross whole and in order, with the sender's name", async () => {
  const [a, b] = await pair();
  const [ada, bo] = [await connected(a), await connected(b)];
  const payloads = Array.from({ length: 50 }, (_, at) => new Uint8Array(at ? at : MAX_SIGNAL_BYTES).fill(255 - at));
  for (const payload of payloads) ada.client.signal(bo.fingerprint, payload);
  await until(() => bo.signals.length === payloads.length);
  expect(bo.signals).toEqual(payloads.map((payload) => ({ from: ada.fingerprint, fromHost: bind, payload })));
});

test("a holder is pinged, succeeded and told so across coordinators", async () => {
  const [a, b] = await pair();
  const [ada, bo] = [new Machine(a), await connected(b)];
  const successors = { secret: ada.successor, isOwner: false, seats: [ada.fingerprint, bo.fingerprint] };
  await ada.register({ seats: successors.seats });
  expect(await bo.client.checkMaster(ada.code, ada.fingerprint)).toBe("answers");
  expect(await bo.register(successors)).toMatchObject({ reason: expect.stringMatching(/still answers/) });
  ada.isFrozen = true;
  await until(
    async () => (await bo.client.checkMaster(ada.code, ada.fingerprint)) === "gone" || bo.results.at(-1)!.accepted,
  );
  await until(() => bo.results.at(-1)!.accepted);
  ada.client.close();

  const again = new Machine(a, ada.identity);
  expect(await again.register({ matchId: "new", seats: successors.seats })).toMatchObject({ accepted: true });
  await until(() => bo.results.some(({ reason }) => reason?.includes("taken the invite code over")));
  bo.client.register(undefined);
  again.isFrozen = true;
  expect(await bo.client.checkMaster(ada.code, ada.fingerprint)).toBe("gone");
  again.client.close();
  await expect.poll(() => bo.client.lookUp(ada.code)).toEqual({ state: "between-hosts" });
  expect(await bo.client.checkMaster(ada.code, ada.fingerprint)).toBe("gone");
});

test("of two connections with one key the newer wins, at whichever coordinator, for as long as it lasts", async () => {
  const [a, b] = await pair();
  const older = await connected(a, "same");
  const newer = await connected(b, "same");
  await until(() => older.sent.length >= 3);
  expect([older.client.lastFailure, older.connections, newer.connections]).toEqual([
    expect.stringMatching(/newer/),
    1,
    1,
  ]);
  newer.client.close();
  await until(() => older.client.isConnected);
});

test("a coordinator that was cut off does not take back the code of a host that has moved meanwhile", async () => {
  const secret = "a secret for the tests";
  const redisPorts = [redis.port];
  const wayToRedis = await balancer(redisPorts);
  const a = await coordinator({ secret, redis: wayToRedis.url.replace("http://", `redis://:${PASSWORD}@`) });
  const b = await coordinator({ secret, redis: redis.url });
  const ports = [a.port];
  const front = await balancer(ports);
  const ada = new Machine(front);
  await ada.register();

  // What answers there now is no Redis.
  redisPorts[0] = ports[0] = b.port;
  wayToRedis.abandon()();
  const tellOfLoss = front.abandon();
  await until(() => ada.results.length === 2);
  redisPorts[0] = redis.port;
  await until(async () => (await ask(a, "readyz")).status === 200);
  // It writes what it holds within half a second.
  await sleep(1000);
  tellOfLoss();
  await until(async () => (await (await fetch(`${a.url}/metrics`)).text()).includes("lockstride_machines 0"));
  await a.close();
  expect((await ask(b, "v1/games?game=farm")).body.games).toMatchObject([{ invite: ada.code }]);
});

test("an address's wrong codes are counted once for the cluster", async () => {
  const [a, b] = await pair();
  const machines = await Promise.all([a, a, b, b].map((service) => connected(service)));
  const each = PER_ADDRESS.wrongCodes[1] / 2;
  const tries = machines.flatMap(({ client }) => Array.from({ length: each }, () => client.lookUp("0000-0000-0000")));
  const refused = (await Promise.allSettled(tries)).filter(({ status }) => status === "rejected");
  expect(refused.length).toBeGreaterThan(each);
});

test("a relay that announces itself to one coordinator is handed out by the other", async () => {
  const relaySecret = "a secret for the relays";
  const [a, b] = await pair({ relay: false, relaySecret });
  const relay = await startRelay({ port: 0, bind, relaySecret, coordinator: a.url });
  onTestFinished(() => relay.close());
  const ada = await connected(b);
  await until(async () => (await ask(b, "v1/relays")).body.relays.length > 0);
  expect((await ask(b, "v1/relays")).body.relays).toMatchObject([{ udpPort: relay.port }]);
  expect(await ada.client.relayTickets()).toHaveLength(2);
});

test("a coordinator with another secret is refused, until the others have stopped", async () => {
  const first = await coordinator({ redis: redis.url, secret: "the secret of the first" });
  const other = { redis: redis.url, secret: "the secret of the second" };
  await expect(coordinator(other)).rejects.toThrow(/have another secret.*--secret/);
  await expect(coordinator({ redis: redis.url })).rejects.toThrow(/have another secret/);
  await first.close();
  expect((await ask(await coordinator(other), "readyz")).status).toBe(200);
});

test("clusters in two of one server's databases keep apart", async () => {
  const one = await coordinator({ redis: `${redis.url}/1` });
  const two = await coordinator({ redis: `${redis.url}/2` });
  const first = new Machine(one, "same");
  await first.register();
  expect(await (await connected(two, "same")).client.lookUp(first.code)).toEqual({ state: "unknown" });
  expect([(await first.client.lookUp(first.code)).state, first.connections]).toEqual(["open", 1]);
});

test("a Redis that cannot be used is named, and its password is not", async () => {
  for (const [url, cause] of [
    [redis.url.replace(PASSWORD, `${PASSWORD}x`), /WRONGPASS/],
    [redis.url.replace(`:${PASSWORD}@`, ""), /NOAUTH/],
    [`${redis.url}/99`, /out of range/],
    [redis.url.replace(/\d+$/, "1"), /ECONNREFUSED/],
    [redis.url.replace(PASSWORD, `${PASSWORD}/%`), /not a valid URL/],
  ] as const) {
    const { message } = await coordinator({ redis: url }).then(
      () => new Error("It started."),
      (error) => error,
    );
    expect(message).toMatch(cause);
    expect(message).not.toContain(PASSWORD);
  }
});
