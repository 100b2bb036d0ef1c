import { createSocket, type Socket as DgramSocket } from "node:dgram";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type Address, formatAddress, hostOf, portOf, type SocketOptions } from "../../base/address.ts";
import { listenFailure, rethrowIfMissing, systemCode } from "./failures.ts";

type Family = 4 | 6;
export type Receiver = (datagram: Uint8Array, from: Address) => void;

/** Room for what arrives during a long tick. The system may grant less. */
const SYSTEM_BUFFER_BYTES = 4 * 1024 * 1024;
const MAX_QUEUED_BYTES = 1024 * 1024;
const FLUSH_TIMEOUT_MS = 250;
const FLUSH_POLL_MS = 5;
const FREE_PORT_ATTEMPTS = 20;

/** A UDP socket of one address family. */
export class UdpPipe {
  /** Bytes that wait to be sent, where the runtime does not count them, as Deno does not. */
  private readonly unsent: { bytes: number } | undefined;
  private isClosed = false;

  private constructor(private readonly socket: DgramSocket) {
    if (!socket.getSendQueueSize) this.unsent = { bytes: 0 };
  }

  static async open(family: Family, address: string, port: number, receive: Receiver): Promise<UdpPipe> {
    const socket = createSocket({
      type: `udp${family}`,
      ipv6Only: family === 6,
      // Addresses are numeric by now. Node's own look-up would hold every datagram back until the next tick.
      lookup: (host, _options, found) => found(null, host, family),
    });
    try {
      const listening = once(socket, "listening");
      socket.bind({ address, port, exclusive: true });
      await listening;
    } catch (error) {
      socket.close();
      throw error;
    }
    // A later error concerns one datagram, which is then lost like any other.
    socket.on("error", () => {});
    socket.on("message", (bytes, from) => {
      // Not a Buffer, whose slice() shares memory where a Uint8Array's copies.
      receive(new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length), formatAddress(from.address, from.port));
    });
    enlargeBuffers(socket);
    return new UdpPipe(socket);
  }

  get port(): number {
    return this.socket.address().port;
  }

  send(datagram: Uint8Array, host: string, port: number): void {
    const { socket, unsent } = this;
    try {
      if (this.isClosed || this.queuedBytes >= MAX_QUEUED_BYTES) return;
      socket.send(datagram, port, host, unsent && (() => (unsent.bytes -= datagram.length)));
      if (unsent) unsent.bytes += datagram.length;
    } catch (error) {
      // The port is one that only a forged datagram comes from.
      rethrowIfMissing(error);
    }
  }

  async close(): Promise<void> {
    for (let waitedMs = 0; waitedMs < FLUSH_TIMEOUT_MS; waitedMs += FLUSH_POLL_MS) {
      if (this.queuedBytes === 0) break;
      await sleep(FLUSH_POLL_MS);
    }
    this.isClosed = true;
    await new Promise<void>((resolve) => this.socket.close(resolve));
  }

  private get queuedBytes(): number {
    return this.unsent?.bytes ?? this.socket.getSendQueueSize();
  }
}

/** One UDP port number, on one interface or on all of both families. */
export class UdpPort {
  private constructor(
    private readonly ipv4: UdpPipe | undefined,
    private readonly ipv6: UdpPipe | undefined,
  ) {}

  static async open(host: string | undefined, port: number, receive: Receiver): Promise<UdpPort> {
    if (host?.includes(":")) return new UdpPort(undefined, await UdpPipe.open(6, host, port, receive));
    const ipv4 = await UdpPipe.open(4, host ?? "0.0.0.0", port, receive);
    try {
      return new UdpPort(ipv4, host === undefined ? await UdpPipe.open(6, "::", ipv4.port, receive) : undefined);
    } catch (error) {
      rethrowIfMissing(error);
      // Any other failure means that this machine does without IPv6.
      if (systemCode(error) !== "EADDRINUSE") return new UdpPort(ipv4, undefined);
      await ipv4.close();
      throw error;
    }
  }

  get port(): number {
    return (this.ipv4 ?? this.ipv6)!.port;
  }

  reaches(host: string): boolean {
    return this.pipeFor(host) !== undefined;
  }

  send(datagram: Uint8Array, host: string, port: number): void {
    this.pipeFor(host)?.send(datagram, host, port);
  }

  sendTo(datagram: Uint8Array, to: Address): void {
    this.send(datagram, hostOf(to), portOf(to));
  }

  async close(): Promise<void> {
    await Promise.all([this.ipv4?.close(), this.ipv6?.close()]);
  }

  private pipeFor(host: string): UdpPipe | undefined {
    return host.includes(":") ? this.ipv6 : this.ipv4;
  }
}

/** Rejects with a `LockstrideError`. For port 0 it tries again, since one that is free for UDP may be taken for TCP. */
export async function listenOn<T>({ port, bind }: SocketOptions, listen: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await listen();
    } catch (error) {
      const tryAnother = port === 0 && systemCode(error) === "EADDRINUSE" && attempt < FREE_PORT_ATTEMPTS;
      if (!tryAnother) throw listenFailure(error, port, bind);
    }
  }
}

function enlargeBuffers(socket: DgramSocket): void {
  for (let bytes = SYSTEM_BUFFER_BYTES; bytes > 65_536; bytes /= 2) {
    try {
      socket.setRecvBufferSize(bytes);
      socket.setSendBufferSize(bytes);
      return;
    } catch (error) {
      // Linux grants what it can; other systems refuse a size above their limit.
      rethrowIfMissing(error);
    }
  }
}
