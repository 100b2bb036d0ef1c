import { randomUUID } from "node:crypto";
import type { MachineMessage } from "../wire/coordinator.ts";
import type { Connection } from "./connection.ts";
import { InviteLease } from "./invite-lease.ts";
import type { SessionContext, SessionHandle } from "./session-context.ts";
import { SignIn } from "./sign-in.ts";
import { StoreUnavailableError, type Vacant } from "./store.ts";

/** What a machine may ask once it has proved its key. */
export class Session implements SessionHandle {
  readonly id = randomUUID();
  readonly lease: InviteLease;
  private readonly signIn: SignIn;

  constructor(
    readonly connection: Connection,
    readonly fingerprint: string,
    private readonly context: SessionContext,
  ) {
    this.signIn = new SignIn(this, context);
    this.lease = new InviteLease(this, this.signIn, context);
  }

  receive(message: MachineMessage): void {
    this.answer(message).catch((error) => this.fail(error));
  }

  /** Writes again what the store has lost, unless the machine has left unheard: its record may be another coordinator's by now. */
  async restore(): Promise<void> {
    if (!(await this.connection.ping(true))) return;
    this.lease.renew();
    void this.signIn.show();
  }

  /** Resolves once the store holds nothing more for it. */
  async end(state: Vacant["state"]): Promise<void> {
    await Promise.all([this.lease.end(state), this.signIn.end()]);
  }

  fail(error: unknown): void {
    this.context.log.error("a machine's request failed", { error });
    this.connection.disconnect("the coordinator failed");
  }

  private async answer(message: MachineMessage): Promise<void> {
    const { connection, context } = this;
    switch (message.kind) {
      case "claim":
        return this.lease.claim(message);
      case "release":
        return this.lease.release();
      case "probed":
        return this.lease.probed(message.token);
      case "identify":
        return this.signIn.identify(message.token);
      case "playing":
        if (!connection.allows("presence")) return connection.disconnect("this machine changed its presence too often");
        return this.signIn.play(message.code);
      case "lookUp": {
        const found = await this.lookUp(message.code).catch(ifUnavailable({ state: "unavailable" } as const));
        return connection.send({ kind: "found", id: message.id, fingerprint: "", game: "", ...found });
      }
      case "checkMaster": {
        const { id, code, fingerprint } = message;
        const master = connection.allows("checks")
          ? await context.registry
              .checkMaster(code, fingerprint, this.fingerprint)
              .catch(ifUnavailable("unknown" as const))
          : "unknown";
        return connection.send({ kind: "verdict", id, master });
      }
      case "askRelay":
      case "askTurn":
      case "connection":
        return context.relays.answer(message, connection, this.fingerprint);
      case "signal":
        if (!connection.allows("signals") || !connection.allows("signalBytes", message.payload.length)) return;
        return context.forward(this, message.to, message.payload);
      default:
        return connection.disconnect("this machine greeted the coordinator twice");
    }
  }

  /** Only wrong codes count against an address, but at its limit right ones are refused too, or guessing would go on. */
  private async lookUp(code: string) {
    const { connection, context } = this;
    const { wrongCodes } = context.limits;
    if (!connection.allows("lookUps") || !(await wrongCodes.take(connection.host)))
      return { state: "rate-limited" } as const;
    const found = await context.registry.lookUp(code, connection.activity);
    if (found.state !== "unknown") await wrongCodes.giveBack(connection.host);
    return found;
  }
}

function ifUnavailable<T>(answer: T): (error: unknown) => T {
  return (error) => {
    if (error instanceof StoreUnavailableError) return answer;
    throw error;
  };
}
