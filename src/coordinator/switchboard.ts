import type { WebSocket } from "ws";
import type { MachineMessage } from "../wire/coordinator.ts";
import { Challenger } from "./challenger.ts";
import { Line } from "./line.ts";
import type { Attendance, Holders } from "./registry.ts";
import { type Desk, Session } from "./session.ts";

const HELLO_TIMEOUT_MS = 5000;
const REPLACED = "a newer connection has the same identity";

/** The connected machines, by fingerprint. */
export class Switchboard implements Holders {
  private readonly challenger = new Challenger();
  private readonly lines = new Set<Line>();
  private readonly sessions = new Map<string, Session>();
  private readonly endings = new Set<Promise<void>>();
  private isClosing = false;

  accept(webSocket: WebSocket, host: string, desk: Desk, udpPort: number): void {
    const line = new Line(webSocket, host);
    const challenge = this.challenger.challenge();
    const deadline = setTimeout(() => line.hangUp("this machine did not prove its key in time"), HELLO_TIMEOUT_MS);
    let session: Session | undefined;
    this.lines.add(line);
    line.onMessage = (message) => {
      if (session) return session.receive(message);
      clearTimeout(deadline);
      const fingerprint = this.admit(line, challenge.nonce, message);
      if (!fingerprint) return;
      session = new Session(line, fingerprint, desk);
      this.sessions.set(fingerprint, session);
      line.send({ kind: "welcome", udpPort, seenAs: host });
    };
    line.onClose = () => {
      clearTimeout(deadline);
      this.lines.delete(line);
      if (session) this.end(session);
    };
    line.send(challenge);
  }

  forward(from: Session, to: string, payload: Uint8Array): void {
    this.sessions.get(to)?.line.send({ kind: "signalled", from: from.fingerprint, fromHost: from.line.host, payload });
  }

  async attendance(fingerprint: string, code: string): Promise<Attendance> {
    const session = this.sessions.get(fingerprint);
    const attendance = (await session?.attendance(code)) ?? "absent";
    // The ping may have gone down a dead connection just as the machine made a new one.
    const newer = this.sessions.get(fingerprint);
    return attendance === "absent" && newer && newer !== session ? newer.attendance(code) : attendance;
  }

  displace(fingerprint: string, code: string, reason: string): void {
    this.sessions.get(fingerprint)?.displace(code, reason);
  }

  async close(): Promise<void> {
    this.isClosing = true;
    for (const line of this.lines) line.hangUp("the coordinator is shutting down");
    await Promise.all(this.endings);
  }

  /** The machine's fingerprint, now free for it, or nothing once it has been turned away. */
  private admit(line: Line, nonce: Uint8Array, hello: MachineMessage): string | undefined {
    const fingerprint = hello.kind === "hello" ? this.challenger.verify(nonce, hello) : undefined;
    const older = fingerprint ? this.sessions.get(fingerprint) : undefined;
    if (!fingerprint) line.hangUp("this machine did not prove its key");
    else if (older && "yields" in hello && hello.yields) line.hangUp(REPLACED, true);
    else older?.line.hangUp(REPLACED, true);
    return line.isOpen ? fingerprint : undefined;
  }

  private end(session: Session): void {
    this.sessions.delete(session.fingerprint);
    const ending = session.end(this.isClosing ? "restored" : "dropped").finally(() => this.endings.delete(ending));
    this.endings.add(ending);
  }
}
