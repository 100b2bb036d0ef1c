// What a match and its predictor say to each other. It is all plain data, as with a replica.

import type { RaisedEvent } from "./event-ledger.ts";

export type PredictionMode = true | "commands";

/** The local player, and what they have given that may not be sealed yet. */
export interface Intent {
  readonly fingerprint: string;
  readonly incarnation: number;
  readonly unsealed: readonly { readonly sequence: number; readonly bytes: Uint8Array }[];
}

/** Follows each confirmed turn, and each request. */
export interface Forecast {
  readonly confirmedTurn: number;
  readonly confirmedTick: number;
  /** Of the state that is shown. */
  readonly tick: number;
  /** The ticks count anew, in another game or an earlier part of this one. */
  readonly hasRestarted: boolean;
  /** A turn has proved the prediction wrong, and a request will put that right. */
  readonly isStale: boolean;
  readonly hasRolledBack: boolean;
  /** The rollback changed the state that is shown. */
  readonly isCorrected: boolean;
  readonly events: readonly RaisedEvent[];
  readonly cancelled: readonly RaisedEvent[];
  readonly tookMs: number;
}
