import type { Machine } from "../machine.ts";
import type { Seat } from "../world/roster.ts";
import type { Master } from "./master.ts";

/** Ends the lobby of a loaded save where nobody is there to call `start`. */
export class Gathering {
  constructor(
    private readonly machine: Machine,
    private readonly master: Master,
  ) {}

  review(now: number): void {
    const { machine, master } = this;
    const { controls, roster } = machine.world!;
    if (controls.phase !== "gathering" || master.hasOrders) return;
    const { dedicated, waitsForStart } = machine.charter!;
    const isHere = (seat: Seat): boolean => !seat.awaited && master.attendance.silenceOf(seat, now) === undefined;
    const present = roster.humans.filter(isHere);
    const isComplete = !waitsForStart && !roster.humans.some(({ awaited }) => awaited);
    const isAgreed = dedicated && present.length > 0 && present.every(({ ready }) => ready);
    if (isComplete || isAgreed) master.order({ kind: "begin" });
  }
}
