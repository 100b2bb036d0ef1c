import { createServer, type RequestListener, type Server } from "node:http";
import type { Socket as TcpSocket } from "node:net";
import { WebSocketServer } from "ws";
import { formatAddress, isLoopback } from "../../base/address.ts";
import { listenTcp } from "./tcp.ts";
import {
  FIRST_MESSAGE_TIMEOUT_MS,
  IDLE_TIMEOUT_MS,
  MAX_MESSAGE_BYTES,
  type WebSocketPeers,
} from "./websocket-peers.ts";

export const MAX_CONNECTIONS = 1024;
/** A classroom behind one router fits. Loopback is exempt, since a reverse proxy brings everyone from there. */
const MAX_CONNECTIONS_PER_HOST = 256;

const explainPort: RequestListener = (_request, response) => {
  // A page may read this, to learn that the port is open again.
  response.setHeader("access-control-allow-origin", "*");
  response.writeHead(426, { "content-type": "text/plain; charset=utf-8", upgrade: "websocket" });
  response.end("This port hosts a Lockstride match. Join it from the game.\n");
};

/** A dual-stack listener reports IPv4 peers as `::ffff:a.b.c.d`. */
export function unmapped(host: string): string {
  return host.replace(/^::ffff:(?=\d+\.)/i, "");
}

/** Accepts the WebSockets of one match's port. */
export class WebSocketListener {
  private readonly server: Server;
  private readonly connections = new Set<TcpSocket>();
  private readonly connectionsByHost = new Map<string, number>();
  private readonly upgrader = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    perMessageDeflate: false,
    autoPong: false,
    maxPayload: MAX_MESSAGE_BYTES,
  });

  constructor(private readonly peers: WebSocketPeers) {
    const timeouts = { headersTimeout: FIRST_MESSAGE_TIMEOUT_MS, requestTimeout: FIRST_MESSAGE_TIMEOUT_MS };
    this.server = createServer({ ...timeouts, connectionsCheckingInterval: 1000, noDelay: true }, explainPort);
    this.server.timeout = IDLE_TIMEOUT_MS;
    this.server.maxConnections = MAX_CONNECTIONS;
    this.server.on("connection", (connection) => this.count(connection));
    this.server.on("upgrade", (request, connection, head) => {
      const { remoteAddress = "", remotePort = 0 } = request.socket;
      const address = `ws/${formatAddress(unmapped(remoteAddress), remotePort)}`;
      this.upgrader.handleUpgrade(request, connection, head, (peer) => peers.accept(peer, address));
    });
  }

  async listen(host: string | undefined, port: number): Promise<void> {
    await listenTcp(this.server, host, port);
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.upgrader.close();
    await this.peers.close();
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
}
