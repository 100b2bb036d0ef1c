import type { Address, SocketOptions } from "./address.ts";

/** IPv4 broadcasts on the subnets that this machine is on; with `bind`, on that address's subnet alone. */
export interface Lan {
  /** Any number of sockets can share a port other than 0, and each gets its broadcasts. Rejects as `openSocket` does. */
  open(options: SocketOptions): Promise<LanSocket>;
}

export interface LanSocket {
  /** Gets only what comes from one of the subnets. */
  onDatagram: (datagram: Uint8Array, from: Address) => void;
  /** Never throws, and neither does `broadcast`: what cannot be sent is lost. */
  send(datagram: Uint8Array, to: Address): void;
  /** Once on each subnet, since without a default route no wider broadcast can be sent. */
  broadcast(datagram: Uint8Array, port: number): void;
  close(): Promise<void>;
}
