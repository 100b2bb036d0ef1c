import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { Socket as TcpSocket } from "node:net";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import type { Address } from "../base/address.ts";
import { type Log, warningsOnly } from "../platform/node/log.ts";
import { interfaceFor } from "../platform/node/socket.ts";
import { listenTcp } from "../platform/node/tcp.ts";
import { listenOn, UdpPort } from "../platform/node/udp.ts";
import { unmapped } from "../platform/node/websockets.ts";
import { clientHostOf, HttpError, type HttpRequest, refuse, refuseUpgrade, tooMany, urlOf } from "./http.ts";
import { AddressCount, AddressLimit, MAX_CONNECTIONS, MAX_CONNECTIONS_PER_ADDRESS, PER_ADDRESS } from "./limits.ts";
import type { ListenSettings } from "./options.ts";

const REQUEST_TIMEOUT_MS = 10_000;
const IDLE_TIMEOUT_MS = 60_000;
/** Longer than proxies keep an idle connection, so that none sends a request down one that is just being closed. */
const KEEP_ALIVE_MS = 130_000;
/** The longest search, with every tag, in the widest characters, fits. */
const MAX_HEADER_BYTES = 16 * 1024;

export interface WebSocketService {
  readonly maxMessageBytes: number;
  accept(webSocket: WebSocket, host: string, isFleet: boolean, activity: string | undefined): void;
}

/** What a request proves of who sent it. */
export interface Sender {
  /** Takes the place of its IP address, in every limit and towards other machines. */
  readonly host: string;
  /** The Discord Activity that it plays in. */
  readonly activity?: string | undefined;
}

export interface Services {
  readonly log?: Log;
  datagram(bytes: Uint8Array, from: Address): void;
  /** Answers, or throws an `HttpError`. */
  request(request: HttpRequest): Promise<void>;
  /** A fleet opens a connection for each of its matches, so no limit by address holds for it. */
  isFleet?(request: IncomingMessage): boolean;
  senderOf?(request: IncomingMessage): Sender | undefined;
  /** Whether a great many players may send such a request from one address. */
  isOfCrowd?(request: IncomingMessage): boolean;
  /** By path, without the first slash. */
  readonly webSockets: Readonly<Record<string, WebSocketService>>;
}

/** HTTP, WebSocket and UDP on one port number, with the limits that every request shares. */
export class Listener {
  /** Set once `listen` has resolved. */
  udp!: UdpPort;
  /** The interface, or nothing for all. */
  host: string | undefined;
  private readonly server: Server;
  private readonly connections = new Set<TcpSocket>();
  private readonly upgrades = new Map<string, { service: WebSocketService; upgrader: WebSocketServer }>();
  private readonly held: AddressCount;
  private readonly holds = new WeakMap<Duplex, () => void>();
  private readonly requests: AddressLimit;
  private readonly crowdRequests: AddressLimit;
  private readonly openings: AddressLimit;

  constructor(
    private readonly settings: ListenSettings,
    private readonly services: Services,
  ) {
    this.held = new AddressCount(MAX_CONNECTIONS_PER_ADDRESS * settings.limitScale);
    this.requests = new AddressLimit(PER_ADDRESS.requests, settings.limitScale);
    this.crowdRequests = new AddressLimit(PER_ADDRESS.crowdRequests, settings.limitScale);
    this.openings = new AddressLimit(PER_ADDRESS.connections, settings.limitScale);
    for (const [path, service] of Object.entries(services.webSockets)) {
      const options = { noServer: true, clientTracking: false, autoPong: false, maxPayload: service.maxMessageBytes };
      this.upgrades.set(`/${path}`, { service, upgrader: new WebSocketServer(options) });
    }
    const timeouts = { headersTimeout: REQUEST_TIMEOUT_MS, requestTimeout: REQUEST_TIMEOUT_MS };
    this.server = createServer({ ...timeouts, connectionsCheckingInterval: 1000, maxHeaderSize: MAX_HEADER_BYTES })
      .on("connection", (connection) => this.admit(connection))
      .on("request", (message, response) => void this.answer(message, response))
      .on("upgrade", (message, connection, head) => this.upgrade(message, connection, head));
    this.server.timeout = IDLE_TIMEOUT_MS;
    this.server.keepAliveTimeout = KEEP_ALIVE_MS;
    this.server.maxConnections = MAX_CONNECTIONS;
  }

