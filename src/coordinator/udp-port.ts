import { type Address, hostOf, portOf } from "../base/address.ts";
import { systemCode } from "../platform/node/failures.ts";
import { type Receiver, UdpPipe } from "../platform/node/udp.ts";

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
