import type { WebSocket } from "ws";
import type { MachineMessage } from "../wire/coordinator.ts";
import { padlockKeyOf } from "../wire/verification.ts";
import { Challenger } from "./challenger.ts";
import type { Caller, Desk } from "./desk.ts";
import type { Exchange, Note, Subscribers } from "./exchange.ts";
import { Heartbeat } from "./heartbeat.ts";
import { Line } from "./line.ts";
import { ANY_CODE, type Attendance, type Holders } from "./registry.ts";
import { Session } from "./session.ts";
import { StoreAwayError } from "./store.ts";

const HELLO_TIMEOUT_MS = 5000;
const REPLACED = "a newer connection has the same identity";
const HOSTING = "a match that is still running is hosted with the same identity";
/** A store that has returned gets each session's word at a random moment within a millisecond for each, and these bounds. */
const RESTORE_WITHIN_MS = { least: 500, most: 5000 };

/** The connected machines, by fingerprint. */
export class Switchboard implements Holders, Subscribers {
  readonly sessions = new Map<string, Session>();
  private readonly challenger = new Challenger();
  private readonly heartbeat = new Heartbeat();
  private readonly lines = new Set<Line>();
  private readonly endings = new Set<Promise<void>>();
  /** Sessions that gave way to one at another coordinator. */
  private readonly moved = new WeakSet<Session>();
  private isClosing = false;

  constructor(private readonly exchange: Exchange) {
    exchange.serve(this);
  }

  accept(webSocket: WebSocket, host: string, desk: Desk): void {
    const line = new Line(webSocket, host, desk.now, this.heartbeat);
    const challenge = this.challenger.challenge();
    const deadline = setTimeout(() => line.hangUp("this machine did not prove its key in time"), HELLO_TIMEOUT_MS);
    this.lines.add(line);
    line.onMessage = (hello) => {
      clearTimeout(deadline);
      line.onMessage = () => line.hangUp("this machine did not wait for its welcome");
      this.admit(line, challenge.nonce, hello, desk).catch((error) => {
        const isAway = error instanceof StoreAwayError;
        if (!isAway) desk.log.error("a machine's greeting failed", { error });
        line.hangUp(isAway ? "it cannot reach its store, Redis" : "the coordinator failed");
      });
    };
    line.onClose = () => {
      clearTimeout(deadline);
      this.lines.delete(line);
    };
    line.send(challenge);
  }

  forward({ fingerprint, line }: Caller, to: string, payload: Uint8Array): void {
    this.send(to, { kind: "signal", from: fingerprint, fromHost: line.host, payload });
  }

  displace(fingerprint: string, code: string, reason: string): void {
    this.send(fingerprint, { kind: "displace", code, reason });
  }

  async attendance(fingerprint: string, code: string): Promise<Attendance> {
    const wasHere = this.sessions.has(fingerprint);
    const here = await this.localAttendance(fingerprint, code);
    if (here !== "absent") return here;
    const elsewhere = await this.exchange.attendance(fingerprint, code);
    if (wasHere) return elsewhere === "unconnected" ? here : elsewhere;
    // It may have moved here while the others were asked.
    return this.sessions.has(fingerprint) ? this.localAttendance(fingerprint, code) : elsewhere;
  }

  async localAttendance(fingerprint: string, code: string): Promise<Attendance> {
    const session = this.sessions.get(fingerprint);
    const attendance = (await session?.holding.attendance(code)) ?? "absent";
    // The ping may have gone down a dead connection just as the machine made a new one.
    const newer = this.sessions.get(fingerprint);
    if (attendance !== "absent" || newer === session) return attendance;
    return newer?.holding.attendance(code) ?? (this.moved.has(session!) ? "unknown" : attendance);
  }

  fingerprints(): Iterable<string> {
    return this.sessions.keys();
  }

  deliver(fingerprint: string, note: Note): void {
    const session = this.sessions.get(fingerprint);
    if (note.kind === "signal") {
      session?.line.send({ ...note, kind: "signalled" });
    } else if (note.kind === "displace") {
      session?.holding.displace(note.code, note.reason);
    } else if (session) {
      this.moved.add(session);
      session.line.hangUp(REPLACED, true);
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
    for (const line of this.lines) line.hangUp("the coordinator is shutting down");
    await Promise.all(this.endings);
  }

  private send(fingerprint: string, note: Note): void {
    if (this.sessions.has(fingerprint)) this.deliver(fingerprint, note);
    else this.exchange.send(fingerprint, note);
  }

  private async admit(line: Line, nonce: Uint8Array, hello: MachineMessage, desk: Desk): Promise<void> {
    const fingerprint = hello.kind === "hello" ? this.challenger.verify(nonce, hello) : undefined;
    if (hello.kind !== "hello" || !fingerprint) return line.hangUp("this machine did not prove its key");
    if (!desk.store.isReady()) throw new StoreAwayError();
    if (hello.yields && ((await this.exchange.isElsewhere(fingerprint)) || this.sessions.has(fingerprint))) {
      return line.hangUp(REPLACED, true);
    }
    // A code leads to a key, so a second machine with that key would get the first one's players.
    if ((await this.attendance(fingerprint, ANY_CODE)) === "claiming") return line.hangUp(HOSTING, true);
    if (!line.isOpen) return;
    this.sessions.get(fingerprint)?.line.hangUp(REPLACED, true);
    const session = new Session(line, fingerprint, desk);
    this.sessions.set(fingerprint, session);
    line.onClose = () => this.end(session);
    await this.exchange.enter(fingerprint);
    if (!line.isOpen) return;
    this.exchange.send(fingerprint, { kind: "replace" });
    line.onMessage = (message) => session.receive(message);
    const padlock = padlockKeyOf(desk.secret, fingerprint);
    line.send({ kind: "welcome", udpPort: desk.udpPort, seenAs: line.host, padlock, time: desk.now() });
  }

  private end(session: Session): void {
    this.lines.delete(session.line);
    this.sessions.delete(session.fingerprint);
    this.exchange.leave(session.fingerprint);
    const ending = session.end(this.isClosing ? "restored" : "dropped").finally(() => this.endings.delete(ending));
    this.endings.add(ending);
  }
}
