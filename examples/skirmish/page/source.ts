// The page draws a match and a replay alike. Only a match takes orders.
import type { Match, Replay } from "lockstride";
import type game from "../game.ts";
import type { Army, GameEvent, State } from "../rules/state.ts";

export type Skirmish = Match<typeof game>;

export interface Source {
  readonly match: Skirmish | null;
  /** With the orders that are still on their way. Its objects get overwritten, so only ids outlast a frame. */
  readonly state: State;
  readonly tick: number;
  /** 0 to 1, from the last tick toward the next. */
  readonly alpha: number;
  /** `null` for whoever only watches. */
  readonly seat: number | null;
  /** Whether an order that has not run yet made this thing. Its id may then go to another. */
  isUnconfirmed(id: number): boolean;
  onEvent(listener: (event: GameEvent) => void): () => void;
}

export function matchSource(match: Skirmish): Source {
  return {
    match,
    get state() {
      return match.predicted.state;
    },
    get tick() {
      return match.predicted.tick;
    },
    get alpha() {
      return match.status === "running" ? match.predicted.alpha : 1;
    },
    get seat() {
      return match.seat;
    },
    isUnconfirmed: (id) => id >= match.state.nextId,
    onEvent: (listener) => match.predicted.on("event", listener),
  };
}

export function replaySource(replay: Replay<typeof game>, player: { readonly alpha: number }): Source {
  return {
    match: null,
    get state() {
      return replay.state;
    },
    get tick() {
      return replay.tick;
    },
    get alpha() {
      return player.alpha;
    },
    seat: null,
    isUnconfirmed: () => false,
    onEvent: (listener) => replay.on("event", listener),
  };
}

export const ownArmy = ({ state, seat }: Source): Army | undefined =>
  seat === null ? undefined : state.armies.get(seat);

export const nameOf = (state: State, seat: number | null): string =>
  seat === null ? "Nobody" : (state.scores.get(seat)?.name ?? `Seat ${seat}`);
