// Made-up and damaged messages on each socket of a coordinator and of a fleet, and from a coordinator that lies.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { type ClientOptions, WebSocket, WebSocketServer } from "ws";
import { fleetAuthorization } from "../../../src/coordinator/secret.ts";
import type { ShapeSpec } from "../../../src/game/field-spec.ts";
import type { Random } from "../../../src/game/types.ts";
import { findMatch, joinOrHost, LockstrideError } from "../../../src/index.ts";
import { fingerprintOf, keysFromIdentity } from "../../../src/link/keys.ts";
import { x25519 } from "../../../src/link/x25519.ts";
import { startFleet } from "../../../src/server.ts";
import * as wire from "../../../src/wire/coordinator.ts";
import { Code } from "../../../src/wire/datagrams.ts";
import { FLEET_PATH, FROM_FLEET, fromFleet, TO_FLEET, toFleet } from "../../../src/wire/fleet-socket.ts";
import {
  decodeTicket,
  encodeRelayControl,
  RELAY_COOKIE_BYTES,
  RELAY_PATH,
  RELAY_TOKEN_BYTES,
  RelayCode,
} from "../../../src/wire/relay.ts";
import { FROM_SEARCHER, fromSearcher, SEARCH_PATH, TO_SEARCHER, toSearcher } from "../../../src/wire/search-socket.ts";
import game from "../../fleet/game.ts";
import { invent, mutate, mutateText, oneOf } from "../mutate.ts";
import { FLEET_SECRET, LOOPBACK, type Scene, type Target, until } from "./scene.ts";

/** Made-up searches and fleets stay connected for a while, so that they meet each other. */
const MAX_OPEN_SOCKETS = 60;
/** Not the game of the real fleet, whose players must not be sent to a made-up address. */
const MADE_UP_GAME = { game: "word", version: "1", scenario: 0 };

type Peer = WebSocket & { readonly heard: Uint8Array[] };

/** Resolves once the other end has read all that was sent, to whether it has kept the connection. */
function isKept(socket: WebSocket): Promise<boolean> {
  return new Promise((resolve) => {
    if (socket.readyState !== WebSocket.OPEN) return resolve(false);
    const closed = () => resolve(false);
    socket.once("close", closed).once("pong", () => resolve(Boolean(socket.off("close", closed))));
    socket.ping();
  });
}

function deliver(socket: WebSocket, bytes: Uint8Array): Promise<boolean> {
  if (socket.readyState === WebSocket.OPEN) socket.send(bytes);
  return isKept(socket);
}

