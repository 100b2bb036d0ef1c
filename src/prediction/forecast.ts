// What a match and its predictor say to each other. It is all plain data, as with a replica.

import type { ShownGame, ShownWorld } from "../lockstep/replica/shown.ts";
import type { RaisedEvent } from "./event-ledger.ts";

export type PredictionMode = true | "commands";

/** The local player, and what they have given that may not be sealed yet. */
export interface Intent {
  readonly fingerprint: string;
  readonly incarnation: number;
  /** The game that they see. */
  readonly loadedTurn: number;
  readonly unsealed: readonly { readonly sequence: number; readonly bytes: Uint8Array }[];
}

/** Follows each confirmed turn, and each request. */
export interface Forecast {
  readonly isAnswer: boolean;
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

/** A `Predictor`, in this thread or in a worker. It reports during a call, or at any time after it. */
export interface PredictorHandle {
  /** Nothing while the confirmed game is shown. */
  readonly shown: ShownGame | undefined;
  /** Rolls back if need be, and runs on to `toTick`, which is at most one further. */
  request(intent: Intent, toTick: number): void;
  /** Shows the confirmed game for good, and cancels the events that it lacks. */
  stop(): void;
}

export function forecastOf({ session, tick }: ShownWorld, news: Partial<Forecast>): Forecast {
  return {
    ...{ isAnswer: false, confirmedTurn: session.turn, confirmedTick: tick, tick, tookMs: 0 },
    ...{ hasRestarted: false, isStale: false, hasRolledBack: false, isCorrected: false, events: [], cancelled: [] },
    ...news,
  };
}
