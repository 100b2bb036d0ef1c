import type { Machine } from "../machine.ts";
import type { Seat } from "../world/roster.ts";
import type { Master } from "./master.ts";

/** The lobby of a loaded save: keeps its seats, and ends it where nobody is there to call `start`. */
export class Gathering {
  /** Seats from `firstNew` on are newcomers'. A successor cannot tell those who came before its time, and keeps them too. */
  private loaded: { readonly turn: number; readonly firstNew: number } | undefined;
  /** A seat's record is replaced when its player comes back. */
  private readonly announced = new WeakSet<Seat>();

  constructor(
    private readonly machine: Machine,
    private readonly master: Master,
  ) {}

  /** Removing such a seat would run `onLeave` on a game that has not gone on yet. */
  keeps({ seat }: Seat): boolean {
    const { controls, loadedTurn, roster } = this.machine.world!;
    if (controls.phase !== "gathering") return false;
    if (this.loaded?.turn !== loadedTurn) this.loaded = { turn: loadedTurn, firstNew: roster.nextSeat };
    return seat < this.loaded.firstNew;
  }

  /** Tells everyone, once, that the player of a kept seat has left. */
  noteLeaving(seat: Seat): void {
    if (!this.announced.has(seat)) this.master.chat.notify("left", seat.name, seat.seat);
    this.announced.add(seat);
  }

  review(now: number): void {
    const { machine, master } = this;
    const { controls, roster } = machine.world!;
    if (controls.phase !== "gathering") return;
    const saved = roster.humans.filter((seat) => this.keeps(seat));
    if (master.hasOrders) return;
    const { dedicated, waitsForStart } = machine.charter!;
    const isHere = (seat: Seat): boolean =>
      !seat.awaited &&
      !machine.departures.has(seat.fingerprint) &&
      master.attendance.silenceOf(seat, now) === undefined;
    const present = roster.humans.filter(isHere);
    const isComplete = !waitsForStart && saved.every(isHere);
    const isAgreed = dedicated && present.length > 0 && present.every(({ ready }) => ready);
    if (isComplete || isAgreed) master.order({ kind: "begin" });
  }
}