  listen(): Promise<void> {
    const { port, bind } = this.settings;
    return listenOn(this.settings, async () => {
      this.host = await interfaceFor(bind);
      const udp = await UdpPort.open(this.host, port, (bytes, from) => this.udp && this.services.datagram(bytes, from));
      await listenTcp(this.server, this.host, udp.port).catch(async (error) => {
        await udp.close();
        throw error;
      });
      this.udp = udp;
    });
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    for (const connection of this.connections) connection.destroy();
    await Promise.all([closed, this.udp.close()]);
  }

  private admit(connection: TcpSocket): void {
    this.connections.add(connection);
    connection.once("close", () => this.connections.delete(connection));
    // Behind a proxy every connection is the proxy's, and is counted when it says whom it carries.
    if (this.settings.trustedProxies > 0) return;
    if (!this.hold(connection, unmapped(connection.remoteAddress ?? "")))
      refuseUpgrade(connection, tooMany("connections"));
  }

  private hold(connection: Duplex, host: string): boolean {
    const leave = this.held.enter(host);
    if (!leave) return false;
    this.holds.set(connection, leave);
    connection.once("close", () => this.release(connection));
    return true;
  }

  private release(connection: Duplex): void {
    this.holds.get(connection)?.();
    this.holds.delete(connection);
  }

  private async answer(message: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      const standIn = this.services.senderOf?.(message)?.host;
      const host = standIn ?? clientHostOf(message, this.settings.trustedProxies);
      const limit = !standIn && this.services.isOfCrowd?.(message) ? this.crowdRequests : this.requests;
      if (!limit.take(host)) throw tooMany("requests");
      const url = urlOf(message);
      if (this.upgrades.has(url.pathname)) {
        throw new HttpError(426, "upgrade-required", "This path takes a WebSocket.", { upgrade: "websocket" });
      }
      await this.services.request({ url, host, message, response });
    } catch (error) {
      const refusal = this.asHttpError(error);
      if (response.headersSent) response.destroy();
      else refuse(response, refusal);
    }
  }

  private upgrade(message: IncomingMessage, connection: Duplex, head: Buffer): void {
    try {
      const sender = this.services.senderOf?.(message);
      const host = sender?.host ?? clientHostOf(message, this.settings.trustedProxies);
      const isProxied = this.settings.trustedProxies > 0 || sender !== undefined;
      const isFleet = this.services.isFleet?.(message) ?? false;
      if (isFleet || isProxied) this.release(connection);
      const isAllowed = isFleet || (this.openings.take(host) && (!isProxied || this.hold(connection, host)));
      if (!isAllowed) throw tooMany("connections");
      const target = this.upgrades.get(urlOf(message).pathname);
      if (!target) throw new HttpError(404, "not-found", "There is no WebSocket at this path.");
      target.upgrader.handleUpgrade(message, connection, head, (webSocket) => {
        webSocket.on("error", () => webSocket.terminate());
        webSocket.on("ping", (bytes) => webSocket.bufferedAmount === 0 && webSocket.pong(bytes));
        target.service.accept(webSocket, host, isFleet, sender?.activity);
      });
    } catch (error) {
      refuseUpgrade(connection, this.asHttpError(error));
    }
  }

  private asHttpError(error: unknown): HttpError {
    if (error instanceof HttpError) return error;
    (this.services.log ?? warningsOnly).error("a request failed", { error });
    return new HttpError(500, "internal", "The server failed. Its log says why.");
  }
}
