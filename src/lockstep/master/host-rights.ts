import type { Machine } from "../machine.ts";
import { type Seat, visitorOf } from "../world/roster.ts";
import type { Master, Predecessor } from "./master.ts";

/**
 * Keeps a player's match in its host's hands. Taking over gives no rights, since a lost link is all that it takes. Only
 * while no admin has a seat does the master become one, so that somebody can still run the match, and that ends when
 * the host is back.
 */
export class HostRights {
  private reviewedSeats: readonly Seat[] | undefined;
  private wasHostSeated = false;

  constructor(
    private readonly machine: Machine,
    private readonly master: Master,
    private readonly predecessor: Predecessor | undefined,
  ) {}

  /** Only at a quiet moment, so that nothing under way has to start again. */
  mayHandBack(): boolean {
    const { machine, master } = this;
    const { halted, phase } = machine.world!.controls;
    const isQuiet = !halted && phase !== "loading" && !master.hasOrders && !master.rivals.isInDoubt;
    return isQuiet && [...master.members.values()].every((it) => it.stage === "active" && (it.seat || it.isSpectator));
  }

  review(now: number): void {
    const { machine, master } = this;
    const { roster } = machine.world!;
    if (!machine.seat || master.hasOrders || roster.held === this.reviewedSeats) return;
    this.reviewedSeats = roster.held;
    const { host, actingAdmin } = machine.charter!;
    const hostSeat = roster.heldBy(host);
    const isHostBack = hostSeat && !this.wasHostSeated;
    this.wasHostSeated = hostSeat !== undefined;
    const admins = roster.humans.filter(({ admin }) => admin);
    const acting = admins.find(({ fingerprint }) => fingerprint === actingAdmin);

    if (isHostBack && !hostSeat.admin) {
      master.order({ kind: "amend", seat: hostSeat.seat, admin: true });
    } else if (admins.length === 0 && this.mayHostReturn(now)) {
      this.reviewedSeats = undefined;
    } else if (admins.length === 0) {
      master.order({ kind: "amend", seat: machine.seat.seat, admin: true });
      master.house.amend({ actingAdmin: machine.fingerprint });
    } else if (acting && hostSeat?.admin && acting !== hostSeat && !machine.lists.isAdmin(visitorOf(acting))) {
      master.order({ kind: "amend", seat: acting.seat, admin: false });
      master.house.amend({ actingAdmin: undefined });
    }
  }

  /** A vote ends the wait for a silent host's seat, and must not be a way to its rights. */
  private mayHostReturn(now: number): boolean {
    const { machine, predecessor } = this;
    return (
      predecessor !== undefined &&
      predecessor.removal !== "left" &&
      now - predecessor.heardAt < machine.charter!.seatHoldMs
    );
  }
}
