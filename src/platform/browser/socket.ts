import { type Address, formatAddress, isDialable } from "../../base/address.ts";
import { LockstrideError } from "../../base/errors.ts";
import type { Socket } from "../../base/platform.ts";
import { runOverdueTimers } from "./timers.ts";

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
  private webSocket: WebSocket | undefined;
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
    if (this.isUseless() && now - this.dialledAt >= REOPEN_GAP_MS) this.dial(now);
    if (this.webSocket?.readyState === WebSocket.OPEN) this.write(datagram);
    else if (this.held.push(datagram) > MAX_HELD_DATAGRAMS) this.held.shift();
  }

  close(): void {
    this.webSocket?.close();
    this.webSocket = undefined;
  }

  private isUseless(): boolean {
    const state = this.webSocket?.readyState;
    if (state === WebSocket.CONNECTING) return this.silentMs > MAX_OPENING_MS;
    return state !== WebSocket.OPEN || this.silentMs > MAX_SILENCE_MS;
  }

  private write(datagram: Uint8Array): void {
    if (this.webSocket!.bufferedAmount < MAX_BUFFERED_BYTES) this.webSocket!.send(datagram as Uint8Array<ArrayBuffer>);
  }

  private dial(now: number): void {
    this.close();
    this.dialledAt = now;
    this.silentMs = 0;
    try {
      this.webSocket = new WebSocket(this.url);
    } catch {
      // The browser forbids this address, which is then as silent as any other that cannot be reached.
      return;
    }
    this.webSocket.binaryType = "arraybuffer";
    this.webSocket.onopen = () => {
      this.silentMs = 0;
      for (const datagram of this.held.splice(0)) this.write(datagram);
    };
    this.webSocket.onmessage = ({ data }) => {
      this.silentMs = 0;
      if (data instanceof ArrayBuffer) this.receive(new Uint8Array(data));
      runOverdueTimers();
    };
  }
}

/** Datagrams over WebSockets that open on demand. */
export class BrowserSocket implements Socket {
  readonly port = null;
  onDatagram: Socket["onDatagram"] = () => {};
  private readonly connections = new Map<Address, ReconnectingWebSocket>();
  private readonly secureAddresses = new Set<Address>();
  private closed = false;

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
    for (const address of this.connections.keys()) this.release(address);
  }
}
