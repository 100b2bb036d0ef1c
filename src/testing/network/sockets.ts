import { type Address, formatAddress, isLoopback } from "../../base/address.ts";
import { LockstrideError } from "../../base/errors.ts";
import type { Socket } from "../../base/platform.ts";
import type { Cpu } from "./cpu.ts";
import { type Fabric, HEADER_BYTES, type NetworkInterface } from "./fabric.ts";

const FIRST_FREE_PORT = 49_152;
const LAST_PORT = 65_535;

interface Binding {
  /** Where others see the socket. */
  address: Address;
  readonly receive: (bytes: Uint8Array, from: Address) => void;
}

/** One machine's open sockets, and the addresses at which its router shows them. */
export class Sockets {
  private readonly byPort = new Map<number, Binding>();
  private host: string;
  private nextPort = FIRST_FREE_PORT;

  constructor(
    private readonly fabric: Fabric,
    private readonly nic: NetworkInterface,
  ) {
    this.host = nic.name;
  }

  open(wantedPort: number, cpu: Cpu, bind?: string): Socket {
    const port = wantedPort || this.freePort();
    if (this.byPort.has(port)) {
      throw new LockstrideError(
        "port-in-use",
        `Port ${port} is in use on the machine "${this.nic.name}". Choose another port, or 0 for any free one.`,
      );
    }
    let open = true;
    const binding: Binding = {
      address: "",
      receive: (bytes, from) => cpu.run(() => open && socket.onDatagram(bytes, from), bytes.length + HEADER_BYTES),
    };
    const socket: Socket = {
      port,
      onDatagram: () => {},
      resolve: (host, to) => cpu.perform(() => [formatAddress(isLoopback(host) ? this.host : host, to)]),
      send: (bytes, to) => {
        if (open) cpu.output(() => this.fabric.send(this.nic, binding.address, to, bytes));
      },
      localAddresses: () => [formatAddress(bind && isLoopback(bind) ? bind : this.host, port)],
      release: () => {},
      close: () =>
        cpu.perform(() => {
          if (open) this.close(port);
          open = false;
        }),
    };
    this.byPort.set(port, binding);
    this.show(binding, port);
    return socket;
  }

  closeAll(): void {
    for (const port of this.byPort.keys()) this.close(port);
  }

  rebind(host: string | undefined): void {
    const keepPorts = host !== undefined && host !== this.host;
    this.host = host ?? this.host;
    for (const [port, binding] of this.byPort) {
      const shownPort = keepPorts ? port : this.freePort();
      this.fabric.receivers.delete(binding.address);
      this.show(binding, shownPort);
    }
  }

  private close(port: number): void {
    this.fabric.receivers.delete(this.byPort.get(port)!.address);
    this.byPort.delete(port);
  }

  private show(binding: Binding, port: number): void {
    binding.address = formatAddress(this.host, this.isShown(port) ? this.freePort() : port);
    this.fabric.receivers.set(binding.address, binding.receive);
  }

  private isShown(port: number): boolean {
    return this.fabric.receivers.has(formatAddress(this.host, port));
  }

  private freePort(): number {
    for (let tries = FIRST_FREE_PORT; tries <= LAST_PORT; tries++) {
      const port = this.nextPort;
      this.nextPort = port === LAST_PORT ? FIRST_FREE_PORT : port + 1;
      if (!this.byPort.has(port) && !this.isShown(port)) return port;
    }
    throw new LockstrideError("port-in-use", `The machine "${this.nic.name}" has no free port. Leave some matches.`);
  }
}
