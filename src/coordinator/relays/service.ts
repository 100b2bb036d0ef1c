import { createHmac, randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { equalBytes } from "@noble/ciphers/utils.js";
import type { WebSocket } from "ws";
import { type Address, hostOf, portOf } from "../../base/address.ts";
import type { UdpPort } from "../../platform/node/udp.ts";
import {
  decodeRelayControl,
  encodeRelayControl,
  endIdOf,
  isRelayDatagram,
  MAX_RELAYED_BYTES,
  RELAY_COOKIE_BYTES,
  RELAY_HEADER_BYTES,
  RelayCode,
} from "../../wire/relay.ts";
import { AddressLimit, PER_ADDRESS } from "../limits.ts";
import type { WebSocketService } from "../listener.ts";
import type { Load } from "./announcement.ts";
import type { PipeSettings } from "./options.ts";
import { END_TIMEOUT_MS, type Path, Pipes } from "./pipes.ts";
import type { Secret } from "./tickets.ts";

const SWEEP_PERIOD_MS = 2000;
const DRAIN_POLL_MS = 50;
export const FIRST_BIND_TIMEOUT_MS = 5000;
export const MAX_BUFFERED_BYTES = 256 * 1024;
const CHALLENGE_BYTES = RELAY_HEADER_BYTES + RELAY_COOKIE_BYTES;

/** The relay's two transports, UDP and WebSocket. */
export class RelayService implements WebSocketService {
  readonly maxMessageBytes = RELAY_HEADER_BYTES + MAX_RELAYED_BYTES;
  /** New in each process, so a ticket is good for one relay and does not outlive it. */
  readonly id = randomBytes(4).readUInt32LE();
  readonly pipes: Pipes;
  private readonly cookieKey = randomBytes(32);
  private readonly control: AddressLimit;
  private readonly sweeper = setInterval(() => this.pipes.sweep(), SWEEP_PERIOD_MS).unref();

  constructor(
    private readonly settings: PipeSettings & { readonly limitScale: number },
    secret: Secret,
    now: () => number,
  ) {
    this.pipes = new Pipes(settings, this.id, secret, now);
    this.control = new AddressLimit(PER_ADDRESS.relayControl, settings.limitScale);
  }

  get load(): Load {
    const { count, isDraining } = this.pipes;
    return { id: this.id, pipes: count, maxPipes: this.settings.maxPipes, isDraining };
  }

  receiveUdp(datagram: Uint8Array, from: Address, udp: UdpPort): void {
    if (!isRelayDatagram(datagram) || datagram.length > this.maxMessageBytes) return;
    if (datagram[0] !== RelayCode.data || !this.pipes.forward(datagram, from)) this.answerUdp(datagram, from, udp);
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
      if ((datagram[0] === RelayCode.data && this.pipes.forward(datagram, webSocket)) || !this.control.take(host))
        return;
      const message = decodeRelayControl(datagram);
      if (message?.code === RelayCode.leave) this.pipes.leave(message.endId, message.token);
      if (message?.code !== RelayCode.bind || !this.pipes.bind(message, path)) return;
      clearTimeout(deadline);
      deadline = setTimeout(drop, END_TIMEOUT_MS);
    });
  }

  /** Resolves once every pipe has moved away, or the time is up, with how many are left. */
  async drain(timeoutMs: number): Promise<number> {
    const deadline = performance.now() + timeoutMs;
    this.pipes.drain();
    while (this.pipes.count > 0 && performance.now() < deadline) await sleep(DRAIN_POLL_MS);
    return this.pipes.count;
  }

  close(): void {
    clearInterval(this.sweeper);
    this.pipes.close();
  }

  /** A sender's address can be forged, so nothing is forwarded to one before it has echoed its cookie. */
  private answerUdp(datagram: Uint8Array, from: Address, udp: UdpPort): void {
    const host = hostOf(from);
    if (datagram.length < CHALLENGE_BYTES || !this.control.take(host)) return;
    const message = decodeRelayControl(datagram);
    if (message?.code === RelayCode.leave) this.pipes.leave(message.endId, message.token);
    if (datagram[0] !== RelayCode.data && message?.code !== RelayCode.bind) return;

    const endId = endIdOf(datagram);
    const known = this.pipes.pathOf(endId);
    // A keep-alive is spared the HMAC, which would be most of its cost.
    const cookie = (known?.key === from && known.cookie) || this.cookieFor(endId, from);
    const port = portOf(from);
    if (message?.code === RelayCode.bind && equalBytes(message.cookie, cookie)) {
      this.pipes.bind(message, { key: from, host, cookie, send: (bytes) => udp.send(bytes, host, port) });
    } else {
      udp.send(encodeRelayControl({ code: RelayCode.challenge, endId, cookie }), host, port);
    }
  }

  private cookieFor(endId: number, address: Address): Uint8Array {
    return createHmac("sha256", this.cookieKey).update(`${endId} ${address}`).digest().subarray(0, RELAY_COOKIE_BYTES);
  }
}
