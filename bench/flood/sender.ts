// Sends junk and handshake openings to one port on loopback, and never answers. Arguments: the port, and a rate.

import { randomFillSync } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { Code, LINK_VERSION, MAX_DATAGRAM_BYTES } from "../../src/wire/datagrams.ts";
import { LOOPBACK } from "./game.ts";

const SOURCE_PORTS = 64;
const LONGEST_FLOOD_MS = 60_000;
/** Half are openings, which are the dearest to answer. A length is right for its code unless it is left to chance. */
const KINDS: { code?: number; bytes?: number }[] = [
  { code: Code.hello, bytes: 32 },
  { code: Code.open, bytes: 65 },
  { code: Code.hello, bytes: 32 },
  { code: Code.open, bytes: 65 },
  { code: Code.packet },
  { code: Code.finish, bytes: 100 },
  { bytes: MAX_DATAGRAM_BYTES + 1 },
  {},
];

const [port, perSecond] = process.argv.slice(2).map(Number) as [number, number];
const sockets = Array.from({ length: SOURCE_PORTS }, () => createSocket("udp4").on("error", () => {}));
await Promise.all(sockets.map((socket) => once(socket.bind(0, LOOPBACK), "listening")));
for (const socket of sockets) socket.connect(port, LOOPBACK);
await Promise.all(sockets.map((socket) => once(socket, "connect")));

const startedAt = performance.now();
let datagrams = 0;
const timer = setInterval(() => {
  const elapsedMs = performance.now() - startedAt;
  if (elapsedMs > LONGEST_FLOOD_MS) process.exit(1);
  for (; datagrams < (elapsedMs * perSecond) / 1000; datagrams++) {
    const { code, bytes = 1 + (datagrams % MAX_DATAGRAM_BYTES) } = KINDS[datagrams % KINDS.length]!;
    const datagram = randomFillSync(Buffer.allocUnsafe(bytes));
    if (code !== undefined) datagram[0] = code;
    if (code === Code.hello) datagram[7] = LINK_VERSION;
    sockets[Math.floor(datagrams / KINDS.length) % SOURCE_PORTS]!.send(datagram);
  }
}, 1);

process.on("message", () => {
  clearInterval(timer);
  process.send!({ datagrams, seconds: (performance.now() - startedAt) / 1000 });
});
process.on("disconnect", () => process.exit());
process.send!("on");
