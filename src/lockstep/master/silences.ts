import type { Seat } from "../session/roster.ts";
import type { Needs } from "../shared/context.ts";
import { SILENCE_MS } from "../shared/liveness.ts";
import type { Members } from "./members.ts";
import type { SeatHolds } from "./seat-holds.ts";
import type { Sequencer } from "./sequencer.ts";

interface Deps extends Needs<"clock" | "timeline"> {
  readonly holds: SeatHolds;
  readonly members: Members;
  readonly sequencer: Readonly<Sequencer>;
}

/** Says in the turns who is silent, so that the rules learn it, and keys are released, on the same tick everywhere. */
export class Silences {
  private isDue = true;

  constructor(private readonly deps: Deps) {}

  review(): void {
    this.isDue = true;
  }

  /** Not in `review`, since a strict match may stand still for a player, who then has missed no tick. */
  beforeTurn(): void {
    const { sequencer, timeline } = this.deps;
    if (!this.isDue || sequencer.changesSeats) return;
    this.isDue = false;
    for (const seat of timeline.session.roster.humans) {
      const silent = this.isSilent(seat);
      if (silent !== seat.silent) sequencer.order({ kind: "silence", seat: seat.seat, silent });
    }
  }

  /** One who downloads the match is heard, but cannot release a key. */
  private isSilent(seat: Seat): boolean {
    const { clock, holds, members } = this.deps;
    const now = clock.now();
    const member = members.get(seat.fingerprint);
    if (holds.silenceOf(seat, now) !== undefined) return true;
    if (!member) return seat.silent && seat !== this.deps.timeline.ownSeat;
    return member.stage !== "active" && (seat.silent || now - member.inactiveSince >= SILENCE_MS);
  }
}
