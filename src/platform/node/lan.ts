import { createSocket, type Socket as DgramSocket } from "node:dgram";
import { once } from "node:events";
import { type Address, formatAddress, hostOf, isLoopback, portOf } from "../../base/address.ts";
import { LockstrideError } from "../../base/errors.ts";
import type { Lan, LanSocket } from "../../base/lan.ts";
import { listenFailure, rethrowIfMissing, systemCode } from "./failures.ts";
import { type Subnet, subnets } from "./interfaces.ts";
import { interfaceFor } from "./socket.ts";
import type { Receiver } from "./udp.ts";

const ALL_INTERFACES = "0.0.0.0";
/** Interfaces come and go, but listing them for every datagram would make a flood costly. */
const SUBNETS_FRESH_MS = 1000;

export const nodeLan: Lan = {
  async open({ port, bind }) {
    let socket: NodeLanSocket | undefined;
    try {
      const host = await interfaceFor(bind);
      if (host?.includes(":")) {
        const message = `LAN search uses IPv4 broadcasts, and ${bind} is IPv6. Bind to an IPv4 address, or to none.`;
        throw new LockstrideError("invalid-address", message);
      }
      socket = new NodeLanSocket(host === ALL_INTERFACES ? undefined : host);
      await socket.listen(port);
      return socket;
    } catch (error) {
      await socket?.close();
      throw listenFailure(error, port, bind);
    }
  },
};

class NodeLanSocket implements LanSocket {
  onDatagram: Receiver = () => {};
  /** The first one sends. */
  private readonly sockets: DgramSocket[] = [];
  private known = { subnets: [] as Subnet[], at: Number.NEGATIVE_INFINITY };

  constructor(private readonly host: string | undefined) {}

  async listen(port: number): Promise<void> {
    await this.listenAt(this.host ?? ALL_INTERFACES, port);
    this.sockets[0]!.setBroadcast(true);
    const broadcast = this.subnets[0]?.broadcast;
    if (port === 0 || this.host === undefined || !broadcast || broadcast === this.host) return;
    // On Unix a socket on one address hears no broadcasts. On Windows it does, and this address cannot be bound.
    await this.listenAt(broadcast, port).catch((error) => {
      if (systemCode(error) !== "EADDRNOTAVAIL") throw error;
    });
  }

  send(datagram: Uint8Array, to: Address): void {
    try {
      this.sockets[0]?.send(datagram, portOf(to), hostOf(to));
    } catch (error) {
      // The port is one that only a forged datagram comes from.
      rethrowIfMissing(error);
    }
  }

  broadcast(datagram: Uint8Array, port: number): void {
    // The loopback interface of macOS carries no broadcasts.
    const targets = this.subnets.map(({ host, broadcast }) =>
      process.platform === "darwin" && isLoopback(host) ? host : broadcast,
    );
    for (const host of new Set(targets)) this.send(datagram, formatAddress(host, port));
  }

  async close(): Promise<void> {
    await Promise.all(this.sockets.splice(0).map((socket) => new Promise<void>((done) => socket.close(done))));
  }

  private get subnets(): Subnet[] {
    const now = performance.now();
    if (now - this.known.at > SUBNETS_FRESH_MS) this.known = { subnets: subnets(this.host), at: now };
    return this.known.subnets;
  }

  private async listenAt(address: string, port: number): Promise<void> {
    const socket = createSocket({ type: "udp4", reuseAddr: port !== 0 });
    this.sockets.push(socket);
    const listening = once(socket, "listening");
    socket.bind({ address, port, exclusive: true });
    await listening;
    // A later error concerns one datagram, which is then lost like any other.
    socket.on("error", () => {});
    socket.on("message", (bytes, from) => {
      if (!this.subnets.some((subnet) => subnet.contains(from.address))) return;
      this.onDatagram(new Uint8Array(bytes), formatAddress(from.address, from.port));
    });
  }
}
