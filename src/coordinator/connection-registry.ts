import type { WebSocket } from "ws";
import type { MachineMessage } from "../wire/coordinator.ts";
import { verificationKeyOf } from "../wire/verification.ts";
import { Connection } from "./connection.ts";
import { verifyingSecret } from "./discord/pass.ts";
import { Heartbeat } from "./heartbeat.ts";
import { ANY_CODE, type HolderStatus, type Holders } from "./invite-registry.ts";
import { KeyVerifier } from "./key-verifier.ts";
import type { BusMessage, MessageBus, Subscribers } from "./message-bus.ts";
import { Session } from "./session.ts";
import type { SessionContext, SessionHandle } from "./session-context.ts";
import { StoreUnavailableError } from "./store.ts";

const HELLO_TIMEOUT_MS = 5000;
const REPLACED = "a newer connection has the same identity";
const HOSTING = "a match that is still running is hosted with the same identity";
/** A store that has returned gets each session's word at a random moment within a millisecond for each, and these bounds. */
const RESTORE_WITHIN_MS = { least: 500, most: 5000 };

/** The connected machines, by fingerprint. */
export class ConnectionRegistry implements Holders, Subscribers {
  readonly sessions = new Map<string, Session>();
  private readonly keyVerifier = new KeyVerifier();
  private readonly heartbeat = new Heartbeat();
  private readonly open = new Set<Connection>();
  private readonly endings = new Set<Promise<void>>();
  /** Sessions that gave way to one at another coordinator. */
  private readonly moved = new WeakSet<Session>();
  private isClosing = false;

  constructor(private readonly bus: MessageBus) {
    bus.serve(this);
  }

  accept(webSocket: WebSocket, host: string, context: SessionContext, isFleet?: boolean, activity?: string): void {
    const connection = new Connection(webSocket, host, context.now, this.heartbeat, isFleet, activity);
    const challenge = this.keyVerifier.challenge();
    const deadline = setTimeout(
      () => connection.disconnect("this machine did not prove its key in time"),
      HELLO_TIMEOUT_MS,
    );
    this.open.add(connection);
    connection.onMessage = (hello) => {
      clearTimeout(deadline);
      connection.onMessage = () => connection.disconnect("this machine did not wait for its welcome");
      this.admit(connection, challenge.nonce, hello, context).catch((error) => {
        const isAway = error instanceof StoreUnavailableError;
        if (!isAway) context.log.error("a machine's greeting failed", { error });
        connection.disconnect(isAway ? "it cannot reach its store, Redis" : "the coordinator failed");
      });
    };
    connection.onClose = () => {
      clearTimeout(deadline);
      this.open.delete(connection);
    };
    connection.send(challenge);
  }

  forward({ fingerprint, connection }: SessionHandle, to: string, payload: Uint8Array): void {
    this.send(to, { kind: "signal", from: fingerprint, fromHost: connection.host, payload });
  }

  displace(fingerprint: string, code: string, reason: string): void {
    this.send(fingerprint, { kind: "displace", code, reason });
  }

  async holderStatus(fingerprint: string, code: string): Promise<HolderStatus> {
    const wasHere = this.sessions.has(fingerprint);
    const here = await this.localHolderStatus(fingerprint, code);
    if (here !== "absent") return here;
    const elsewhere = await this.bus.holderStatus(fingerprint, code);
    if (wasHere) return elsewhere === "unconnected" ? here : elsewhere;
    // It may have moved here while the others were asked.
    return this.sessions.has(fingerprint) ? this.localHolderStatus(fingerprint, code) : elsewhere;
  }

  async localHolderStatus(fingerprint: string, code: string): Promise<HolderStatus> {
    const session = this.sessions.get(fingerprint);
    const holderStatus = (await session?.lease.holderStatus(code)) ?? "absent";
    // The ping may have gone down a dead connection just as the machine made a new one.
    const newer = this.sessions.get(fingerprint);
    if (holderStatus !== "absent" || newer === session) return holderStatus;
    return newer?.lease.holderStatus(code) ?? (this.moved.has(session!) ? "unknown" : holderStatus);
  }

  fingerprints(): Iterable<string> {
    return this.sessions.keys();
  }

  deliver(fingerprint: string, note: BusMessage): void {
    const session = this.sessions.get(fingerprint);
    if (note.kind === "signal") {
      session?.connection.send({ ...note, kind: "signalled" });
    } else if (note.kind === "displace") {
      session?.lease.displace(note.code, note.reason);
    } else if (note.kind === "hostClosed") {
      session?.connection.send(note);
    } else if (session) {
      this.moved.add(session);
      session.connection.disconnect(REPLACED, true);
    }
  }

  /** Has every session write again what the store has lost. The machines only answer a ping. */
  restore(): void {
    const withinMs = Math.min(RESTORE_WITHIN_MS.most, Math.max(RESTORE_WITHIN_MS.least, this.sessions.size));
    for (const session of this.sessions.values())
      setTimeout(() => void session.restore(), withinMs * Math.random()).unref();
  }

  async close(): Promise<void> {
    this.isClosing = true;
    for (const connection of this.open) connection.disconnect("the coordinator is shutting down");
    await Promise.all(this.endings);
  }

  private send(fingerprint: string, note: BusMessage): void {
    if (this.sessions.has(fingerprint)) this.deliver(fingerprint, note);
    else this.bus.send(fingerprint, note);
  }

  private async admit(
    connection: Connection,
    nonce: Uint8Array,
    hello: MachineMessage,
    context: SessionContext,
  ): Promise<void> {
    const fingerprint = hello.kind === "hello" ? this.keyVerifier.verify(nonce, hello) : undefined;
    if (hello.kind !== "hello" || !fingerprint) return connection.disconnect("this machine did not prove its key");
    if (!context.store.isReady()) throw new StoreUnavailableError();
    if (hello.yields && ((await this.bus.isElsewhere(fingerprint)) || this.sessions.has(fingerprint))) {
      return connection.disconnect(REPLACED, true);
    }
    // A code leads to a key, so a second machine with that key would get the first one's players.
    if ((await this.holderStatus(fingerprint, ANY_CODE)) === "claiming") return connection.disconnect(HOSTING, true);
    if (!connection.isOpen) return;
    this.sessions.get(fingerprint)?.connection.disconnect(REPLACED, true);
    const session = new Session(connection, fingerprint, context);
    this.sessions.set(fingerprint, session);
    connection.onClose = () => this.end(session);
    await this.bus.enter(fingerprint);
    if (!connection.isOpen) return;
    this.bus.send(fingerprint, { kind: "replace" });
    connection.onMessage = (message) => session.receive(message);
    const verificationKey = verificationKeyOf(verifyingSecret(context.secret, connection.activity), fingerprint);
    connection.send({
      kind: "welcome",
      udpPort: context.udpPort,
      seenAs: connection.host,
      verificationKey,
      time: context.now(),
    });
  }

  /** Silence cannot tell a dead host from one that stalls. A connection that the host's system has closed can. */
  private tellSeats({ connection, fingerprint, lease }: Session): void {
    if (connection.isFleet || connection.wasDismissed) return;
    for (const seat of lease.match?.seats ?? []) this.send(seat, { kind: "hostClosed", fingerprint });
  }

  private end(session: Session): void {
    this.open.delete(session.connection);
    this.sessions.delete(session.fingerprint);
    this.bus.leave(session.fingerprint);
    this.tellSeats(session);
    const ending = session.end(this.isClosing ? "restored" : "dropped").finally(() => this.endings.delete(ending));
    this.endings.add(ending);
  }
}
