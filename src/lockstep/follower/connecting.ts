import { LockstrideError } from "../../base/errors.ts";
import type { RuleId } from "../../base/rules.ts";
import { NOT_FROM_THE_MASTER, UNEXPECTED_MESSAGE } from "../../base/violations.ts";
import type { Link } from "../../link/link.ts";
import type { Needs } from "../shared/context.ts";
import type { Role, RoleStatus, ToConnecting, Transition } from "../shared/role.ts";

const REDIAL_AFTER_MS = 500;

/** The first role of a peer that joins: dials its destination until a link is open. */
export class Connecting implements Role {
  readonly kind = "connecting";
  readonly condition = "reconnecting";
  private link: Link | undefined;
  private dialledAt: number;

  constructor(
    private readonly deps: Needs<"events" | "peers">,
    private readonly attempt: ToConnecting,
  ) {
    this.dialledAt = attempt.dialledAt ?? Number.NEGATIVE_INFINITY;
  }

  status(): RoleStatus {
    return { role: "doubting" };
  }

  owns(link: Link): boolean {
    return link === this.link;
  }

  start(now: number): Transition | undefined {
    this.deps.events.progress("connecting", 0);
    return this.review(now);
  }

  review(now: number): Transition | undefined {
    const { attempt, dialledAt, link } = this;
    const { destination, startedAt, wasNotMaster = false } = attempt;
    if (link?.isOpen) return { to: "follower", link, fallback: { ...attempt, dialledAt } };
    const otherVersion = `${destination.name} speaks another version of Lockstride's protocol. Use the same version as the host.`;
    const cause =
      link && this.deps.peers.otherProtocols.has(link)
        ? new LockstrideError("incompatible", otherVersion)
        : destination.failure(now - startedAt, wasNotMaster);
    if (cause) return { to: "closed", cause };
    if ((!link || link.isClosed) && now - dialledAt >= REDIAL_AFTER_MS) {
      this.link = destination.dial();
      if (this.link) this.dialledAt = now;
    }
    return undefined;
  }

  packet(): RuleId {
    return NOT_FROM_THE_MASTER;
  }

  message(): RuleId {
    return UNEXPECTED_MESSAGE;
  }
}
