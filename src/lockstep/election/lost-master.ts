import { CLOSED_SILENCE_MS, SILENCE_MS } from "../shared/liveness.ts";
import type { Loss } from "../shared/role.ts";

/** A loss, and what this peer's player has chosen since. */
export class LostMaster {
  constructor(public loss: Loss) {}

  /** How long the master has counted as lost. Negative while it may still be there. */
  forMs(now: number): number {
    const { ended, hasClosed, heardAt } = this.loss;
    return now - heardAt - (ended ? 0 : hasClosed ? CLOSED_SILENCE_MS : SILENCE_MS);
  }

  update(changes: Pick<Partial<Loss>, "extraMs" | "heardAt" | "votesOut">): void {
    this.loss = { ...this.loss, ...changes };
  }
}
