import type { Platform } from "../base/platform.ts";
import { cleanText } from "../base/text.ts";
import { Timer } from "../base/timer.ts";
import type { Channel } from "../base/web.ts";
import type { KeyPair } from "../link/keys.ts";
import { x25519 } from "../link/x25519.ts";
import {
  CONNECT_PATH,
  COORDINATOR_VERSION,
  type CoordinatorMessage,
  fromCoordinator,
  fromMachine,
  identityProof,
  MAX_SILENCE_MS,
  type MachineMessage,
} from "../wire/coordinator.ts";
import type { VerificationKey } from "../wire/verification.ts";
import { webSocketUrl } from "./coordinator-url.ts";

const FIRST_RETRY_MS = 500;
const MAX_RETRY_MS = 5000;
const OPENING_TIMEOUT_MS = 5000;
/** A connection that ends sooner does not reset the backoff. */
const STEADY_MS = 2000;
/** After a stall of this machine, timers run before what has arrived meanwhile is read. */
const LAST_CHANCE_MS = 100;

export interface ConnectionEvents {
  connected(): void;
  message(message: CoordinatorMessage): void;
  lost(): void;
}

/** The WebSocket to a coordinator: proves this machine's key, answers pings, and comes back whenever it is lost. */
export class CoordinatorConnection {
  /** Present while connected. */
  welcome: CoordinatorMessage<"welcome"> | undefined;
  lastFailure: string | undefined;
  /** Outlasts the connection that brought it. */
  verificationKey: VerificationKey | undefined;
  heardAt = 0;
  /** Another machine with this key has the connection. */
  wasReplaced = false;
  private clockOffsetMs = 0;
  private channel: Channel | undefined;
  private connectedAt = 0;
  private retryMs = FIRST_RETRY_MS;
  /** When to dial, or, with a channel, when to give it up. */
  private dueAt = 0;
  private isLastChance = false;
  private readonly timer: Timer;

  constructor(
    private readonly platform: Platform,
    private readonly url: URL,
    private readonly keys: KeyPair,
    private readonly events: ConnectionEvents,
  ) {
    this.timer = new Timer(platform, () => this.wake());
    this.dial();
  }

  /** Dropped when not connected. */
  send(message: MachineMessage): void {
    if (this.welcome) this.channel?.send(fromMachine.encode(message));
  }

  /** Gives the present connection up, and tries again later. */
  fail(cause: string): void {
    const wasConnected = this.welcome !== undefined;
    if (wasConnected && this.platform.now() - this.connectedAt >= STEADY_MS) this.retryMs = FIRST_RETRY_MS;
    this.disconnect();
    this.lastFailure = cleanText(cause);
    // Spread over the later half of the wait, so that a coordinator's hosts do not all return at one instant.
    this.wakeIn(this.retryMs * (0.5 + this.platform.randomBytes(1)[0]! / 512));
    this.retryMs = Math.min(MAX_RETRY_MS, 1.5 * this.retryMs);
    if (wasConnected) this.events.lost();
  }

  close(): void {
    this.timer.stop();
    this.disconnect();
  }

  private disconnect(): void {
    this.channel?.close();
    this.channel = this.welcome = undefined;
  }

  private wakeIn(delayMs: number, isLastChance = false): void {
    this.isLastChance = isLastChance;
    this.dueAt = this.platform.now() + delayMs;
    this.timer.setBy(this.dueAt);
  }

  private wake(): void {
    if (this.platform.now() < this.dueAt) this.timer.setBy(this.dueAt);
    else if (!this.channel) this.dial();
    else if (this.isLastChance) this.fail("it does not answer");
    else this.wakeIn(LAST_CHANCE_MS, true);
  }

  private dial(): void {
    if (!this.platform.web) {
      this.lastFailure = "this platform has no way to reach one";
      return;
    }
    this.channel = this.platform.web.openChannel(webSocketUrl(this.url, CONNECT_PATH), {
      opened() {},
      message: (bytes) => this.receive(fromCoordinator.decode(bytes)),
      closed: (cause) => this.fail(cause),
    });
    this.wakeIn(OPENING_TIMEOUT_MS);
  }

  private receive(message: CoordinatorMessage | undefined): void {
    this.heardAt = this.platform.now();
    if (this.welcome) this.wakeIn(MAX_SILENCE_MS);
    if (message && "time" in message) this.clockOffsetMs = message.time - this.heardAt;
    if (!message) {
      this.fail("it does not speak this version of Lockstride's protocol");
    } else if (message.kind === "farewell") {
      this.wasReplaced ||= message.isReplaced;
      this.fail(message.reason);
    } else if (this.welcome) {
      if (message.kind === "identified" && message.account)
        this.verificationKey = { ...this.verificationKey!, account: message.account };
      if (message.kind === "ping") this.send({ kind: "pong" });
      else this.events.message(message);
    } else if (message.kind === "challenge") {
      this.prove(message);
    } else if (message.kind === "welcome") {
      this.welcome = message;
      this.verificationKey = {
        ...this.verificationKey,
        key: message.verificationKey,
        now: () => this.platform.now() + this.clockOffsetMs,
      };
      this.connectedAt = this.heardAt;
      this.wasReplaced = false;
      this.lastFailure = undefined;
      this.wakeIn(MAX_SILENCE_MS);
      this.events.connected();
    }
  }

  private prove(challenge: CoordinatorMessage<"challenge">): void {
    if (challenge.version !== COORDINATOR_VERSION) {
      this.fail(`it speaks protocol ${challenge.version} and this game ${COORDINATOR_VERSION}; update the older one`);
      return;
    }
    const { publicKey, secretKey } = this.keys;
    try {
      const proof = identityProof(x25519.getSharedSecret(secretKey, challenge.publicKey), challenge.nonce, publicKey);
      this.channel?.send(fromMachine.encode({ kind: "hello", publicKey, proof, yields: this.wasReplaced }));
    } catch {
      this.fail("its key is not valid");
    }
  }
}
