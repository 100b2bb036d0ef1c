import { execFile } from "node:child_process";
import { createSocket, Socket } from "node:dgram";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { networkInterfaces } from "node:os";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import { listenFailure } from "../../src/platform/node/failures.ts";
import { nodePlatform } from "../../src/platform/node/platform.ts";
import { UdpPipe } from "../../src/platform/node/udp.ts";
import {
  FIRST_MESSAGE_TIMEOUT_MS,
  IDLE_TIMEOUT_MS,
  MAX_MESSAGE_BYTES,
} from "../../src/platform/node/websocket-peers.ts";
import { MAX_CONNECTIONS } from "../../src/platform/node/websockets.ts";
import { inbox, openOnLoopback } from "./sockets.ts";

const hasIpv6 = Object.values(networkInterfaces()).some((list) => list?.some(({ address }) => address === "::1"));
const loopbacks = hasIpv6 ? ["127.0.0.1", "[::1]"] : ["127.0.0.1"];

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

async function dial(port: number | null, host = "127.0.0.1"): Promise<WebSocket> {
  const client = new WebSocket(`ws://${host}:${port}`);
  onTestFinished(() => client.terminate());
  await once(client, "open");
  return client;
}

test.each(loopbacks)("one port carries UDP and WebSocket on %s", async (host) => {
  const server = inbox(await nodePlatform.openSocket({ port: 0 }));
  const client = await openOnLoopback(host);
  client.socket.send(Uint8Array.of(1), `${host}:${server.socket.port}`);
  const first = await server.next();
  expect(first).toStrictEqual({ bytes: Uint8Array.of(1), from: `${host}:${client.socket.port}` });
  server.socket.send(Uint8Array.of(2), first.from);
  expect(await client.next()).toStrictEqual({ bytes: Uint8Array.of(2), from: `${host}:${server.socket.port}` });

  const page = await dial(server.socket.port, host);
  page.send(new Uint8Array(1201));
  const { bytes, from } = await server.next();
  expect([bytes, from.replace(/\d+$/, ""), page.extensions]).toStrictEqual([new Uint8Array(1201), `ws/${host}:`, ""]);
  const [message, closed] = [once(page, "message"), once(page, "close")];
  server.socket.send(Uint8Array.of(3), from);
  server.socket.release(from);
  expect(await message).toEqual([Buffer.of(3), true]);
  await closed;
});

test("works on a machine without IPv6", async () => {
  const open = UdpPipe.open;
  vi.spyOn(UdpPipe, "open").mockImplementation((family, ...rest) =>
    family === 6 ? Promise.reject(Object.assign(new Error(), { code: "EAFNOSUPPORT" })) : open(family, ...rest),
  );
  const { socket, next } = inbox(await nodePlatform.openSocket({ port: 0 }));
  socket.send(Uint8Array.of(1), (await socket.resolve("localhost", socket.port!, false))[0]!);
  expect((await next()).bytes).toEqual(Uint8Array.of(1));
  await expect(socket.resolve("::1", 1, false)).rejects.toMatchObject({ code: "unreachable" });
});

test("resolve spells an address as its answers will", async () => {
  const { socket } = await openOnLoopback();
  expect(await socket.resolve("::FFFF:7f00:1", 9, false)).toEqual(["127.0.0.1:9"]);
  await expect(socket.resolve("127.0.0.1", 9, true)).rejects.toMatchObject({ code: "invalid-address" });
});

test("send never throws, and what was sent before close arrives", async () => {
  const [a, b] = [await openOnLoopback(), await openOnLoopback()];
  const to = `127.0.0.1:${b.socket.port}`;
  for (const bad of ["", "127.0.0.1:0", "127.0.0.1:99999", "ws/127.0.0.1:1"]) a.socket.send(Uint8Array.of(0), bad);
  a.socket.send(new Uint8Array(70_000), to);
  a.socket.send(Uint8Array.of(1), to);
  await a.socket.close();
  a.socket.send(Uint8Array.of(2), to);
  expect((await b.next()).bytes).toEqual(Uint8Array.of(1));
});

