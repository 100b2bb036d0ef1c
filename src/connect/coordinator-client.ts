import type { Address } from "../base/address.ts";
import { LockstrideError } from "../base/errors.ts";
import type { Platform } from "../base/platform.ts";
import { cleanText } from "../base/text.ts";
import type { KeyPair } from "../link/keys.ts";
import {
  type CoordinatorMessage,
  type FleetAddress,
  MAX_SIGNAL_BYTES,
  MAX_TOKEN_LENGTH,
  type MachineMessage,
  PROBE_CODE,
  PROBE_TOKEN_BYTES,
} from "../wire/coordinator.ts";
import type { ConnectionReport, TurnServer } from "../wire/relay-requests.ts";
import type { VerificationKey } from "../wire/verification.ts";
import { CoordinatorConnection } from "./coordinator-connection.ts";
import { parseInvite } from "./invite-code.ts";
import type { Claim, Registration, RegistrationResult } from "./registration.ts";

export type { Listing } from "../wire/coordinator.ts";
export { parseCoordinatorUrl } from "./coordinator-url.ts";
export type { Claim, RegistrationResult };

const LOOK_UP_TIMEOUT_MS = 5000;
const REQUEST_TIMEOUT_MS = 2500;
/** A host is probed with three datagrams. Any more are someone else's. */
const MAX_PROBE_ECHOES = 8;
const PROBE_WINDOW_MS = 1000;

export interface CoordinatorEvents {
  /** After every reconnect too. */
  connected(): void;
  /** The coordinator vouches for the sender's fingerprint and IP address, and for nothing in the payload. */
  signal(from: string, fromHost: string, payload: Uint8Array): void;
  /** When the result changes, and after a reconnect. Reachability is "unknown" until the probe has ended. */
  registered(result: RegistrationResult): void;
}

export type LookUpResult =
  | { state: "open"; fingerprint: string; game: string; address?: FleetAddress | undefined }
  | { state: "between-hosts" }
  | { state: "unknown" };

type PendingRequest = MachineMessage<"lookUp" | "checkMaster" | "askRelay" | "askTurn">;

/** One machine's dealings with its coordinator. It connects at once, and keeps coming back until it is closed. */
export class CoordinatorClient {
  private readonly connection: CoordinatorConnection;
  private registration: Registration | undefined;
  private readonly pending = new Map<number, { question: PendingRequest; settle(answer?: CoordinatorMessage): void }>();
  private lastId = 0;
  private closedHost: { key: string; at: number } | undefined;
  private probes = { since: Number.NEGATIVE_INFINITY, echoes: 0 };
  private isClosed = false;
  private identity: { token: string; answer: Promise<string>; settle(username: string | undefined): void } | undefined;
  private playing: string | undefined;
  private stopWaiting!: () => void;
  private readonly firstWelcome = new Promise<void>((resolve) => (this.stopWaiting = resolve));

  constructor(
    private readonly platform: Platform,
    private readonly url: URL,
    keys: KeyPair,
    private readonly events: CoordinatorEvents,
  ) {
    this.connection = new CoordinatorConnection(platform, url, keys, {
      connected: () => {
        if (this.identity) this.connection.send({ kind: "identify", token: this.identity.token });
        this.registration?.connected();
        if (this.playing) this.connection.send({ kind: "playing", code: this.playing });
        for (const { question } of this.pending.values()) this.connection.send(question);
        this.stopWaiting();
        events.connected();
      },
      message: (message) => {
        if (message.kind === "signalled") events.signal(message.from, message.fromHost, message.payload);
        else if (message.kind === "registered") this.registration?.receive(message);
        else if (message.kind === "identified") this.identity?.settle(message.username);
        else if (message.kind === "hostClosed") this.closedHost = { key: message.fingerprint, at: platform.now() };
        else if ("id" in message) this.pending.get(message.id)?.settle(message);
      },
      lost: () => {
        for (const { question, settle } of this.pending.values()) if (question.kind !== "lookUp") settle();
      },
    });
  }

  get isConnected(): boolean {
    return this.connection.welcome !== undefined;
  }

  get isIdentityTaken(): boolean {
    return this.connection.wasReplaced;
  }

  get hasClaim(): boolean {
    return this.registration?.isWanted ?? false;
  }

  /** Why there is no connection, as a clause. */
  get lastFailure(): string | undefined {
    return this.connection.lastFailure;
  }

  /** Where the coordinator answers STUN, while connected. */
  get udpPort(): number | undefined {
    return this.connection.welcome?.udpPort;
  }

  /** This machine's IP address as the coordinator sees it, while connected. */
  get seenAs(): string | undefined {
    return this.connection.welcome?.seenAs;
  }

  /** From the first welcome on, also while the connection is lost. */
  get verificationKey(): VerificationKey | undefined {
    return this.connection.verificationKey;
  }

  /** Resolves at the first welcome, or on `close`. */
  whenConnected(): Promise<void> {
    return this.firstWelcome;
  }

  /**
   * Says which account this machine acts for, now and after every reconnect. The first token given stays. Resolves to the
   * username, however long the coordinator or its database is away. Rejects with "signed-out" or "closed".
   */
  identify(token: string): Promise<string> {
    if (this.identity) return this.identity.answer;
    let settle!: (username: string | undefined) => void;
    const answer = new Promise<string | undefined>((resolve) => (settle = resolve)).then((username) => {
      if (username) return cleanText(username);
      if (this.isClosed) throw closedError();
      throw new LockstrideError("signed-out", "This sign-in has expired or was revoked. Sign in again.");
    });
    this.identity = { token: token.slice(0, MAX_TOKEN_LENGTH), answer, settle };
    if (this.isClosed) settle(undefined);
    this.connection.send({ kind: "identify", token: this.identity.token });
    return answer;
  }

