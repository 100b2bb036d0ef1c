// `match.predicted`, and what a match needs of the code that it fetches for held input and prediction.

import { opaque } from "../base/opaque.ts";
import type { AnyGame } from "../game/types.ts";
import type { ShownGame } from "../lockstep/replica/shown.ts";
import type { GameCommand } from "../wire/commands.ts";
import type { EventDispatcher } from "./event-dispatcher.ts";
import type { Match, MatchStats, Predicted } from "./match.ts";
import type { RunningMatch } from "./parts.ts";

export interface PredictionView {
  /** Nothing while the confirmed game is shown. */
  readonly shown: ShownGame | undefined;
  readonly tick: number;
  readonly alpha: number;
  readonly stats: MatchStats["prediction"];
}

export interface PlayerControls {
  readonly prediction: PredictionView | undefined;
  setInput(changes: unknown): void;
  send(command: GameCommand): void;
}

/** Nothing if the game has no input and the player does not predict. */
export type ControlsFor = (match: RunningMatch) => PlayerControls | undefined;

export function viewOf(game: ShownGame): unknown {
  return "view" in game ? game.view : game.state;
}

export function predictedOf(
  match: Match<AnyGame>,
  events: EventDispatcher,
  prediction: PredictionView | undefined,
): Predicted<AnyGame> {
  const predicted: Predicted<AnyGame> = {
    get state() {
      return (prediction?.shown ?? match).state;
    },
    get view() {
      return prediction?.shown ? viewOf(prediction.shown) : match.view;
    },
    get tick() {
      return (prediction ?? match).tick;
    },
    get alpha() {
      return (prediction ?? match).alpha;
    },
    on: (event, listener) => events.predicted.on(event, listener),
  };
  return opaque(predicted, "Predicted");
}
