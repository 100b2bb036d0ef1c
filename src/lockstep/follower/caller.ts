import { LockstrideError } from "../../base/errors.ts";
import type { RuleId } from "../../base/rules.ts";
import type { Link } from "../../link/link.ts";
import type { Machine } from "../machine.ts";
import type { Role, Stance } from "../role.ts";
import { Follower } from "./follower.ts";

const REDIAL_AFTER_MS = 500;

/** Where a machine was told to join. */
export interface Destination {
  readonly name: string;
  /** A link on its way there, or nothing if there is nowhere to dial yet. */
  dial(): Link | undefined;
  /** The reason to give up, once it is time to. `wasNotMaster` if the machine there said that it does not lead. */
  failure(waitedMs: number, wasNotMaster: boolean): LockstrideError | undefined;
}

/** The first role of a machine that joins: dials its destination until a master there has welcomed it. */
export class Caller implements Role {
  readonly condition = "reconnecting";
  private link: Link | undefined;
  private readonly startedAt: number;
  private dialledAt = Number.NEGATIVE_INFINITY;
  private wasNotMaster = false;

  constructor(
    private readonly machine: Machine,
    private readonly destination: Destination,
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
    this.machine.events.progress("connecting", 0);
    this.review(this.machine.now());
  }

  review(now: number): void {
    const { machine, link, destination } = this;
    if (link?.isOpen) {
      machine.assume(new Follower(machine, link, (wasNotMaster) => this.retry(wasNotMaster)));
      return;
    }
    const cause = `${destination.name} speaks another version of Lockstride's protocol. Use the same version as the host.`;
    const failure =
      link && machine.peers.otherProtocols.has(link)
        ? new LockstrideError("incompatible", cause)
        : destination.failure(now - this.startedAt, this.wasNotMaster);
    if (failure) {
      machine.close(failure);
    } else if ((!link || link.isClosed) && now - this.dialledAt >= REDIAL_AFTER_MS) {
      this.link = destination.dial();
      if (this.link) this.dialledAt = now;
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
}
