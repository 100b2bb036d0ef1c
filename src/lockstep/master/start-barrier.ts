import type { Needs } from "../shared/context.ts";
import type { Members } from "./members.ts";
import type { Pacing } from "./pacing.ts";
import type { SeatHolds } from "./seat-holds.ts";
import type { Sequencer } from "./sequencer.ts";

/** A start goes ahead without those who have not loaded by then. They catch up. */
const LOAD_TIMEOUT_MS = 60_000;

interface Deps extends Needs<"clock" | "timeline"> {
  readonly holds: SeatHolds;
  readonly members: Members;
  readonly pacing: Readonly<Pacing>;
  readonly sequencer: Readonly<Sequencer>;
}

/** Orders `begin` once every connected seat has loaded the game. */
export class StartBarrier {
  private loading: { readonly loadedTurn: number; readonly turn: number; readonly since: number } | undefined;

  constructor(private readonly deps: Deps) {}

  /** The fingerprints of the connected seats that have not run the turn which loaded the game. */
  stillLoading(now: number): string[] {
    const { holds, members, timeline } = this.deps;
    const { controls, loadedTurn, roster, turn } = timeline.session;
    const isSameLoad = this.loading?.loadedTurn === loadedTurn;
    if (controls.phase !== "loading") this.loading = undefined;
    else if (!isSameLoad) this.loading = { loadedTurn, turn, since: now };
    const { loading } = this;
    if (!loading || now - loading.since > LOAD_TIMEOUT_MS) return [];
    return roster.humans
      .filter((seat) => seat !== timeline.ownSeat && holds.silenceOf(seat, now) === undefined)
      .map(({ fingerprint }) => fingerprint)
      .filter((fingerprint) => (members.get(fingerprint)?.ranTurn ?? -1) < loading.turn);
  }

  beforeTurn(): void {
    const { clock, members, pacing, sequencer, timeline } = this.deps;
    if (timeline.session.controls.phase !== "loading" || this.stillLoading(clock.now()).length > 0) return;
    sequencer.order({ kind: "begin" });
    for (const { feed, fingerprint } of members) if (feed.isDownloading) pacing.discount(fingerprint);
  }
}
