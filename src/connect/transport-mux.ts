import { type Address, formatAddress, isDialable } from "../base/address.ts";
import type { Platform, Socket } from "../base/platform.ts";
import { type Impairment, LinkConditioner } from "./link-conditioner.ts";

export type Route = "direct" | "punched" | "relayed";

/** How many punched addresses are remembered, to tell their route. */
const MAX_REMEMBERED_ROUTES = 4096;

/** A way to one peer that is not the machine's own socket: a relay, WebRTC, or a second UDP socket. */
export interface Pipe {
  route: Route;
  send(datagram: Uint8Array): void;
  close(): void;
}

/**
 * The one socket that the link layer sees. Behind it are the machine's real socket, which an offline game gets only
 * when it opens, and any number of pipes, each with an address of its own.
 */
export class TransportMux implements Socket {
  onDatagram: (datagram: Uint8Array, from: Address) => void = () => {};
  /** Sees the real socket's datagrams first, and returns true for those that are not the link layer's. */
  intercept: ((datagram: Uint8Array, from: Address) => boolean) | undefined;
  /** Called last of all, once every link has said goodbye. */
  onClose: (() => Promise<void>) | undefined;
  private socket: Socket | undefined;
  private readonly pipes = new Map<Address, Pipe>();
  private readonly punched = new Set<Address>();
  private pipeCount = 0;
  private conditioner: LinkConditioner | undefined;

  get port(): number | null {
    return this.socket?.port ?? null;
  }

  attach(socket: Socket): void {
    this.socket = socket;
    socket.onDatagram = (datagram, from) => {
      if (!this.intercept?.(datagram, from)) this.receive(datagram, from);
    };
  }

  /** Returns the pipe's address. `host` is its peer's, so that limits by host apply to pipes as to sockets. */
  addPipe(host: string, pipe: Pipe, prefix = "pipe-"): Address {
    const address = `${prefix}${++this.pipeCount}/${formatAddress(host, 0)}`;
    this.pipes.set(address, pipe);
    return address;
  }

  deliver(datagram: Uint8Array, from: Address): void {
    if (this.pipes.has(from)) this.receive(datagram, from);
  }

  impair(platform: Platform, conditions: Impairment): void {
    this.conditioner ??= new LinkConditioner(platform);
    this.conditioner.conditions = { ...conditions };
  }

  notePunched(address: Address): void {
    this.punched.delete(address);
    this.punched.add(address);
    if (this.punched.size > MAX_REMEMBERED_ROUTES) this.punched.delete(this.punched.values().next().value!);
  }

  routeOf(address: Address): Route {
    return this.pipes.get(address)?.route ?? (this.punched.has(address) ? "punched" : "direct");
  }

  /** A relay is a detour, and a WebSocket stalls on every loss: a link on either would rather be elsewhere. */
  isFallbackRoute(address: Address): boolean {
    const pipe = this.pipes.get(address);
    return pipe ? pipe.route === "relayed" : this.port === null || !isDialable(address);
  }

  async resolve(host: string, port: number, secure: boolean): Promise<Address[]> {
    return (await this.socket?.resolve(host, port, secure)) ?? [];
  }

  localAddresses(): Address[] {
    return this.socket?.localAddresses?.() ?? [];
  }

  send(datagram: Uint8Array, to: Address): void {
    if (this.conditioner) this.conditioner.pass(() => this.transmit(datagram, to));
    else this.transmit(datagram, to);
  }

  release(address: Address): void {
    const pipe = this.pipes.get(address);
    this.pipes.delete(address);
    if (pipe) pipe.close();
    else if (!address.startsWith("pipe-")) this.socket?.release(address);
  }

  /** Another socket may be attached afterwards. */
  async close(): Promise<void> {
    for (const address of [...this.pipes.keys()]) this.release(address);
    this.conditioner?.stop();
    const { onClose, socket } = this;
    await onClose?.();
    this.onClose = this.intercept = this.socket = undefined;
    await socket?.close();
  }

  private receive(datagram: Uint8Array, from: Address): void {
    if (this.conditioner) this.conditioner.pass(() => this.onDatagram(datagram, from));
    else this.onDatagram(datagram, from);
  }

  private transmit(datagram: Uint8Array, to: Address): void {
    if (to.startsWith("pipe-")) this.pipes.get(to)?.send(datagram);
    else this.socket?.send(datagram, to);
  }
}
