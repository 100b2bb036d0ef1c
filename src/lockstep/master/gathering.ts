import type { Seat } from "../session/roster.ts";
import type { Needs } from "../shared/context.ts";
import type { Chat } from "./chat.ts";
import type { SeatHolds } from "./seat-holds.ts";
import type { Sequencer } from "./sequencer.ts";

interface Deps extends Needs<"departures" | "settings" | "timeline"> {
  readonly chat: Chat;
  readonly holds: SeatHolds;
  readonly sequencer: Readonly<Sequencer>;
}

/** The lobby of a loaded save: keeps its seats, and ends it where nobody is there to call `start`. */
export class Gathering {
  /** Seats from `firstNew` on are newcomers'. A successor cannot tell those who came before its time, and keeps them too. */
  private loaded: { readonly turn: number; readonly firstNew: number } | undefined;
  /** A seat's record is replaced when its player comes back. */
  private readonly announced = new WeakSet<Seat>();

  constructor(private readonly deps: Deps) {}

  /** Removing such a seat would run `onLeave` on a game that has not gone on yet. */
  keeps({ seat }: Seat): boolean {
    const { controls, loadedTurn, roster } = this.deps.timeline.session;
    if (controls.phase !== "gathering") return false;
    if (this.loaded?.turn !== loadedTurn) this.loaded = { turn: loadedTurn, firstNew: roster.nextSeat };
    return seat < this.loaded.firstNew;
  }

  /** Tells everyone, once, that the player of a kept seat has left. */
  noteLeaving(seat: Seat): void {
    if (!this.announced.has(seat)) this.deps.chat.notify("left", seat.name, seat.seat);
    this.announced.add(seat);
  }

  review(now: number): void {
    const { departures, holds, sequencer, settings, timeline } = this.deps;
    const { controls, roster } = timeline.session;
    if (controls.phase !== "gathering") return;
    const saved = roster.humans.filter((seat) => this.keeps(seat));
    if (sequencer.hasOrders) return;
    const { dedicated, waitsForStart } = settings.config;
    const isHere = (seat: Seat): boolean =>
      !seat.awaited && !departures.has(seat.fingerprint) && holds.silenceOf(seat, now) === undefined;
    const present = roster.humans.filter(isHere);
    const isComplete = !waitsForStart && saved.every(isHere);
    const isAgreed = dedicated && present.length > 0 && present.every(({ ready }) => ready);
    if (isComplete || isAgreed) sequencer.order({ kind: "begin" });
  }
}
