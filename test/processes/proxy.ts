import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";
import { isIPv6 } from "node:net";
import { createRandom } from "../../src/game/random.ts";
import { now } from "./remote.ts";

const BUFFER_BYTES = 4 * 1024 * 1024;

export interface Conditions {
  /** One way. */
  readonly latencyMs: number;
  /** Each datagram is early or late by up to this much, evenly spread. */
  readonly jitterMs: number;
  /** Each way, 0 to 1. */
  readonly loss: number;
  /** Nothing is lost between two of these ports. */
  readonly spared: readonly number[];
}

interface Machine {
  outside: Promise<Socket>;
  isCut: boolean;
  readonly traffic: { sent: number; received: number };
}

/**
 * A network between UDP ports on loopback. Like a router, it gives each machine an outside port, and others see that
 * one only. So the links that players open to each other pass through it too. Machines are named by their own port.
 */
export class UdpProxy {
  readonly #machines = new Map<number, Machine>();
  readonly #random = createRandom("proxy");
  #conditions: Conditions = { latencyMs: 0, jitterMs: 0, loss: 0, spared: [] };

  constructor(private readonly loopback: string) {}

  async outsidePort(port: number): Promise<number> {
    return (await this.#machine(port).outside).address().port;
  }

  set(conditions: Partial<Conditions>): void {
    this.#conditions = { ...this.#conditions, ...conditions };
  }

  /** Returns when. */
  cut(port: number, isCut: boolean): number {
    this.#machine(port).isCut = isCut;
    return now();
  }

  /** The machine gets a new outside port, and the old one leads nowhere. */
  async rebind(port: number): Promise<void> {
    const machine = this.#machine(port);
    const old = await machine.outside;
    machine.outside = this.#open(port);
    old.removeAllListeners("message");
  }

  /** Bytes that have left and reached a machine's socket, with IP and UDP headers. */
  traffic(port: number) {
    return { ...this.#machine(port).traffic, at: now() };
  }

  #machine(port: number): Machine {
    if (!this.#machines.has(port)) {
      this.#machines.set(port, { outside: this.#open(port), isCut: false, traffic: { sent: 0, received: 0 } });
    }
    return this.#machines.get(port)!;
  }

  async #open(port: number): Promise<Socket> {
    const socket = createSocket({ type: isIPv6(this.loopback) ? "udp6" : "udp4", recvBufferSize: BUFFER_BYTES });
    socket.on("message", (datagram, from) => this.#carry(datagram, from.port, port));
    await once(socket.bind(0, this.loopback), "listening");
    return socket;
  }

  #carry(datagram: Buffer, fromPort: number, toPort: number): void {
    const { latencyMs, jitterMs, loss, spared } = this.#conditions;
    const [from, to] = [this.#machine(fromPort), this.#machine(toPort)];
    const bytes = datagram.length + (isIPv6(this.loopback) ? 48 : 28);
    from.traffic.sent += bytes;
    const isSpared = spared.includes(fromPort) && spared.includes(toPort);
    if (from.isCut || to.isCut || (!isSpared && this.#random.float() < loss)) return;
    const deliver = async () => {
      to.traffic.received += bytes;
      (await from.outside).send(datagram, toPort, this.loopback);
    };
    setTimeout(deliver, Math.round(latencyMs + jitterMs * (2 * this.#random.float() - 1)));
  }
}
