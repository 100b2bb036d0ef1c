import type { Address } from "../../base/address.ts";
import { LockstrideError } from "../../base/errors.ts";
import type { RuleId } from "../../base/rules.ts";
import type { Link } from "../../link/link.ts";
import type { Machine } from "../machine.ts";
import type { Role, Stance } from "../role.ts";
import { Follower } from "./follower.ts";

const CONNECT_TIMEOUT_MS = 8000;
const REDIAL_AFTER_MS = 500;

/** The first role of a machine that joins: dials its target until a master there has welcomed it. */
export class Caller implements Role {
  readonly condition = "reconnecting";
  private link: Link | undefined;
  private readonly startedAt: number;
  private dialledAt = Number.NEGATIVE_INFINITY;
  private wasNotMaster = false;

  constructor(
    private readonly machine: Machine,
    private readonly target: string,
    private readonly addresses: readonly Address[],
  ) {
    this.startedAt = machine.now();
  }

  stance(): Pick<Stance, "role"> {
    return { role: "doubting" };
  }

  owns(link: Link): boolean {
    return link === this.link;
  }

  start(): void {
    this.review(this.machine.now());
  }

  review(now: number): void {
    const { machine, link } = this;
    if (link && machine.peers.otherProtocols.has(link)) {
      const cause = `${this.target} speaks another version of Lockstride's protocol. Use the same version as the host.`;
      machine.close(new LockstrideError("incompatible", cause));
    } else if (link?.isOpen) {
      machine.assume(new Follower(machine, link, (wasNotMaster) => this.retry(wasNotMaster)));
    } else if (now - this.startedAt >= CONNECT_TIMEOUT_MS) {
      machine.close(new LockstrideError("unreachable", this.explainFailure()));
    } else if ((!link || link.isClosed) && now - this.dialledAt >= REDIAL_AFTER_MS) {
      this.dialledAt = now;
      this.link = machine.endpoint.dial(this.addresses);
      machine.events.progress("connecting", 0);
    }
  }

  packet(): RuleId {
    return "P7";
  }

  message(): RuleId {
    return "M2";
  }

  request(): boolean {
    return false;
  }

  stop(): void {}

  private retry(wasNotMaster: boolean): void {
    this.wasNotMaster = wasNotMaster;
    this.machine.assume(this);
  }

  private explainFailure(): string {
    if (this.wasNotMaster) return `${this.target} is a player in a match, not its host. Join the host's address.`;
    return (
      `Nothing answered at ${this.target} within ${CONNECT_TIMEOUT_MS / 1000} s. Check the address and the port, that ` +
      "the host is running, and that no firewall blocks it."
    );
  }
}