export async function socketTargets(
  scene: Scene,
  random: Random,
  signedIn: { pass: string; token: string },
): Promise<Target[]> {
  const { coordinator, fleet } = scene;
  const keyPairs = ["a", "b", "c", "d", "e", "f"].map(keysFromIdentity);
  const words = [
    "word",
    "solo",
    "discord:i-0",
    "ab".repeat(32),
    scene.bystander.invite!,
    signedIn.token,
    signedIn.pass,
  ];
  words.push(...keyPairs.map(({ publicKey }) => fingerprintOf(publicKey)));
  const perhapsMutated = (bytes: Uint8Array) => (random.int(0, 2) ? bytes : mutate(random, bytes));
  const madeUp = (table: Record<string, ShapeSpec>, kind = oneOf(random, Object.keys(table))) =>
    ({ kind, ...invent(random, table[kind]!, words) }) as never as Record<string, never>;
  const open: WebSocket[] = [];
  scene.closers.push(() => open.map((socket) => socket.terminate()));

  async function dial(port: number, path: string, options: ClientOptions = {}): Promise<Peer> {
    const socket = Object.assign(new WebSocket(`ws://${LOOPBACK}:${port}/${path}`, options), {
      heard: [] as Uint8Array[],
    });
    socket.on("error", () => {}).on("message", (bytes: Buffer) => socket.heard.push(new Uint8Array(bytes)));
    await once(socket, "open");
    if (open.push(socket) > MAX_OPEN_SOCKETS) open.shift()!.terminate();
    return socket;
  }
  const withPass = { headers: { authorization: `Bearer ${signedIn.pass}` } };
  const asFleet = { headers: { authorization: fleetAuthorization(FLEET_SECRET) } };

  /** A true answer to the challenge, without which nothing behind it is reached. */
  async function proofFor(socket: Peer) {
    await until(() => socket.heard[0], "a challenge comes");
    const challenge = wire.fromCoordinator.decode(socket.heard[0]!) as wire.CoordinatorMessage<"challenge">;
    const { publicKey, secretKey } = oneOf(random, keyPairs);
    const shared = x25519.getSharedSecret(secretKey, challenge.publicKey);
    return { publicKey, proof: wire.identityProof(shared, challenge.nonce, publicKey) };
  }

  async function search(): Promise<boolean> {
    const socket = await dial(oneOf(random, [coordinator, scene.fleetless]).port, SEARCH_PATH);
    const request = { ...madeUp(FROM_SEARCHER), ...MADE_UP_GAME, ...(await proofFor(socket)) };
    const token = oneOf(random, [undefined, undefined, signedIn.token, signedIn.pass, "word"]);
    await deliver(socket, perhapsMutated(fromSearcher.encode({ ...request, token } as never)));
    await until(() => socket.heard[1] || socket.readyState !== WebSocket.OPEN, "a search is answered");
    return socket.heard.length > 1;
  }

  async function announceFleet(): Promise<boolean> {
    const socket = await dial(coordinator.port, FLEET_PATH, asFleet);
    socket.on("message", (bytes: Buffer) => {
      const message = toFleet.decode(new Uint8Array(bytes));
      if (message?.kind !== "place") return;
      socket.send(fromFleet.encode({ ...madeUp(FROM_FLEET, "placed"), holder: message.holder } as never));
    });
    const message = { ...madeUp(FROM_FLEET, random.int(0, 7) ? "status" : "placed"), ...MADE_UP_GAME };
    return deliver(socket, perhapsMutated(fromFleet.encode(message as never)));
  }

  async function connect(options?: ClientOptions): Promise<Peer> {
    const socket = await dial(coordinator.port, wire.CONNECT_PATH, options);
    await deliver(socket, wire.fromMachine.encode({ kind: "hello", ...(await proofFor(socket)), yields: false }));
    return socket;
  }

  let machine: Peer | undefined;
  async function speakAsMachine(): Promise<boolean> {
    if (machine?.readyState !== WebSocket.OPEN) machine = await connect(oneOf(random, [{}, withPass, asFleet]));
    const secret = keyPairs[random.int(0, 1)]!.publicKey;
    const bytes = perhapsMutated(wire.fromMachine.encode({ ...madeUp(wire.FROM_MACHINE), secret } as never));
    const message = wire.fromMachine.decode(bytes);
    // The coordinator would send a probe to a claim's port, which is not the fuzzer's.
    return deliver(
      machine,
      message?.kind === "claim" ? wire.fromMachine.encode({ ...message, port: undefined }) : bytes,
    );
  }

  const asker = await connect();
  asker.send(wire.fromMachine.encode({ kind: "askRelay", id: 1, suspects: [] }));
  const pairOf = () => asker.heard.map(wire.fromCoordinator.decode).find((it) => it?.kind === "tickets")?.pair;
  await until(pairOf, "the coordinator gives relay tickets");
  const ticket = decodeTicket(pairOf()!.own)!;
  const [token, cookie] = [new Uint8Array(RELAY_TOKEN_BYTES), new Uint8Array(RELAY_COOKIE_BYTES)];
  const bind = encodeRelayControl({ code: RelayCode.bind, endId: ticket.endId, ticket, token, serial: 1, cookie });
  async function passToRelay(): Promise<boolean> {
    const socket = await dial(coordinator.port, RELAY_PATH, withPass);
    await deliver(socket, perhapsMutated(bind));
    return socket.heard.length > 0;
  }

  const udp = createSocket("udp4").bind(0, LOOPBACK);
  scene.closers.push(() => udp.close());
  let player: Peer | undefined;
  async function sendToFleet(): Promise<boolean> {
    const samples = [...scene.datagrams.values()];
    // Only a greeting is answered without a link, so it gets a part of its own.
    const sample = random.int(0, 3) ? oneOf(random, samples) : samples.find((it) => it[0] === Code.hello)!;
    const bytes = mutate(random, sample, oneOf(random, samples));
    udp.send(bytes, fleet.port, LOOPBACK);
    if (player?.readyState !== WebSocket.OPEN) player = await dial(fleet.port, "");
    await deliver(player, bytes);
    return player.heard.splice(0).length > 0;
  }

  const id = fleet.matches.at(-1)!.id.slice(0, 8);
  const lines = ["/help", "/status", "/matches a", `/match ${id} /players`, `/match ${id}`, "/say hello", "/end 0000"];
  async function typeAtFleet(): Promise<boolean> {
    const reply = await fleet.console(mutateText(random, oneOf(random, lines)));
    return !/^(Unknown command|A fleet's commands)/.test(reply);
  }

  // The coordinator that lies. It has no other service, so what it sends anyone to does not answer.
  const liar = new WebSocketServer({ host: LOOPBACK, port: 0 });
  await once(liar, "listening");
  const liarPort = (liar.address() as AddressInfo).port;
  const liarUrl = `http://${LOOPBACK}:${liarPort}`;
  const offers: string[] = [];
  let fleetLine: WebSocket | undefined;
  let onSearch = (_socket: WebSocket) => {};
  liar.on("connection", (socket, { url }) => {
    socket.on("error", () => {});
    if (url === `/${SEARCH_PATH}`) return onSearch(socket);
    if (url !== `/${FLEET_PATH}`) return socket.terminate();
    fleetLine = socket.on("message", (bytes: Buffer) => {
      const message = fromFleet.decode(new Uint8Array(bytes));
      if (message?.kind !== "status") return;
      offers.splice(0, offers.length, ...message.offers);
      socket.send(toFleet.encode({ kind: "accepted", version: wire.COORDINATOR_VERSION, seenAs: LOOPBACK }));
    });
  });
  const misled = await startFleet(game, { ...scene.fleetOptions, coordinator: liarUrl, ephemeral: true });
  scene.closers.push(() => misled.close().then(() => liar.close()));

  async function placeOnFleet(): Promise<boolean> {
    await until(() => offers.length > 0, "the fleet offers a match");
    const holder = offers.shift()!;
    const secret = random.int(0, 3) ? { secret: "ab".repeat(32) } : {};
    await deliver(fleetLine!, toFleet.encode({ ...madeUp(TO_FLEET, "place"), holder, ...secret } as never));
    await sleep(5);
    return (await misled.console(`/end ${holder}`)).includes("is ended");
  }

  async function answerSearch(): Promise<boolean> {
    const cancelling = new AbortController();
    // A made-up address is not the fuzzer's to dial.
    const address = oneOf(random, [undefined, { host: "", udpPort: fleet.port, webPort: fleet.port, secure: false }]);
    const news = toSearcher.encode({ ...madeUp(TO_SEARCHER), address } as never);
    onSearch = (socket) => void deliver(socket, news).then(() => sleep(10).then(() => cancelling.abort()));
    const options = { coordinator: liarUrl, bind: LOOPBACK, signal: cancelling.signal };
    const found = random.int(0, 1) ? findMatch(game, options) : joinOrHost(game, { ...options, key: "key" });
    return found.then(
      (match) => match.leave().then(() => true),
      (error) => {
        if (error instanceof LockstrideError) return error.code === "aborted";
        throw new Error(`A foreign exception for ${JSON.stringify(toSearcher.decode(news))}`, { cause: error });
      },
    );
  }

  return [
    { name: "search socket", share: 20, next: search },
    { name: "fleet socket", share: 20, next: announceFleet },
    { name: "machine socket", share: 60, next: speakAsMachine },
    { name: "Activity's relay socket", share: 10, next: passToRelay },
    { name: "fleet's shared port", share: 100, next: sendToFleet },
    { name: "fleet's console", share: 40, next: typeAtFleet },
    { name: "placements on a fleet", share: 3, next: placeOnFleet },
    { name: "answers to a search", share: 5, next: answerSearch },
  ];
}
