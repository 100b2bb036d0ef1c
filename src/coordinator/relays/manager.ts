import { createHmac } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { Counter } from "prom-client";
import type { WebSocket } from "ws";
import { interfaces } from "../../platform/node/interfaces.ts";
import type { Log } from "../../platform/node/log.ts";
import type { Metrics } from "../../platform/node/metrics.ts";
import type { MachineMessage } from "../../wire/coordinator.ts";
import { MAX_RELAYED_BYTES, RELAY_HEADER_BYTES } from "../../wire/relay.ts";
import type { Connection } from "../connection.ts";
import type { HttpContext, HttpRequest } from "../http.ts";
import { AddressLimit, PER_ADDRESS, type Rate } from "../limits.ts";
import type { Sender, WebSocketService } from "../listener.ts";
import { specificHost } from "./announcement.ts";
import { RelayDirectory, type SharedRelayList } from "./directory.ts";
import { measureRelay } from "./metrics.ts";
import type { RelayingSettings } from "./options.ts";
import { passToRelay, vouchedSender } from "./passage.ts";
import { listRelays, receiveAnnouncement } from "./route.ts";
import { RelayService } from "./service.ts";
import { issueTickets, type Secret } from "./tickets.ts";
import { turnServerFor } from "./turn.ts";

const REFRESH_EVERY_MS = 1000;
/** A keep-alive's period, in which every pipe hears of it, and time to move. */
const BUILT_IN_DRAIN_MS = 7000;
const TURN_PER_ADDRESS: Rate = [2, 300];
const REPORTS_PER_ADDRESS: Rate = [10, 500];

export interface RelayManagerParts {
  /** The same on all coordinators of a cluster. */
  readonly secret: Uint8Array;
  /** Nothing for a coordinator on its own. */
  readonly sharedRelays: SharedRelayList | undefined;
  readonly limitScale: number;
  readonly now: () => number;
  readonly log: Log;
  readonly metrics: Metrics;
}

/** A coordinator's dealings with relays: it runs one, hears of others, and hands out tickets and TURN credentials. */
export class RelayManager implements WebSocketService {
  readonly maxMessageBytes = RELAY_HEADER_BYTES + MAX_RELAYED_BYTES;
  readonly builtIn: RelayService | undefined;
  private readonly directory: RelayDirectory;
  private readonly ticketSecret: Secret;
  private readonly limits: Readonly<Record<"tickets" | "turn" | "reports", AddressLimit>>;
  private readonly connections: Counter<"rung" | "outcome">;
  private readonly credentials: Counter;
  private place: { host: string | undefined; port: number } | undefined;
  private announcedAt = 0;
  private refresher: NodeJS.Timeout | undefined;

  constructor(
    private readonly settings: RelayingSettings,
    private readonly parts: RelayManagerParts,
  ) {
    const { limitScale, metrics } = parts;
    this.ticketSecret = settings.secret ?? createHmac("sha256", parts.secret).update("lockstride relays").digest();
    this.builtIn =
      settings.builtIn && new RelayService({ ...settings.builtIn, limitScale }, this.ticketSecret, parts.now);
    this.directory = new RelayDirectory(parts.sharedRelays, parts.log);
    this.limits = {
      tickets: new AddressLimit(PER_ADDRESS.tickets, limitScale),
      turn: new AddressLimit(TURN_PER_ADDRESS, limitScale),
      reports: new AddressLimit(REPORTS_PER_ADDRESS, limitScale),
    };
    measureRelay(metrics, this.builtIn);
    metrics.gauge("lockstride_relays", "Relays that are up and not draining.", () => this.healthy().length);
    this.connections = metrics.counter(
      "lockstride_connections_total",
      "Connections between players by rung and outcome, as their callers report them.",
      ["rung", "outcome"],
    );
    // A rate needs a series that was there before its first event.
    for (const rung of ["direct", "punched", "relayed"]) this.connections.inc({ rung, outcome: "connected" }, 0);
    for (const outcome of ["refused", "failed", "unanswered"]) this.connections.inc({ rung: "none", outcome }, 0);
    this.credentials = metrics.counter("lockstride_turn_credentials_total", "TURN credentials that were handed out.");
  }

  /** `host` is the interface that the coordinator listens on, or nothing for all. */
  async start(host: string | undefined, port: number): Promise<void> {
    // In a cluster "the coordinator itself" could be any of them.
    this.place = { host: this.parts.sharedRelays && (specificHost(host) ?? ownAddress()), port };
    if (this.builtIn && this.place.host && !this.settings.builtIn?.url && !specificHost(host)) {
      const message = "players are sent to this address for the built-in relay; if it is wrong, give a relay URL";
      this.parts.log.warn(message, this.place);
    }
    this.refresher = setInterval(() => void this.refresh(), REFRESH_EVERY_MS).unref();
    await this.refresh();
  }

  answer(
    message: MachineMessage<"askRelay" | "askTurn" | "connection">,
    connection: Connection,
    fingerprint: string,
  ): void {
    const { limits, settings } = this;
    const now = this.parts.now();
    if (message.kind === "askRelay") {
      const isAllowed = connection.allows("tickets") && limits.tickets.take(connection.host);
      const relayId = isAllowed ? this.directory.choose(message.suspects) : undefined;
      const pair = relayId === undefined ? undefined : issueTickets(relayId, this.ticketSecret, now);
      connection.send({ kind: "tickets", id: message.id, pair });
    } else if (message.kind === "askTurn") {
      const turn = settings.turn && limits.turn.take(connection.host) ? settings.turn : undefined;
      if (turn) this.credentials.inc();
      connection.send({ kind: "turn", id: message.id, server: turn && turnServerFor(fingerprint, turn, now) });
    } else if (limits.reports.take(connection.host)) {
      this.connections.inc({ rung: message.rung, outcome: message.outcome });
    }
  }

  accept(webSocket: WebSocket, host: string): void {
    const { builtIn, directory, ticketSecret: secret } = this;
    passToRelay(webSocket, host, { builtIn, directory, secret });
  }

  vouchedSender(request: IncomingMessage): Sender | undefined {
    return vouchedSender(request, this.ticketSecret);
  }

  list(request: HttpRequest): Promise<Response> {
    return listRelays(request, this.directory);
  }

  receiveAnnouncement(context: HttpContext): Promise<Response> {
    return receiveAnnouncement(context, this.directory, this.settings.secret, this.parts.now());
  }

  /** Where there is another relay, the built-in one's pipes first get some seconds to move there. */
  async close(): Promise<void> {
    const { builtIn } = this;
    if (builtIn) {
      const hasOtherRelay = this.healthy().some(({ id }) => id !== builtIn.id);
      const drained = hasOtherRelay && builtIn.drain(BUILT_IN_DRAIN_MS);
      if (!hasOtherRelay) builtIn.close();
      this.announceBuiltIn();
      await drained;
      builtIn.close();
    }
    clearInterval(this.refresher);
  }

  private healthy() {
    return this.directory.relays.filter(({ isDraining }) => !isDraining);
  }

  private refresh(): Promise<void> {
    this.announceBuiltIn();
    return this.directory.refresh();
  }

  private announceBuiltIn(): void {
    if (!this.builtIn || !this.place) return;
    this.announcedAt = Math.max(this.announcedAt + 1, Math.round(this.parts.now()));
    const { url } = this.settings.builtIn!;
    this.directory.announce({ ...this.builtIn.load, ...this.place, url, at: this.announcedAt });
  }
}

function ownAddress(): string {
  return interfaces().find((it) => !it.internal && it.family === "IPv4")?.address ?? "127.0.0.1";
}
