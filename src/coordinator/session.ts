import { randomUUID } from "node:crypto";
import { cleanText } from "../base/text.ts";
import { heirSecretOf, inviteCodeOf, SECRET_BYTES } from "../connect/invite-code.ts";
import { nodePlatform } from "../platform/node/platform.ts";
import type { Listing, MachineMessage } from "../wire/coordinator.ts";
import type { AddressLimit } from "./limits.ts";
import type { Line } from "./line.ts";
import { Probe } from "./probe.ts";
import type { Attendance, Registry } from "./registry.ts";
import type { Vacant } from "./store.ts";
import type { TicketOffice } from "./tickets.ts";
import type { UdpPort } from "./udp-port.ts";

/** What the sessions of one coordinator share. */
export interface Desk {
  readonly registry: Registry;
  readonly tickets: TicketOffice;
  readonly limits: Readonly<Record<"wrongCodes" | "newCodes" | "tickets", AddressLimit>>;
  readonly probePort: UdpPort;
  forward(from: Session, to: string, payload: Uint8Array): void;
}

/** What a machine may ask once it has proved its key. */
export class Session {
  private readonly id = randomUUID();
  /** The code that it last asked for, granted or not, and whether it has let go since. */
  private interest: { code: string; isReleased: boolean } | undefined;
  private heldCode: string | undefined;
  private probe: Probe | undefined;
  /** Claims and releases take effect in order, though a claim may wait for a ping. */
  private work: Promise<void> = Promise.resolve();
  private lastChange = 0;

  constructor(
    readonly line: Line,
    readonly fingerprint: string,
    private readonly desk: Desk,
  ) {}

  receive(message: MachineMessage): void {
    this.answer(message).catch((error) => this.fail(error));
  }

  async attendance(code: string): Promise<Attendance> {
    // A machine that has just reconnected sends its claim before any pong.
    if (!(await this.line.ping()) || this.interest?.code !== code) return "absent";
    return this.interest.isReleased ? "released" : "claiming";
  }

  displace(code: string, reason: string): void {
    if (this.heldCode !== code) return;
    this.heldCode = undefined;
    this.report(reason);
  }

  /** Resolves once the code is given up. */
  end(state: Vacant["state"]): Promise<void> {
    this.probe?.stop();
    return this.change(() => this.vacate(this.interest?.isReleased ? "released" : state));
  }

  private async answer(message: MachineMessage): Promise<void> {
    const { line, desk } = this;
    switch (message.kind) {
      case "claim":
        return this.claim(message);
      case "release":
        if (!this.interest || this.interest.isReleased) return;
        this.interest.isReleased = true;
        return this.change(() => this.vacate("released"));
      case "probed":
        return this.probe?.echoed(message.token);
      case "lookUp":
        return line.send({
          kind: "found",
          id: message.id,
          fingerprint: "",
          game: "",
          ...(await this.lookUp(message.code)),
        });
      case "checkMaster": {
        const { id, code, fingerprint } = message;
        const master = line.allows("checks")
          ? await desk.registry.checkMaster(code, fingerprint, this.fingerprint)
          : "unknown";
        return line.send({ kind: "verdict", id, master });
      }
      case "askRelay": {
        const isAllowed = line.allows("tickets") && desk.limits.tickets.take(line.host);
        return line.send({ kind: "tickets", id: message.id, pair: isAllowed ? desk.tickets.issue() : undefined });
      }
      case "signal":
        if (!line.allows("signals") || !line.allows("signalBytes", message.payload.length)) return;
        return desk.forward(this, message.to, message.payload);
      default:
        return line.hangUp("this machine greeted the coordinator twice");
    }
  }

  /** Only wrong codes count against an address, but at its limit right ones are refused too, or guessing would go on. */
  private async lookUp(code: string) {
    const { wrongCodes } = this.desk.limits;
    if (!this.line.allows("lookUps") || !wrongCodes.take(this.line.host)) return { state: "rate-limited" } as const;
    const found = await this.desk.registry.lookUp(code);
    if (found.state !== "unknown") wrongCodes.giveBack(this.line.host);
    return found;
  }

  private async claim({ secret, isOwner, matchId, seats, port, listing }: MachineMessage<"claim">): Promise<void> {
    if (!this.line.allows("claims")) return this.line.hangUp("this machine changed its registration too often");
    if (secret.length !== SECRET_BYTES) return this.line.hangUp("the secret of its claim has the wrong length");
    const code = inviteCodeOf(isOwner ? heirSecretOf(secret) : secret);
    if (code !== this.interest?.code && !this.desk.limits.newCodes.take(this.line.host)) {
      return this.report("too many games were registered from this address");
    }
    this.interest = { code, isReleased: false };
    return this.change(async () => {
      if (this.heldCode !== code) await this.vacate("released");
      const { id: sessionId, fingerprint } = this;
      const isWithdrawn = (): boolean => !this.line.isOpen;
      const bid = { code, isOwner, fingerprint, sessionId, matchId, seats, listing: cleaned(listing), isWithdrawn };
      const refusal = await this.desk.registry.claim(bid);
      if (!refusal) {
        this.heldCode = code;
        this.startProbe(port);
      }
      this.report(refusal);
    });
  }

  /** Only the latest of the changes that wait is made, since each replaces the whole registration. */
  private change(step: () => Promise<void>): Promise<void> {
    const change = ++this.lastChange;
    this.work = this.work
      .then(() => (change === this.lastChange ? step() : undefined))
      .catch((error) => this.fail(error));
    return this.work;
  }

  private async vacate(state: Vacant["state"]): Promise<void> {
    const code = this.heldCode;
    this.heldCode = undefined;
    if (code) await this.desk.registry.vacate(code, this.id, state);
  }

  /** The address is the connection's own: a machine chooses the port and nothing else. */
  private startProbe(port: number | undefined): void {
    if (port === this.probe?.port) return;
    this.probe?.stop();
    this.probe = undefined;
    if (port === undefined || !this.line.isOpen || !this.line.allows("probes")) return;
    this.probe = new Probe(this.desk.probePort, this.line.host, port, () => this.heldCode && this.report(undefined));
  }

  private report(reason: string | undefined): void {
    this.line.send({ kind: "registered", accepted: !reason, reason, reachability: this.probe?.result ?? "unknown" });
  }

  private fail(error: unknown): void {
    nodePlatform.warn("A machine's request failed.", error);
    this.line.hangUp("the coordinator failed");
  }
}

function cleaned(listing: Listing): Listing {
  const { title, description, tags, players } = listing;
  return {
    ...listing,
    title: cleanText(title),
    description: cleanText(description),
    tags: tags.map(cleanText),
    players: players.map(cleanText),
  };
}