test("a port that is taken for either protocol is refused, and nothing is left open", async () => {
  const tcp = createServer().listen(0, "127.0.0.1");
  await once(tcp, "listening");
  const options = { port: (tcp.address() as AddressInfo).port, bind: "127.0.0.1" };
  const refusal = { code: "port-in-use", message: expect.stringContaining(`Port ${options.port}`) };
  await expect(nodePlatform.openSocket(options)).rejects.toMatchObject(refusal);
  await once(tcp.close(), "close");
  const udp = createSocket("udp4").bind(options.port, "127.0.0.1");
  await once(udp, "listening");
  await expect(nodePlatform.openSocket(options)).rejects.toMatchObject(refusal);
  await once(udp.close(), "close");
  await (await nodePlatform.openSocket(options)).close();
});

test("other failures to listen name their fix", async () => {
  await expect(nodePlatform.openSocket({ port: 70_000 })).rejects.toMatchObject({ code: "invalid-option" });
  for (const bind of ["203.0.113.77", ""]) {
    await expect(nodePlatform.openSocket({ port: 0, bind })).rejects.toMatchObject({ code: "invalid-address" });
  }
  expect(listenFailure({ code: "EACCES" }, 80, undefined).message).toMatch(/port 80.*1024/);
  expect(listenFailure({ code: "ENOTFOUND" }, 0, "typo").message).toMatch(/"typo".*127\.0\.0\.1/);
});

test("plain HTTP is told what the port is for", async () => {
  expect((await fetch(`http://127.0.0.1:${(await openOnLoopback()).socket.port}`)).status).toBe(426);
});

test("text and oversized messages end their connection alone", async () => {
  const { socket, next } = await openOnLoopback();
  const honest = await dial(socket.port);
  for (const message of ["text", new Uint8Array(MAX_MESSAGE_BYTES + 1)]) {
    const client = await dial(socket.port);
    client.send(message);
    await once(client, "close");
  }
  honest.send(Uint8Array.of(1));
  expect((await next()).bytes).toEqual(Uint8Array.of(1));
});

test("a WebSocket that is never used goes first, and one that falls idle later", async () => {
  const { socket, next } = await openOnLoopback();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const [unused, used] = [await dial(socket.port), await dial(socket.port)];
  for (let round = 0; round < 3; round++) {
    used.send(Uint8Array.of(round));
    await next();
    vi.advanceTimersByTime(round === 0 ? FIRST_MESSAGE_TIMEOUT_MS : IDLE_TIMEOUT_MS - 1);
    if (round === 0) await once(unused, "close");
  }
  vi.advanceTimersByTime(1);
  expect((await once(used, "close"))[0]).toBe(1006);
});

test("datagrams for a peer that does not read are dropped, not kept", async () => {
  const { socket, next } = await openOnLoopback();
  const page = await dial(socket.port);
  page.send(Uint8Array.of(1));
  const { from } = await next();
  let received = 0;
  page.on("message", () => received++);
  const datagram = new Uint8Array(1200);
  for (let count = 0; count < 50_000; count++) socket.send(datagram, from);
  socket.release(from);
  await once(page, "close");
  expect(received).toBeGreaterThan(200);
  expect(received).toBeLessThan(25_000);
});

test("connections beyond the limit are closed", async () => {
  const { socket } = await openOnLoopback();
  async function open() {
    const connection = connect(socket.port!, "127.0.0.1").on("error", () => {});
    onTestFinished(() => void connection.destroy());
    await once(connection, "connect");
    return connection;
  }
  const accepted = [];
  while (accepted.length < MAX_CONNECTIONS) accepted.push(await open());
  await once((await open()).resume(), "close");
  expect(accepted.filter((connection) => connection.destroyed)).toEqual([]);
});

test("a function that the runtime lacks is not taken for a lost datagram", async () => {
  const pipe = await UdpPipe.open(4, "127.0.0.1", 0, () => {});
  onTestFinished(() => pipe.close());
  expect(() => pipe.send(Uint8Array.of(1), "127.0.0.1", 0)).not.toThrow();
  vi.spyOn(Socket.prototype, "send").mockImplementation(() => Object().missing());
  expect(() => pipe.send(Uint8Array.of(1), "127.0.0.1", pipe.port)).toThrow("missing is not a function");
});

test("after close, nothing keeps the process alive", async () => {
  const script = fileURLToPath(new URL("./open-and-close.ts", import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, ["--import", "tsx", script], { timeout: 30_000 });
  expect(stdout).toBe("closed\n");
});
