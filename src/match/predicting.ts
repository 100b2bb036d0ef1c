// Held input and prediction. A page fetches this only for a game that has `input`, or a player who predicts.

import type { PlayCommand } from "../wire/commands.ts";
import { HeldInput } from "./held-input.ts";
import { issue } from "./orders.ts";
import type { ControlsFor } from "./predicted.ts";
import { Prediction } from "./prediction.ts";

export const controlsFor: ControlsFor = (match) => {
  const { peer, predict: mode } = match;
  if (!mode && Object.keys(peer.context.rules.input).length === 0) return undefined;
  const prediction = mode ? new Prediction(match, mode, () => input.flush()) : undefined;
  const give = (command: PlayCommand): void => {
    issue(match, { ...command, tick: prediction?.namedTick });
    prediction?.commandAdded();
  };
  const input = new HeldInput(match, give);
  return {
    prediction,
    setInput: (changes) => peer.call(() => input.set(changes)),
    // A command sees the input that was set before it.
    send: (command) =>
      peer.call(() => {
        input.flush();
        give(command);
      }),
  };
};
