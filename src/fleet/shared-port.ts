import type { WebSocket } from "ws";
import { type Address, formatAddress, isDialable } from "../base/address.ts";
import type { Socket } from "../base/platform.ts";
import { KeyedLimit, type Rate } from "../coordinator/limits.ts";
import type { SharedIds } from "../link/link-ids.ts";
import { localHosts } from "../platform/node/interfaces.ts";
import type { UdpPort } from "../platform/node/udp.ts";
import { WebSocketPeers } from "../platform/node/websocket-peers.ts";
import { Code, decodeDatagram, hintOf } from "../wire/datagrams.ts";
import { decodePunch, encodePunch, Punch } from "../wire/signals.ts";

/** For one address and port. Each datagram counts for its bytes and `DATAGRAM_COST` more. */
const BYTES_PER_SENDER: Rate = [300_000, 1_500_000];
const DATAGRAM_COST = 100;
/** Past this many link ids in use, only a match with few of them gets more. So a thousand matches cannot use them up. */
const CROWDED_IDS = 32_768;
const IDS_OF_ANY_MATCH = 24;

/** One match's part of the port. */
export type MatchSocket = Socket & SharedIds;

/** Hands each datagram of one port to its match: a handshake's by the key that it asks for, and the rest by link id. */
export class SharedPort {
  readonly counts = { sentBytes: 0, receivedBytes: 0, flooded: 0, stray: 0 };
  private readonly byHint = new Map<number, Socket>();
  private readonly byLinkId = new Map<number, Socket>();
  private readonly senders = new KeyedLimit(BYTES_PER_SENDER);
  private readonly webSockets = new WebSocketPeers((datagram, from) => this.receive(datagram, from));
  private webSocketCount = 0;

  constructor(private readonly listener: () => { readonly udp: UdpPort; readonly host: string | undefined }) {}

  /** Whether a match with this key could be told from the others. */
  isFree(fingerprint: string): boolean {
    const hint = hintOf(fingerprint);
    return hint !== 0 && !this.byHint.has(hint);
  }

  open(fingerprint: string): MatchSocket {
    const { byHint, byLinkId } = this;
    const { udp, host } = this.listener();
    const ids = new Set<number>();
    const socket: MatchSocket = {
      port: udp.port,
      onDatagram() {},
      // So a match asks no STUN server, and reaches a relay by WebSocket: their datagrams name no match.
      resolve: async () => [],
      send: (datagram, to) => this.send(datagram, to),
      localAddresses: () =>
        localHosts(udp.reaches("::") ? host : (host ?? "0.0.0.0")).map((it) => formatAddress(it, udp.port)),
      release: (address) => this.webSockets.release(address),
      async close() {
        if (byHint.get(hintOf(fingerprint)) === socket) byHint.delete(hintOf(fingerprint));
        for (const id of ids) socket.free(id);
      },
      isFull: () => byLinkId.size >= CROWDED_IDS && ids.size >= IDS_OF_ANY_MATCH,
      claim(id) {
        if (byLinkId.has(id)) return false;
        byLinkId.set(id, socket);
        ids.add(id);
        return true;
      },
      free: (id) => void (ids.delete(id) && byLinkId.delete(id)),
    };
    byHint.set(hintOf(fingerprint), socket);
    return socket;
  }

  accept(webSocket: WebSocket, host: string): void {
    this.webSockets.accept(webSocket, `ws/${formatAddress(host, ++this.webSocketCount)}`);
  }

  receive(bytes: Uint8Array, from: Address): void {
    const { counts } = this;
    counts.receivedBytes += bytes.length;
    if (!this.senders.take(from, bytes.length + DATAGRAM_COST)) return void counts.flooded++;
    const socket = this.socketFor(bytes);
    if (socket) return void socket.onDatagram(bytes, from);
    // A fleet hides from nobody, and an echo is no larger than its knock.
    const knock = decodePunch(bytes);
    if (knock?.punch === Punch.knock) this.send(encodePunch(Punch.echo, knock.call), from);
    else counts.stray++;
  }

  close(): Promise<void> {
    return this.webSockets.close();
  }

  private socketFor(bytes: Uint8Array): Socket | undefined {
    const datagram = decodeDatagram(bytes);
    switch (datagram?.code) {
      case Code.packet:
      case Code.frames:
        return this.byLinkId.get(datagram.linkId);
      case Code.finish:
        return this.byLinkId.get(datagram.sealed.linkId);
      case Code.hello:
      case Code.open:
        return this.byHint.get(datagram.hint);
      default:
        return undefined;
    }
  }

  private send(datagram: Uint8Array, to: Address): void {
    this.counts.sentBytes += datagram.length;
    if (isDialable(to)) this.listener().udp.sendTo(datagram, to);
    else this.webSockets.send(datagram, to);
  }
}
