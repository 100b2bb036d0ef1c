import { identityOf, type Seat } from "../session/roster.ts";
import type { Needs } from "../shared/context.ts";
import type { Predecessor } from "../shared/role.ts";
import type { Members } from "./members.ts";
import type { Moderation } from "./moderation.ts";
import type { Sequencer } from "./sequencer.ts";
import type { SplitBrainDetector } from "./split-brain.ts";

interface Deps extends Needs<"self" | "settings" | "timeline"> {
  readonly members: Members;
  readonly moderation: Moderation;
  readonly sequencer: Readonly<Sequencer>;
  readonly splitBrain: Readonly<SplitBrainDetector>;
}

/**
 * Keeps a player's match in its host's hands. Taking over gives no rights, since a lost link is all that it takes. Only
 * while no admin has a seat does the master become one, so that somebody can still run the match, and that ends when
 * the host is back.
 */
export class HostRights {
  private reviewedSeats: readonly Seat[] | undefined;
  private wasHostSeated = false;

  constructor(
    private readonly deps: Deps,
    private readonly predecessor: Predecessor | undefined,
  ) {}

  /** Only at a quiet moment, so that nothing under way has to start again. */
  mayHandBack(): boolean {
    const { members, sequencer, splitBrain, timeline } = this.deps;
    const { halted, phase } = timeline.session.controls;
    const isQuiet = !halted && phase !== "loading" && !sequencer.hasOrders && !splitBrain.isInDoubt;
    return isQuiet && members.all.every((it) => it.stage === "active" && (it.seat || it.isSpectator));
  }

  review(now: number): void {
    const { moderation, self, sequencer, settings, timeline } = this.deps;
    const { roster } = timeline.session;
    if (!timeline.ownSeat || sequencer.hasOrders || roster.held === this.reviewedSeats) return;
    this.reviewedSeats = roster.held;
    const { host, actingAdmin } = settings.config;
    const hostSeat = roster.heldBy(host);
    const isHostBack = hostSeat && !this.wasHostSeated;
    this.wasHostSeated = hostSeat !== undefined;
    const admins = roster.humans.filter(({ admin }) => admin);
    const acting = admins.find(({ fingerprint }) => fingerprint === actingAdmin);

    if (isHostBack && !hostSeat.admin) {
      sequencer.order({ kind: "amend", seat: hostSeat.seat, admin: true });
    } else if (admins.length === 0 && this.mayHostReturn(now)) {
      this.reviewedSeats = undefined;
    } else if (admins.length === 0) {
      sequencer.order({ kind: "amend", seat: timeline.ownSeat.seat, admin: true });
      moderation.amend({ actingAdmin: self.fingerprint });
    } else if (acting && hostSeat?.admin && acting !== hostSeat && !settings.lists.isAdmin(identityOf(acting))) {
      sequencer.order({ kind: "amend", seat: acting.seat, admin: false });
      moderation.amend({ actingAdmin: undefined });
    }
  }

  /** A vote ends the wait for a silent host's seat, and must not be a way to its rights. */
  private mayHostReturn(now: number): boolean {
    const { predecessor } = this;
    return (
      predecessor !== undefined &&
      predecessor.removal !== "left" &&
      now - predecessor.heardAt < this.deps.settings.config.seatHoldMs
    );
  }
}
