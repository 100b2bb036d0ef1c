import type { WebSocket } from "ws";
import { isLoopback } from "../../base/address.ts";
import { TokenBucket } from "../../base/token-bucket.ts";
import { COORDINATOR_VERSION } from "../../wire/coordinator.ts";
import { fromFleet, STATUS_EVERY_MS, type ToFleet, toFleet } from "../../wire/fleet-socket.ts";
import type { FromMatchmaker } from "./contract.ts";
import type { Gateway, Line, Listener } from "./gateway.ts";

const MAX_SILENCE_MS = 5 * STATUS_EVERY_MS;
const MESSAGES_PER_SECOND = 5000;
const MAX_BUFFERED_BYTES = 1024 * 1024;

/** The WebSocket of a fleet that has shown the secret. */
export class FleetConnection implements Listener {
  readonly kind = "fleet";
  private readonly line: Line;
  private readonly deadline = setTimeout(() => this.close(), MAX_SILENCE_MS).unref();
  private readonly allowance = new TokenBucket(MESSAGES_PER_SECOND, MESSAGES_PER_SECOND);

  constructor(
    private readonly webSocket: WebSocket,
    private readonly host: string,
    private readonly gateway: Gateway,
  ) {
    this.line = gateway.connect(this);
    webSocket.on("close", () => this.close());
    webSocket.on("message", (bytes: Buffer) => this.heard(new Uint8Array(bytes)));
  }

  receive(message: FromMatchmaker["message"]): void {
    if (message.kind === "place") this.send(message);
  }

  close(): void {
    clearTimeout(this.deadline);
    this.line.hangUp();
    this.webSocket.terminate();
  }

  private heard(bytes: Uint8Array): void {
    const { host } = this;
    const message = fromFleet.decode(bytes);
    if (!message || !this.allowance.take(performance.now()) || !this.gateway.isReady) return void this.close();
    this.deadline.refresh();
    if (message.kind === "placed") return void this.line.say(message);
    // A fleet on this machine is where the players find the coordinator, which an empty host tells them.
    const address = { ...message.address, host: message.address.host || (isLoopback(host) ? "" : host) };
    this.line.say({ ...message, address });
    this.send({ kind: "accepted", version: COORDINATOR_VERSION, seenAs: host });
  }

  private send(message: ToFleet): void {
    if (this.webSocket.bufferedAmount > MAX_BUFFERED_BYTES) this.close();
    else this.webSocket.send(toFleet.encode(message));
  }
}
