import { type Address, formatAddress, hostOf, isLoopback, type SocketOptions } from "../../base/address.ts";
import type { LanSocket } from "../../base/lan.ts";
import type { Socket } from "../../base/platform.ts";
import type { Cpu } from "./cpu.ts";
import type { Fabric, NetworkInterface } from "./fabric.ts";
import type { Sockets } from "./sockets.ts";

interface SharedPort {
  readonly socket: Socket;
  readonly receivers: Set<Socket["onDatagram"]>;
}

/** One process's broadcasts. All machines are on one subnet, and each gets a copy under its own link's conditions. */
export class SimulatedLan {
  private readonly ports = new Map<number, SharedPort>();

  constructor(
    private readonly fabric: Fabric,
    private readonly nic: NetworkInterface,
    private readonly sockets: Sockets,
    private readonly cpu: Cpu,
  ) {}

  open(options: SocketOptions): Promise<LanSocket> {
    return this.cpu.perform(() => this.share(options));
  }

  private share({ port, bind }: SocketOptions): LanSocket {
    const { socket, receivers } = this.ports.get(port) ?? this.claim(port);
    const reaches = (host: string) => !isLoopback(bind ?? "") || this.fabric.hosts.get(host) === this.nic;
    const receive = (bytes: Uint8Array, from: Address) => reaches(hostOf(from)) && shared.onDatagram(bytes, from);
    const shared: LanSocket = {
      onDatagram: () => {},
      send: (bytes, to) => receivers.has(receive) && socket.send(bytes, to),
      broadcast: (bytes, to) => {
        for (const host of this.fabric.hosts.keys()) {
          const address = formatAddress(host, to);
          if (reaches(host) && this.fabric.receivers.has(address)) shared.send(bytes, address);
        }
      },
      close: async () => {
        if (!receivers.delete(receive) || receivers.size > 0) return;
        this.ports.delete(socket.port!);
        await socket.close();
      },
    };
    receivers.add(receive);
    return shared;
  }

  private claim(port: number): SharedPort {
    const shared: SharedPort = { socket: this.sockets.open(port, this.cpu), receivers: new Set() };
    shared.socket.onDatagram = (bytes, from) => {
      for (const receive of shared.receivers) receive(bytes, from);
    };
    this.ports.set(shared.socket.port!, shared);
    return shared;
  }
}
