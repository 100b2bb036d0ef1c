import { createServer, type RequestListener, type Server } from "node:http";
import type { Socket as TcpSocket } from "node:net";
import { type WebSocket, WebSocketServer } from "ws";
import { type Address, formatAddress, isLoopback } from "../../base/address.ts";
import { listenTcp } from "./tcp.ts";
import type { Receiver } from "./udp.ts";

export const MAX_CONNECTIONS = 1024;
/** A classroom behind one router fits. Loopback is exempt, since a reverse proxy brings everyone from there. */
const MAX_CONNECTIONS_PER_HOST = 256;
export const FIRST_MESSAGE_TIMEOUT_MS = 10_000;
export const IDLE_TIMEOUT_MS = 60_000;
/** Above the largest datagram, so that the link layer sees and counts an oversized one. */
export const MAX_MESSAGE_BYTES = 4096;
const MAX_BUFFERED_BYTES = 256 * 1024;
const CLOSE_TIMEOUT_MS = 500;
const CLOSE_GOING_AWAY = 1001;

const explainPort: RequestListener = (_request, response) => {
  response.writeHead(426, { "content-type": "text/plain; charset=utf-8", upgrade: "websocket" });
  response.end("This port hosts a Lockstride match. Join it from the game.\n");
};

/** A dual-stack listener reports IPv4 peers as `::ffff:a.b.c.d`. */
export function unmapped(host: string): string {
  return host.replace(/^::ffff:(?=\d+\.)/i, "");
}

/** Accepts WebSockets, and carries a datagram in each binary message. */
export class WebSocketPipe {
  private readonly server: Server;
  private readonly peers = new Map<Address, WebSocket>();
  private readonly connections = new Set<TcpSocket>();
  private readonly connectionsByHost = new Map<string, number>();
  private readonly upgrader = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    perMessageDeflate: false,
    autoPong: false,
    maxPayload: MAX_MESSAGE_BYTES,
  });

  constructor(private readonly receive: Receiver) {
    const timeouts = { headersTimeout: FIRST_MESSAGE_TIMEOUT_MS, requestTimeout: FIRST_MESSAGE_TIMEOUT_MS };
    this.server = createServer({ ...timeouts, connectionsCheckingInterval: 1000, noDelay: true }, explainPort);
    this.server.timeout = IDLE_TIMEOUT_MS;
    this.server.maxConnections = MAX_CONNECTIONS;
    this.server.on("connection", (connection) => this.count(connection));
    this.server.on("upgrade", (request, connection, head) => {
      const { remoteAddress = "", remotePort = 0 } = request.socket;
      const address = `ws/${formatAddress(unmapped(remoteAddress), remotePort)}`;
      this.upgrader.handleUpgrade(request, connection, head, (peer) => this.accept(peer, address));
    });
  }

  async listen(host: string | undefined, port: number): Promise<void> {
    await listenTcp(this.server, host, port);
  }

  send(datagram: Uint8Array, to: Address): void {
    const peer = this.peers.get(to);
    if (peer && hasRoom(peer)) peer.send(datagram);
  }

  release(address: Address): void {
    const peer = this.peers.get(address);
    if (!peer) return;
    this.peers.delete(address);
    void closeGracefully(peer);
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.upgrader.close();
    await Promise.all([...this.peers.values()].map(closeGracefully));
    for (const connection of this.connections) connection.destroy();
    await closed;
  }

  private count(connection: TcpSocket): void {
    const host = unmapped(connection.remoteAddress ?? "");
    const others = this.connectionsByHost.get(host) ?? 0;
    if (others >= MAX_CONNECTIONS_PER_HOST && !isLoopback(host)) {
      connection.destroy();
      return;
    }
    this.connections.add(connection);
    this.connectionsByHost.set(host, others + 1);
    connection.once("close", () => {
      this.connections.delete(connection);
      const left = this.connectionsByHost.get(host)! - 1;
      if (left > 0) this.connectionsByHost.set(host, left);
      else this.connectionsByHost.delete(host);
    });
  }

  private accept(peer: WebSocket, address: Address): void {
    this.release(address);
    this.peers.set(address, peer);
    const drop = (): void => peer.terminate();
    let deadline = setTimeout(drop, FIRST_MESSAGE_TIMEOUT_MS);
    peer.once("message", () => {
      clearTimeout(deadline);
      deadline = setTimeout(drop, IDLE_TIMEOUT_MS);
    });
    peer.on("message", (bytes: Buffer, isBinary) => {
      if (this.peers.get(address) !== peer) return;
      if (!isBinary) return drop();
      deadline.refresh();
      this.receive(new Uint8Array(bytes), address);
    });
    peer.on("ping", (bytes) => hasRoom(peer) && peer.pong(bytes));
    peer.on("error", drop);
    peer.on("close", () => {
      clearTimeout(deadline);
      if (this.peers.get(address) === peer) this.peers.delete(address);
    });
  }
}

function hasRoom(peer: WebSocket): boolean {
  return peer.readyState === peer.OPEN && peer.bufferedAmount < MAX_BUFFERED_BYTES;
}

/** Closes behind what was sent, and does not wait long for a peer that is gone. */
function closeGracefully(peer: WebSocket): Promise<void> {
  return new Promise((resolve) => {
    const deadline = setTimeout(() => peer.terminate(), CLOSE_TIMEOUT_MS);
    peer.once("close", () => resolve(clearTimeout(deadline)));
    peer.close(CLOSE_GOING_AWAY);
  });
}
