// A coordinator with every way to sign in, a fleet with a running match, and stand-ins for whom they ask. All on loopback.

import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { exportJWK, generateKeyPair } from "jose";
import type { Platform } from "../../../src/base/platform.ts";
import { findMatch } from "../../../src/index.ts";
import { nodePlatform } from "../../../src/platform/node/platform.ts";
import { startCoordinator, startFleet } from "../../../src/server.ts";
import game from "../../fleet/game.ts";

export const LOOPBACK = "127.0.0.1";
export const FLEET_SECRET = "a fleet secret for the fuzzer";
export const REDIRECT_URI = "http://localhost/";
const DISCORD_USER = "205519959982473217";

/** Something running that takes damaged input. */
export interface Target {
  readonly name: string;
  /** Its part of a run, relative to the others. */
  readonly share: number;
  /** Gives it one input. Resolves to whether that was taken, and rejects for an answer that no input may get. */
  next(): Promise<boolean>;
}

export type Scene = Awaited<ReturnType<typeof openScene>>;

export async function until(condition: () => unknown, what: string): Promise<void> {
  for (const deadline = performance.now() + 15_000; !condition(); await sleep(2)) {
    if (performance.now() > deadline) throw new Error(`Waited in vain until ${what}.`);
  }
}

/** Discord, Steam and an OpenID issuer in one. `distort` makes the bytes of each answer. */
async function openUpstream() {
  const { privateKey, publicKey } = await generateKeyPair("ES256");
  const keys = { keys: [{ ...(await exportJWK(publicKey)), kid: "first" }] };
  const faithfully = (answer: object, _path: string): Uint8Array => Buffer.from(JSON.stringify(answer));
  function answerTo(path: string): object {
    if (path === "/keys") return keys;
    if (path.startsWith("/.well-known")) return { issuer: url, jwks_uri: `${url}/keys` };
    if (path.endsWith("/token")) return { access_token: "token", scope: "identify" };
    if (path.endsWith("/@me")) return { id: DISCORD_USER, username: "bo", global_name: "Bo" };
    if (path.includes("/activity-instances/")) return { instance_id: path.split("/").at(-1), users: [DISCORD_USER] };
    if (path.includes("Friend")) return { friendslist: { friends: [{ steamid: "2", relationship: "friend" }] } };
    return { response: { params: { result: "OK", steamid: "76561198000000001", publisherbanned: false } } };
  }
  const server = createServer((request, response) => {
    const path = request.url!.split("?")[0]!;
    request.resume();
    response.end(upstream.distort(answerTo(path), path));
  });
  await once(server.listen(0, LOOPBACK), "listening");
  const url = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`;
  const upstream = {
    url,
    privateKey,
    faithfully,
    distort: faithfully,
    close: () => server.close().closeAllConnections(),
  };
  return upstream;
}

export async function openScene() {
  const closers: (() => unknown)[] = [];
  const errors: string[] = [];
  const { warn } = console;
  const { eventLoopUtilization } = performance;
  console.warn = (...parts) => void (/ ERROR |internal error/i.test(parts.join(" ")) && errors.push(parts.join(" ")));
  // The fuzzer shares the fleet's process, and would make it too busy to take a match.
  performance.eventLoopUtilization = () => ({ idle: 1, active: 0, utilization: 0 });
  const folder = mkdtempSync(join(tmpdir(), "lockstride-fuzz-"));
  const upstream = await openUpstream();
  const listening = { port: 0, bind: LOOPBACK, limitScale: 1_000_000 };
  const coordinator = await startCoordinator({
    ...{ ...listening, login: "optional", fleetSecret: FLEET_SECRET },
    ...{ loginIssuer: upstream.url, loginAudience: "game" },
    ...{ steamApiKey: "key", steamAppId: [480, 481], steamUrl: upstream.url },
    ...{ discordClientId: "1", discordClientSecret: "secret", discordBotToken: "bot", discordUrl: upstream.url },
    discordRedirectUri: [REDIRECT_URI],
  });
  /** Where players host a queue's matches. */
  const fleetless = await startCoordinator({ ...listening, login: "optional" });
  const fleetOptions = {
    ...listening,
    fleetSecret: FLEET_SECRET,
    queues: { solo: { players: 1 } },
    maxCpuPercent: 100,
  };
  const dataDir = join(folder, "fleet");
  const replayUrls: string[] = [];
  const fleet = await startFleet(game, {
    ...{ ...fleetOptions, coordinator: coordinator.url, dataDir },
    onResult: ({ replay }) => replay && replayUrls.push(replay),
  });

  /** What players have sent to the fleet's port, one of each kind and size. */
  const datagrams = new Map<string, Uint8Array>();
  const platform: Platform = {
    ...nodePlatform,
    async openSocket(options) {
      const socket = await nodePlatform.openSocket(options);
      const send = socket.send.bind(socket);
      socket.send = (bytes, to) => {
        if (to.endsWith(`:${fleet.port}`)) datagrams.set(`${bytes[0]} ${bytes.length}`, new Uint8Array(bytes));
        send(bytes, to);
      };
      return socket;
    },
  };
  const play = () => findMatch(game, { coordinator: coordinator.url, bind: LOOPBACK, queue: "solo", platform });
  const finished = await play();
  finished.send("win");
  await until(() => replayUrls.length > 0, "a match has a replay");
  await finished.leave();
  const bystander = await play();
  bystander.send("score");

  return {
    ...{ upstream, coordinator, fleetless, fleet, fleetOptions, folder, dataDir, bystander, datagrams, closers },
    /** What the servers have logged as errors. */
    errors,
    replayUrl: new URL(replayUrls[0]!),
    /** Throws unless the running match goes on, and a new player gets one. */
    async checkService(): Promise<void> {
      const goal = bystander.tick + 5;
      await until(() => bystander.tick >= goal, "the running match goes on");
      await (await play()).leave();
    },
    async close(): Promise<void> {
      for (const close of closers) await close();
      await bystander.leave();
      for (const server of [fleet, coordinator, fleetless, upstream]) await server.close();
      rmSync(folder, { recursive: true });
      console.warn = warn;
      performance.eventLoopUtilization = eventLoopUtilization;
    },
  };
}