  /** The invite code of the match that this player is in, for friends to see. Cheap to call often. */
  setPlaying(code: string | undefined): void {
    if (code !== this.playing) this.connection.send({ kind: "playing", code });
    this.playing = code;
  }

  /** Before `register`. Only a master needs that class, so a page that joins fetches it later. */
  enableClaims(Claims: typeof Registration): void {
    this.registration ??= new Claims(this.platform, this.connection, (result) => this.events.registered(result));
  }

  /** Cheap to call often: only changes are sent. `undefined` releases the code. */
  register(claim: Claim | undefined): void {
    this.registration!.set(claim);
  }

  /** Waits a few seconds for a connection. Rejects with "unreachable", "rate-limited" or "closed". */
  async lookUp(text: string): Promise<LookUpResult> {
    const code = parseInvite(text)?.code;
    if (!code) return { state: "unknown" };
    const answer = await this.ask({ kind: "lookUp", id: ++this.lastId, code }, LOOK_UP_TIMEOUT_MS);
    if (this.isClosed) throw closedError();
    if (answer?.kind !== "found") {
      const cause = this.lastFailure ?? "it does not answer";
      const fix = "Check its URL, that it is running, and this machine's connection.";
      throw new LockstrideError(
        "unreachable",
        `Cannot reach the coordinator at ${this.url.href} (${cause}). ${fix}`,
      ).with({ case: "coordinator" });
    }
    const { state, fingerprint, game, address } = answer;
    if (state === "rate-limited") {
      throw new LockstrideError(state, "Too many invite codes were tried from this address. Try again in a moment.");
    }
    if (state === "unavailable") {
      throw new LockstrideError("unreachable", "The coordinator cannot reach its store. Try again in a moment.").with({
        case: "coordinator",
      });
    }
    return state === "open" ? { state, fingerprint, game: cleanText(game), address } : { state };
  }

  /** Like a datagram, it may be lost: when either machine is not connected, or above the rate limit. */
  signal(to: string, payload: Uint8Array): void {
    if (payload.length <= MAX_SIGNAL_BYTES && isFingerprint(to)) this.connection.send({ kind: "signal", to, payload });
  }

  /** Whether the holder of a code still answers the coordinator. Only one of its seats is told. Nothing without an answer. */
  async checkMaster(text: string, fingerprint: string): Promise<"answers" | "gone" | "unknown" | undefined> {
    if (!this.isConnected) return undefined;
    const code = parseInvite(text)?.code ?? "";
    const answer = await this.ask({ kind: "checkMaster", id: ++this.lastId, code, fingerprint }, REQUEST_TIMEOUT_MS);
    return answer?.kind === "verdict" ? answer.master : undefined;
  }

  /** When the coordinator said that this host's connection had closed. */
  closedAt(fingerprint: string): number | undefined {
    return this.closedHost?.key === fingerprint ? this.closedHost.at : undefined;
  }

  /** The two ends of a new pipe, for `RelayClient.open`: on none of the `suspects` among relays, if there is another. */
  async relayTickets(suspects: number[] = []): Promise<[own: Uint8Array, other: Uint8Array] | undefined> {
    if (!this.isConnected) return undefined;
    const answer = await this.ask({ kind: "askRelay", id: ++this.lastId, suspects }, REQUEST_TIMEOUT_MS);
    return answer?.kind === "tickets" && answer.pair ? [answer.pair.own, answer.pair.other] : undefined;
  }

  /** Short-lived credentials, where the operator runs TURN. */
  async turnServer(): Promise<TurnServer | undefined> {
    if (!this.isConnected) return undefined;
    const answer = await this.ask({ kind: "askTurn", id: ++this.lastId }, REQUEST_TIMEOUT_MS);
    return answer?.kind === "turn" ? answer.server : undefined;
  }

  report(connection: ConnectionReport): void {
    this.connection.send({ kind: "connection", ...connection });
  }

  /** True if it was a probe. Its token proves it, so its sender does not matter and gets no answer. */
  receiveDatagram(datagram: Uint8Array, _from: Address): boolean {
    if (datagram[0] !== PROBE_CODE || datagram.length !== 1 + PROBE_TOKEN_BYTES) return false;
    const now = this.platform.now();
    if (now - this.probes.since > PROBE_WINDOW_MS) this.probes = { since: now, echoes: 0 };
    if (this.probes.echoes++ < MAX_PROBE_ECHOES) this.connection.send({ kind: "probed", token: datagram.subarray(1) });
    return true;
  }

  close(): void {
    this.isClosed = true;
    this.registration?.close();
    this.connection.close();
    this.stopWaiting();
    this.identity?.settle(undefined);
    for (const { settle } of this.pending.values()) settle();
  }

  private ask(question: PendingRequest, timeoutMs: number): Promise<CoordinatorMessage | undefined> {
    return new Promise((resolve) => {
      if (this.isClosed) return resolve(undefined);
      const askedAt = this.platform.now();
      const settle = (answer?: CoordinatorMessage): void => {
        cancelTimer();
        this.pending.delete(question.id);
        resolve(answer);
      };
      const cancelTimer = this.platform.setTimer(timeoutMs, () => {
        settle();
        // An unanswered question shows a dead connection long before the missing pings would.
        if (this.isConnected && this.connection.heardAt <= askedAt) this.connection.fail("it does not answer");
      });
      this.pending.set(question.id, { question, settle });
      this.connection.send(question);
    });
  }
}

function closedError(): LockstrideError {
  return new LockstrideError("closed", "The connection to the coordinator was closed.");
}

function isFingerprint(text: string): boolean {
  return /^[0-9a-f]{32}$/.test(text);
}
