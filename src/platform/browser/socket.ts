import { type Address, formatAddress, isDialable } from "../../base/address.ts";
import { LockstrideError } from "../../base/errors.ts";
import type { Socket } from "../../base/platform.ts";
import type { Channel } from "../../base/web.ts";
import { openChannel } from "./channel.ts";

const MAX_HELD_DATAGRAMS = 8;
const MAX_BUFFERED_BYTES = 256 * 1024;
const REOPEN_GAP_MS = 250;
/** TCP can take minutes to notice a dead path, or to retry on a mended one. A fresh connection is quicker. */
const MAX_SILENCE_MS = 3000;
const MAX_OPENING_MS = 6000;
/** A longer gap between sends was this page standing still, during which it could not have heard anything. */
const MAX_COUNTED_GAP_MS = 1000;

/** The WebSocket to one address, opened again whenever it is needed and of no use. */
class ReconnectingWebSocket {
  private channel: Channel | undefined;
  private isOpen = false;
  private readonly held: Uint8Array[] = [];
  private dialledAt = Number.NEGATIVE_INFINITY;
  private sentAt = performance.now();
  private silentMs = 0;

  constructor(
    private readonly url: string,
    private readonly receive: (datagram: Uint8Array) => void,
  ) {}

  send(datagram: Uint8Array): void {
    const now = performance.now();
    this.silentMs += Math.min(now - this.sentAt, MAX_COUNTED_GAP_MS);
    this.sentAt = now;
    const isUseless = !this.channel || this.silentMs > (this.isOpen ? MAX_SILENCE_MS : MAX_OPENING_MS);
    if (isUseless && now - this.dialledAt >= REOPEN_GAP_MS) this.dial(now);
    if (this.isOpen) this.channel!.send(datagram);
    else if (this.held.push(datagram) > MAX_HELD_DATAGRAMS) this.held.shift();
  }

  close(): void {
    this.channel?.close();
    this.channel = undefined;
    this.isOpen = false;
  }

  private dial(now: number): void {
    this.close();
    this.dialledAt = now;
    this.silentMs = 0;
    const events = {
      opened: () => {
        this.isOpen = true;
        this.silentMs = 0;
        for (const datagram of this.held.splice(0)) this.channel!.send(datagram);
      },
      message: (datagram: Uint8Array) => {
        this.silentMs = 0;
        this.receive(datagram);
      },
      closed: () => this.close(),
    };
    this.channel = openChannel(this.url, events, undefined, MAX_BUFFERED_BYTES);
  }
}

/** Datagrams over WebSockets that open on demand. */
export class BrowserSocket implements Socket {
  readonly port = null;
  onDatagram: Socket["onDatagram"] = () => {};
  private readonly connections = new Map<Address, ReconnectingWebSocket>();
  private readonly secureAddresses = new Set<Address>();
  private closed = false;
  private unlock = (): void => {};

  constructor() {
    // Chrome's Energy Saver freezes a busy tab that has been hidden for five minutes, unless it holds a lock.
    const unlocked = new Promise<void>((resolve) => (this.unlock = resolve));
    // There are none on plain HTTP, and a sandboxed frame is refused one.
    navigator.locks?.request("lockstride", { mode: "shared" }, () => unlocked).catch(() => {});
  }

  async resolve(host: string, port: number, secure: boolean): Promise<Address[]> {
    const address = formatAddress(host, port);
    try {
      new URL(`ws://${address}`);
    } catch (cause) {
      const message = `${JSON.stringify(address)} is not an address that a browser can dial. Write it as host:port.`;
      throw new LockstrideError("invalid-address", message, { cause });
    }
    if (secure) this.secureAddresses.add(address);
    return [address];
  }

  send(datagram: Uint8Array, to: Address): void {
    if (this.closed || !isDialable(to)) return;
    let connection = this.connections.get(to);
    if (!connection) {
      const secure = this.secureAddresses.has(to) || globalThis.location?.protocol === "https:";
      connection = new ReconnectingWebSocket(`${secure ? "wss" : "ws"}://${to}`, (received) =>
        this.onDatagram(received, to),
      );
      this.connections.set(to, connection);
    }
    connection.send(datagram);
  }

  release(address: Address): void {
    this.connections.get(address)?.close();
    this.connections.delete(address);
  }

  async close(): Promise<void> {
    this.closed = true;
    this.unlock();
    for (const address of this.connections.keys()) this.release(address);
  }
}
