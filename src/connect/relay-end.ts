import { equalBytes } from "@noble/ciphers/utils.js";
import type { Address } from "../base/address.ts";
import type { Platform, Socket } from "../base/platform.ts";
import { Timer } from "../base/timer.ts";
import type { Channel } from "../base/web.ts";
import {
  decodeRelayControl,
  encodeRelayControl,
  encodeRelayData,
  type FinalState,
  isFinal,
  MAX_RELAYED_BYTES,
  RELAY_COOKIE_BYTES,
  RELAY_HEADER_BYTES,
  RELAY_KEEP_ALIVE_MS,
  RELAY_TOKEN_BYTES,
  RelayCode,
  type Ticket,
} from "../wire/relay.ts";

const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 1000;
/** While the other end is awaited, in case the news of its arrival is lost. */
const WAITING_POLL_MS = 500;
const UDP_TIMEOUT_MS = 300;
/** A path that has worked, or a WebSocket, is given longer before a new WebSocket is tried. */
const PATH_TIMEOUT_MS = 3000;
const REOPEN_GAP_MS = 500;
const OPENING_TIMEOUT_MS = 5000;
const SILENCE_TIMEOUT_MS = 15_000;
const NO_COOKIE: Uint8Array = new Uint8Array(RELAY_COOKIE_BYTES);

const CAUSES: Readonly<Record<FinalState, string>> = {
  invalid: "the relay does not accept the ticket",
  expired: "the relay ticket has expired",
  used: "the relay ticket was used already",
  full: "the relay is full",
  left: "the other end has left the relay",
  quota: "the relay's quota for this connection is used up",
  stopped: "the relay has shut down",
};

export interface PipeEvents {
  /** Both ends are bound. */
  opened(): void;
  datagram(bytes: Uint8Array): void;
  /** The relay is draining, or has hung up. The pipe goes on for as long as it can. */
  troubled?(): void;
  /** Once, unless `close` was called first. */
  closed(cause: string): void;
}

export interface RelayLocation {
  /** Tried in turn, for as long as none opens. */
  readonly webSocketUrls: readonly string[];
  /** None where this machine has no UDP. */
  readonly addresses: readonly Address[];
}

/** One end of a relayed pipe: over UDP while that answers, and otherwise over a WebSocket. */
export class RelayEnd {
  private place: RelayLocation | undefined;
  private state: "binding" | "waiting" | "open" | "closed" = "binding";
  private udp: { address: Address; cookie: Uint8Array } | undefined;
  private channel: Channel | undefined;
  private unopenedChannels = 0;
  private serial = 0;
  private retryMs = FIRST_RETRY_MS;
  private unansweredSince: number | undefined;
  private bindAt = 0;
  /** When a bind that is still unanswered makes this end open a WebSocket. */
  private fallBackAt = 0;
  private readonly token: Uint8Array;
  private readonly timer: Timer;

  constructor(
    private readonly platform: Platform,
    private readonly socket: Socket,
    private readonly ticket: Ticket,
    private readonly events: PipeEvents,
    private readonly ended: () => void,
  ) {
    this.token = platform.randomBytes(RELAY_TOKEN_BYTES);
    this.timer = new Timer(platform, () => this.wake());
  }

  start(place: RelayLocation): void {
    if (this.state === "closed") return;
    this.place = place;
    this.unansweredSince = this.platform.now();
    this.fallBackAt = this.unansweredSince + (place.addresses.length > 0 ? UDP_TIMEOUT_MS : 0);
    this.wake();
  }

  send(datagram: Uint8Array): void {
    if (this.state !== "open" || datagram.length > MAX_RELAYED_BYTES) return;
    this.transmit(encodeRelayData(this.ticket.endId, datagram));
  }

  receiveUdp(datagram: Uint8Array, from: Address): void {
    if (this.place?.addresses.includes(from)) this.receive(datagram, from);
  }

  close(): void {
    if (this.state === "closed") return;
    this.state = "closed";
    this.transmit(encodeRelayControl({ code: RelayCode.leave, endId: this.ticket.endId, token: this.token }));
    this.channel?.close();
    this.timer.stop();
    this.ended();
  }

  fail(cause: string): void {
    if (this.state === "closed") return;
    this.close();
    this.events.closed(cause);
  }

