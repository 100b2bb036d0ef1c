// What a joiner dials, an address or an invite code, and when it gives up.

import type { Address } from "../base/address.ts";
import { LockstrideError } from "../base/errors.ts";
import type { Connector } from "../connect/connector.ts";
import { explainFailure } from "../connect/failure.ts";
import type { OutgoingCall } from "../connect/outgoing-call.ts";
import type { Endpoint } from "../link/endpoint.ts";
import type { Link } from "../link/link.ts";
import type { Needs } from "../lockstep/shared/context.ts";
import type { Destination } from "../lockstep/shared/role.ts";
import type { FleetAddress } from "../wire/coordinator.ts";
import type { JoinKey } from "../wire/verification.ts";

const ADDRESS_TIMEOUT_MS = 8000;
/** Long enough for a takeover, which a reloaded host has to wait for. */
const INVITE_TIMEOUT_MS = 12_000;
/** Once the relay is refused, the other routes get this long in all. */
const REFUSED_TIMEOUT_MS = 4000;
/** For a player to answer the question about the relay. */
const CONSENT_TIMEOUT_MS = 120_000;
const LOOK_UP_AGAIN_MS = 1500;

export function addressDestination(
  endpoint: Endpoint,
  name: string,
  addresses: readonly Address[],
  isPage: boolean,
): Destination {
  return {
    name,
    dial: () => endpoint.dial(addresses),
    failure(waitedMs, wasNotMaster) {
      if (waitedMs < ADDRESS_TIMEOUT_MS) return undefined;
      const cause = wasNotMaster
        ? `${name} is a player in a match, not its host. Join the host's address.`
        : `Nothing answered at ${name} within ${ADDRESS_TIMEOUT_MS / 1000} s. Check the address and the port, that ` +
          "the host is running, and that no firewall blocks it." +
          // A page cannot tell a question that is still open, or was answered with no, from a silent address.
          (isPage ? " If the browser asks about the local network, allow it and join again." : "");
      return new LockstrideError("unreachable", cause).with({ case: wasNotMaster ? "not-host" : "address" });
    },
  };
}

/** Who holds a code, where the coordinator has said that already. */
export interface KnownHolder {
  readonly fingerprint: string;
  readonly address?: FleetAddress | undefined;
  readonly joinKey?: JoinKey | undefined;
}

/** Follows an invite code to whoever holds it now, whose key the link then checks. */
export class InviteDestination implements Destination {
  readonly name: string;
  private holder: string | undefined;
  private addresses: Address[] = [];
  private call: OutgoingCall | undefined;
  private fault: LockstrideError | undefined;
  private lookUpAt = 0;
  /** Time spent on a question to a player is not time spent failing. */
  private askedUntilMs = 0;

  constructor(
    private readonly deps: Needs<"clock" | "reviewSoon" | "self">,
    private readonly connector: Connector,
    private readonly code: string,
    private known?: KnownHolder,
  ) {
    this.name = `The host of ${code}`;
  }

  dial(): Link | undefined {
    this.call = this.holder === undefined ? undefined : this.connector.call(this.holder, this.code, this.addresses);
    return this.call?.link;
  }

  failure(waitedMs: number, wasNotMaster: boolean): LockstrideError | undefined {
    const { call, connector, deps } = this;
    const isAnswered = call?.remoteCandidates !== undefined && !call.link.isClosed && !wasNotMaster;
    if (!isAnswered && deps.clock.now() >= this.lookUpAt) void this.lookUp();
    if (call?.relayState.endsWith("being asked")) this.askedUntilMs = Math.min(waitedMs, CONSENT_TIMEOUT_MS);
    const isRefused = call?.relayState.includes("declined");
    const isOver = isRefused ? waitedMs >= REFUSED_TIMEOUT_MS : waitedMs - this.askedUntilMs >= INVITE_TIMEOUT_MS;
    if (this.fault || !isOver) return this.fault;
    if (call) return explainFailure(connector, call);
    return new LockstrideError(
      "unknown-invite",
      `The host of ${this.code} is gone, and nobody took over. Ask for a new code.`,
    );
  }

  private async lookUp(): Promise<void> {
    const { code, connector, deps, known } = this;
    this.known = undefined;
    this.lookUpAt = Number.POSITIVE_INFINITY;
    try {
      const found = known ? { state: "open" as const, ...known } : await connector.client.lookUp(code);
      if (found.state === "unknown") {
        const fix = "Check the code, and that you use the same coordinator as the host.";
        throw new LockstrideError("unknown-invite", `No match has the invite code ${code}. ${fix}`);
      }
      // Its own key there is this player's earlier page, whose match is about to be taken over.
      const holder =
        found.state === "open" && found.fingerprint !== deps.self.fingerprint ? found.fingerprint : undefined;
      this.addresses = found.state === "open" && found.address ? await connector.resolve(found.address) : [];
      if (holder !== this.holder && !this.call?.link.isOpen) this.call?.link.abort();
      this.holder = holder;
    } catch (error) {
      if (!(error instanceof LockstrideError)) throw error;
      this.fault = error;
    }
    this.lookUpAt = deps.clock.now() + LOOK_UP_AGAIN_MS;
    deps.reviewSoon();
  }
}
