import type { Address } from "../base/address.ts";
import { messageOf } from "../base/errors.ts";
import type { Platform, Socket } from "../base/platform.ts";
import { isRecord } from "../game/field-spec.ts";
import { RELAYS_PATH } from "../wire/coordinator.ts";
import { decodeTicket, endIdOf, isRelayDatagram, RELAY_PATH } from "../wire/relay.ts";
import { askCoordinator } from "./account-requests.ts";
import { parseServerUrl, webSocketUrl } from "./coordinator-url.ts";
import { type PipeEvents, RelayEnd, type RelayLocation } from "./relay-end.ts";

export type { PipeEvents };

/** Tickets for relays that do not exist must not become a stream of requests to the coordinator. */
const MIN_LIST_AGE_MS = 1000;
const MAX_LIST_AGE_MS = 60_000;
const MAX_UDP_ADDRESSES = 4;

export interface RelayPipe {
  /** Dropped until the pipe has opened. */
  send(datagram: Uint8Array): void;
  close(): void;
}

/** This machine's ends of relayed pipes. Where a relay is, it learns from the coordinator alone, never from a ticket. */
export class RelayClient {
  private readonly ends = new Map<number, RelayEnd>();
  private list: { relays: Promise<unknown>; askedAt: number } | undefined;
  private isClosed = false;

  constructor(
    private readonly platform: Platform,
    private readonly socket: Socket,
    private readonly coordinator: URL,
  ) {}

  /** Calls no event before it returns, and none after `close`. */
  open(bytes: Uint8Array, events: PipeEvents): RelayPipe {
    const ticket = decodeTicket(bytes);
    if (!ticket || this.ends.has(ticket.endId) || this.isClosed) {
      const cause = ticket ? "the relay ticket was used already" : "the relay ticket is not valid";
      return { send() {}, close: this.platform.setTimer(0, () => this.isClosed || events.closed(cause)) };
    }
    const end = new RelayEnd(this.platform, this.socket, ticket, events, () => this.ends.delete(ticket.endId));
    this.ends.set(ticket.endId, end);
    this.locate(ticket.relayId).then(
      (place) => (place ? end.start(place) : end.fail("the ticket is not for one of the coordinator's relays")),
      (error) => end.fail(messageOf(error)),
    );
    return end;
  }

  /** True if it was a relay's kind of datagram. */
  receiveDatagram(datagram: Uint8Array, from: Address): boolean {
    if (!isRelayDatagram(datagram)) return false;
    this.ends.get(endIdOf(datagram))?.receiveUdp(datagram, from);
    return true;
  }

  close(): void {
    this.isClosed = true;
    for (const end of this.ends.values()) end.close();
  }

  private async locate(relayId: number): Promise<RelayLocation | undefined> {
    const entry =
      (await this.find(relayId, MAX_LIST_AGE_MS).catch(() => undefined)) ?? (await this.find(relayId, MIN_LIST_AGE_MS));
    const url = entry && (entry.url === null ? this.coordinator : parseServerUrl(entry.url));
    if (!url) return undefined;
    const { udpPort } = entry;
    const hasUdp = this.socket.port !== null && Number.isInteger(udpPort);
    const host = url.hostname.replace(/^\[|\]$/g, "");
    const addresses = hasUdp ? await this.socket.resolve(host, udpPort as number, false).catch(() => []) : [];
    // A page's policy may allow its own origin only. The coordinator then passes the connection on.
    const servers = this.socket.port === null ? [url, this.coordinator] : [url];
    const webSocketUrls = servers.map((server) => webSocketUrl(server, RELAY_PATH));
    return { webSocketUrls, addresses: addresses.slice(0, MAX_UDP_ADDRESSES) };
  }

  private async find(relayId: number, maxAgeMs: number): Promise<Record<string, unknown> | undefined> {
    const now = this.platform.now();
    if (!this.list || now - this.list.askedAt > maxAgeMs) {
      const relays = askCoordinator(this.platform, this.coordinator, RELAYS_PATH).then((answer) => answer.relays);
      this.list = { relays, askedAt: now };
    }
    const relays = await this.list.relays;
    return Array.isArray(relays) ? relays.find((entry) => isRecord(entry) && entry.id === relayId) : undefined;
  }
}