  private transmit(datagram: Uint8Array): void {
    if (this.udp) this.socket.send(datagram, this.udp.address);
    else this.channel?.send(datagram);
  }

  private wake(): void {
    const now = this.platform.now();
    if (this.unansweredSince !== undefined) {
      if (now - this.unansweredSince > (this.state === "binding" ? OPENING_TIMEOUT_MS : SILENCE_TIMEOUT_MS)) {
        this.fail("the relay does not answer");
        return;
      }
      if (now >= this.fallBackAt) this.openChannel(now);
    }
    if (now >= this.bindAt) this.bind();
    this.timer.setBy(this.unansweredSince === undefined ? this.bindAt : Math.min(this.bindAt, this.fallBackAt));
  }

  private bind(): void {
    const now = this.platform.now();
    if (this.unansweredSince === undefined) {
      this.unansweredSince = now;
      this.fallBackAt = now + PATH_TIMEOUT_MS;
    }
    const { ticket, token } = this;
    const cookie = this.udp?.cookie ?? NO_COOKIE;
    const bind = encodeRelayControl({
      code: RelayCode.bind,
      endId: ticket.endId,
      ticket,
      token,
      serial: ++this.serial,
      cookie,
    });
    this.transmit(bind);
    // Without a cookie these move nothing. They find out whether UDP works, or works again.
    if (!this.udp) for (const address of this.place!.addresses) this.socket.send(bind, address);
    this.bindAt = now + this.retryMs;
    this.retryMs = Math.min(MAX_RETRY_MS, 1.5 * this.retryMs);
    this.timer.setBy(this.bindAt);
  }

  private openChannel(now: number): void {
    this.channel?.close();
    this.udp = undefined;
    this.fallBackAt = now + PATH_TIMEOUT_MS;
    const urls = this.place!.webSocketUrls;
    const url = urls[this.unopenedChannels++ % urls.length]!;
    let hasAnotherWay = this.unopenedChannels < urls.length;
    this.channel = this.platform.web?.openChannel(url, {
      opened: () => {
        hasAnotherWay = false;
        this.unopenedChannels--;
        this.bind();
      },
      message: (bytes) => this.receive(bytes),
      closed: () => {
        this.channel = undefined;
        this.unansweredSince ??= this.platform.now();
        this.fallBackAt = Math.max(this.platform.now(), now + REOPEN_GAP_MS);
        this.timer.setBy(this.fallBackAt);
        if (!hasAnotherWay) this.events.troubled?.();
      },
    });
  }

  private receive(datagram: Uint8Array, from?: Address): void {
    if (datagram[0] === RelayCode.data) {
      this.becomeOpen();
      if (this.state === "open") this.events.datagram(datagram.subarray(RELAY_HEADER_BYTES));
      return;
    }
    const message = decodeRelayControl(datagram);
    if (message?.code === RelayCode.challenge && from) this.answerChallenge(from, message.cookie);
    if (message?.code !== RelayCode.status || !equalBytes(message.token, this.token)) return;
    if (isFinal(message.state)) {
      this.fail(CAUSES[message.state]);
      return;
    }
    if (this.state === "binding") this.state = "waiting";
    this.unansweredSince = undefined;
    this.retryMs = FIRST_RETRY_MS;
    this.bindAt = this.platform.now() + (message.state === "waiting" ? WAITING_POLL_MS : RELAY_KEEP_ALIVE_MS);
    this.timer.setBy(this.bindAt);
    if (message.state !== "waiting") this.becomeOpen();
    if (message.state === "draining") this.events.troubled?.();
  }

  private answerChallenge(address: Address, cookie: Uint8Array): void {
    if (this.udp && this.udp.address !== address) return;
    const isRepeat = this.udp && this.unansweredSince !== undefined && equalBytes(this.udp.cookie, cookie);
    if (isRepeat) return;
    if (!this.udp) this.fallBackAt = this.platform.now() + PATH_TIMEOUT_MS;
    this.udp = { address, cookie };
    this.channel?.close();
    this.channel = undefined;
    this.bind();
  }

  private becomeOpen(): void {
    if (this.state === "open" || this.state === "closed") return;
    this.state = "open";
    this.events.opened();
  }
}
