import { type Address, hostOf, isLoopback, portOf } from "../base/address.ts";
import type { Platform, Socket } from "../base/platform.ts";
import type { Candidates } from "../wire/signals.ts";

/** When each punch of a round leaves. A WebSocket loses nothing, so a browser sends the first alone. */
const PUNCH_TIMES_MS = [0, 40, 120, 300, 600];

const IP_AND_PORT = /^(?:(?:\d{1,3}\.){3}\d{1,3}|\[[0-9a-f:]+\]):\d{1,5}$/i;
/** Unspecified, link-local, multicast and broadcast addresses are nobody's to offer. */
const NOT_A_PEER = /^(?:0\.|169\.254\.|2(?:2[4-9]|[3-5]\d)\.|::$|::ffff:|fe[89ab]|ff)/i;
/** Below this are system services, which no peer may point this machine at. */
const MIN_PORT = 1024;
const WEB_PORTS = [80, 443];

/** The addresses of a peer that may be tried. `peerHost` is where the coordinator sees it. */
export function addressesToTry({ local, outside }: Candidates, peerHost: string): Address[] {
  return [...new Set([...local, ...outside])].filter((address) => {
    if (!IP_AND_PORT.test(address) || NOT_A_PEER.test(hostOf(address))) return false;
    const port = portOf(address);
    const isGamePort =
      (port >= MIN_PORT && port <= 0xffff) || (WEB_PORTS.includes(port) && hostOf(address) === peerHost);
    return isGamePort && (!isLoopback(hostOf(address)) || isLoopback(peerHost));
  });
}

/** Sends a datagram to each address a few times. Returns a function that stops. */
export function punch(
  platform: Platform,
  socket: Pick<Socket, "send" | "port">,
  datagram: Uint8Array,
  addresses: readonly Address[],
): () => void {
  const sendAll = () => {
    for (const address of addresses) socket.send(datagram, address);
  };
  sendAll();
  const timers = socket.port === null ? [] : PUNCH_TIMES_MS.slice(1).map((ms) => platform.setTimer(ms, sendAll));
  return () => {
    for (const cancel of timers) cancel();
  };
}
