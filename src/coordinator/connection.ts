import type { WebSocket } from "ws";
import { TokenBucket } from "../base/token-bucket.ts";
import {
  type CoordinatorMessage,
  fromCoordinator,
  fromMachine,
  type MachineMessage,
  PING_PERIOD_MS,
} from "../wire/coordinator.ts";
import type { Heartbeat } from "./heartbeat.ts";
import { PER_CONNECTION } from "./limits.ts";

const PING_TIMEOUT_MS = 1000;
/** Longer than a machine waits for its coordinator, since games stand still more often, as when they load a level. */
const MAX_MACHINE_SILENCE_MS = 20_000;
/** Every other beat of an idle machine needs no answer, which spares reading one. */
const ASK_AFTER_MS = 1.5 * PING_PERIOD_MS;
const CLOSE_TIMEOUT_MS = 500;
/** Above the first, other machines' signals are dropped. Above the second, the machine is not reading its own answers. */
const MAX_BUFFERED_SIGNAL_BYTES = 512 * 1024;
const MAX_BUFFERED_BYTES = 1024 * 1024;

/** One machine's WebSocket: whole messages, its rate limits, and whether it is alive. */
export class Connection {
  onMessage: (message: MachineMessage) => void = () => {};
  onClose: () => void = () => {};
  isOpen = true;
  /** It was the coordinator that ended it. */
  wasDismissed = false;
  private heardAt = performance.now();
  private unansweredPings = 0;
  /** Each waits for as many pongs as there were pings on their way, its own included. */
  private readonly waiters = new Set<{ pongs: number; settle(hasAnswered: boolean): void }>();
  private readonly buckets = new Map<string, TokenBucket>();
  private readonly stopBeating: () => void;

  constructor(
    private readonly webSocket: WebSocket,
    /** The machine's IP address, or what stands in for it. */
    readonly host: string,
    private readonly now: () => number,
    heartbeat: Heartbeat,
    /** It is of a match on a fleet. */
    readonly isFleet = false,
    /** The Discord Activity that it plays in. */
    readonly activity?: string,
  ) {
    this.stopBeating = heartbeat.add(() => this.beat());
    webSocket.on("message", (bytes: Buffer, isBinary) => this.isOpen && this.receive(bytes, isBinary));
    webSocket.on("close", () => this.end());
  }

  allows(what: keyof typeof PER_CONNECTION, amount = 1): boolean {
    const [perSecond, burst] = PER_CONNECTION[what];
    if (!this.buckets.has(what)) this.buckets.set(what, new TokenBucket(perSecond, burst));
    return this.buckets.get(what)!.take(performance.now(), amount);
  }

  send(message: CoordinatorMessage): void {
    const { bufferedAmount } = this.webSocket;
    if (!this.isOpen || (message.kind === "signalled" && bufferedAmount > MAX_BUFFERED_SIGNAL_BYTES)) return;
    if (bufferedAmount > MAX_BUFFERED_BYTES) this.webSocket.terminate();
    else this.webSocket.send(fromCoordinator.encode(message));
  }

  /** Whether the machine answers within a second, or with `isPatient` before the connection ends. */
  ping(isPatient = false): Promise<boolean> {
    return new Promise((resolve) => {
      if (!this.isOpen) return resolve(false);
      const settle = (hasAnswered: boolean): void => {
        clearTimeout(deadline);
        this.waiters.delete(waiter);
        resolve(hasAnswered);
      };
      // Timers run before sockets are read, so after a stall of this process the answer may be waiting there.
      const deadline = isPatient ? undefined : setTimeout(() => setImmediate(settle, false), PING_TIMEOUT_MS);
      const waiter = { pongs: this.sendPing(), settle };
      this.waiters.add(waiter);
    });
  }

  disconnect(reason: string, isReplaced = false): void {
    if (!this.isOpen) return;
    this.wasDismissed = true;
    this.send({ kind: "farewell", reason, isReplaced });
    this.webSocket.close();
    setTimeout(() => this.webSocket.terminate(), CLOSE_TIMEOUT_MS).unref();
    this.end();
  }

  private sendPing(): number {
    this.send({ kind: "ping", time: this.now() });
    return ++this.unansweredPings;
  }

  private beat(): void {
    const silentMs = performance.now() - this.heardAt;
    // One unanswered ping may be the fault of this process, if it stood still.
    const isDead = this.unansweredPings > 0 && silentMs > MAX_MACHINE_SILENCE_MS;
    if (isDead) this.disconnect("this machine did not answer its pings");
    else if (silentMs > ASK_AFTER_MS) this.sendPing();
    else this.send({ kind: "alive", time: this.now() });
  }

  private receive(bytes: Buffer, isBinary: boolean): void {
    if (!this.allows("messages") || !this.allows("bytes", bytes.length)) {
      this.disconnect("this machine sent too much too quickly");
      return;
    }
    this.heardAt = performance.now();
    const message = isBinary ? fromMachine.decode(new Uint8Array(bytes)) : undefined;
    if (!message) {
      this.disconnect("this machine sent a message that the coordinator cannot read");
    } else if (message.kind === "pong") {
      this.unansweredPings = Math.max(0, this.unansweredPings - 1);
      for (const waiter of this.waiters) if (--waiter.pongs === 0) waiter.settle(true);
    } else {
      this.onMessage(message);
    }
  }

  private end(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.stopBeating();
    for (const waiter of this.waiters) waiter.settle(false);
    this.onClose();
  }
}
