import { createHmac, randomBytes } from "node:crypto";
import { equalBytes } from "@noble/ciphers/utils.js";
import type { WebSocket } from "ws";
import { type Address, hostOf, portOf } from "../base/address.ts";
import {
  decodeRelayControl,
  encodeRelayControl,
  endIdOf,
  isRelayDatagram,
  MAX_RELAYED_BYTES,
  RELAY_COOKIE_BYTES,
  RELAY_HEADER_BYTES,
  RelayCode,
} from "../wire/relay.ts";
import { AddressLimit, PER_ADDRESS } from "./limits.ts";
import type { WebSocketService } from "./listener.ts";
import type { RelaySettings } from "./options.ts";
import { END_TIMEOUT_MS, type Path, Relay } from "./relay.ts";
import type { Secret } from "./tickets.ts";
import type { UdpPort } from "./udp-port.ts";

const SWEEP_PERIOD_MS = 2000;
const FIRST_BIND_TIMEOUT_MS = 5000;
const MAX_BUFFERED_BYTES = 256 * 1024;
const CHALLENGE_BYTES = RELAY_HEADER_BYTES + RELAY_COOKIE_BYTES;

/** The relay's two doors, UDP and WebSocket. */
export class RelayService implements WebSocketService {
  readonly maxMessageBytes = RELAY_HEADER_BYTES + MAX_RELAYED_BYTES;
  private readonly relay: Relay;
  private readonly cookieKey = randomBytes(32);
  private readonly control: AddressLimit;
  private readonly sweeper = setInterval(() => this.relay.sweep(), SWEEP_PERIOD_MS).unref();

  constructor(settings: RelaySettings, secret: Secret, now: () => number) {
    this.relay = new Relay(settings, secret, now);
    this.control = new AddressLimit(PER_ADDRESS.relayControl, settings.limitScale);
  }

  receiveUdp(datagram: Uint8Array, from: Address, udp: UdpPort): void {
    if (!isRelayDatagram(datagram) || datagram.length > this.maxMessageBytes) return;
    const isData = datagram[0] === RelayCode.data;
    if (isData && this.relay.forward(datagram, from)) return;
    const host = hostOf(from);
    if (datagram.length < CHALLENGE_BYTES || !this.control.take(host)) return;
    const message = decodeRelayControl(datagram);
    if (message?.code === RelayCode.leave) this.relay.leave(message.endId, message.token);
    if (!isData && message?.code !== RelayCode.bind) return;

    // A sender's address can be forged, so nothing is forwarded to one before it has echoed its cookie.
    const endId = endIdOf(datagram);
    const cookie = createHmac("sha256", this.cookieKey)
      .update(`${endId} ${from}`)
      .digest()
      .subarray(0, RELAY_COOKIE_BYTES);
    const port = portOf(from);
    if (message?.code === RelayCode.bind && equalBytes(message.cookie, cookie)) {
      this.relay.bind(message, { key: from, host, send: (bytes) => udp.send(bytes, host, port) });
    } else {
      udp.send(encodeRelayControl({ code: RelayCode.challenge, endId, cookie }), host, port);
    }
  }

  accept(webSocket: WebSocket, host: string): void {
    const path: Path = {
      key: webSocket,
      host,
      send(datagram) {
        if (webSocket.readyState === webSocket.OPEN && webSocket.bufferedAmount < MAX_BUFFERED_BYTES)
          webSocket.send(datagram);
      },
    };
    const drop = (): void => webSocket.terminate();
    let deadline = setTimeout(drop, FIRST_BIND_TIMEOUT_MS);
    webSocket.on("close", () => clearTimeout(deadline));
    webSocket.on("message", (bytes: Buffer, isBinary) => {
      const datagram = new Uint8Array(bytes);
      if (!isBinary || !isRelayDatagram(datagram)) return drop();
      if ((datagram[0] === RelayCode.data && this.relay.forward(datagram, webSocket)) || !this.control.take(host))
        return;
      const message = decodeRelayControl(datagram);
      if (message?.code === RelayCode.leave) this.relay.leave(message.endId, message.token);
      if (message?.code !== RelayCode.bind || !this.relay.bind(message, path)) return;
      clearTimeout(deadline);
      deadline = setTimeout(drop, END_TIMEOUT_MS);
    });
  }

  close(): void {
    clearInterval(this.sweeper);
    this.relay.close();
  }
}
