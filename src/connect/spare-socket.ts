import { type Address, hostOf } from "../base/address.ts";
import type { Socket } from "../base/platform.ts";
import { decodePunch, type Punch } from "../wire/signals.ts";
import type { CallServices } from "./call.ts";
import { ReflexiveAddress } from "./reflexive-address.ts";
import type { Route } from "./transport-mux.ts";

/**
 * A fresh UDP port for another try at a punch. Some routers let a datagram that arrives too early take the very
 * mapping that was about to be used, and keep it for as long as the tries go on: only a new port starts clean.
 */
export class SpareSocket {
  private readonly outside: ReflexiveAddress;
  private pipe: { readonly peer: Address; readonly address: Address } | undefined;

  constructor(
    private readonly services: Pick<CallServices, "platform" | "mux" | "gatherer" | "closeLater">,
    readonly socket: Socket,
    events: { ready(outside: Address): void; punched(punch: Punch, call: string, from: Address): void },
  ) {
    this.outside = new ReflexiveAddress(services.platform, socket, () => events.ready(this.outside.address!));
    socket.onDatagram = (datagram, from) => {
      const punch = decodePunch(datagram);
      if (punch) events.punched(punch.punch, punch.call, from);
      else if (this.outside.receive(datagram) || from !== this.pipe?.peer) return;
      else services.mux.deliver(datagram, this.pipe.address);
    };
    this.outside.ask(services.gatherer.stunServer!);
  }

  /** Becomes a pipe to the first address that answers, and from then on closes with that pipe. */
  pipeTo(peer: Address, route: Route): Address {
    const send = (datagram: Uint8Array) => this.socket.send(datagram, peer);
    this.pipe ??= {
      peer,
      address: this.services.mux.addPipe(hostOf(peer), { route, send, close: () => this.close() }),
    };
    return this.pipe.address;
  }

  closeIfUnused(): void {
    if (!this.pipe) this.close();
  }

  private close(): void {
    this.outside.stop();
    this.services.closeLater(this.socket.close());
  }
}
