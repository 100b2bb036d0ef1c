// Plays some turns again as a player who predicts does. Before each, a copy runs a few ticks ahead and is thrown away.
// Rules that keep something outside the state carry it from those ticks into the confirmed one.

import { equalBytes } from "@noble/ciphers/utils.js";
import { messageOf } from "../../base/errors.ts";
import { StateCopier } from "../../state/copy.ts";
import { originOf } from "./call-site.ts";
import type { Finding } from "./findings.ts";
import type { GameInstance } from "./game-instance.ts";
import { playBack } from "./hazard-recorder.ts";
import { adviceOnClasses, type Divergence, describeDifference, type Played, replay, type Segment } from "./replay.ts";

/** Of each segment. */
const TURNS = 8;
const MOST_TICKS_AHEAD = 3;

const ADVICE =
  "Prediction runs a tick many times, on copies. Keep all that the rules remember in the state: no counter or cache " +
  "in a module, and no object that a class's load shares with the instance that was saved.";

/** For a segment that `replay` has got through without rollbacks. */
export function rollBack(copy: GameInstance, { snapshot, turns }: Segment): Finding | undefined {
  const copier = new StateCopier(copy.rules.classes);
  let finding: Finding | undefined;
  const divergence = replay(copy, { snapshot, turns: turns.slice(0, TURNS) }, undefined, (index) => {
    const ahead = turns.slice(index, index + 1 + (index % MOST_TICKS_AHEAD));
    // Every other time it has not heard of the commands, and guesses wrong.
    const found = ahead[0]!.turn.tick > 0 ? predict(copy, copier, ahead, index % 2 === 0) : undefined;
    finding = found && findingOf(copy, "A predicted tick", found);
    return found;
  });
  return finding ?? (divergence && findingOf(copy, "After a rollback, the confirmed state", divergence));
}

function predict(
  copy: GameInstance,
  copier: StateCopier,
  ahead: readonly Played[],
  isRight: boolean,
): Divergence | undefined {
  let isExact = isRight;
  const game = copy.predicted(copier, () => {
    isExact = false;
    return { seat: ahead[0]!.turn.players[0]?.seat ?? 0 };
  });
  let tick = 0;
  try {
    for (const { turn, recording, snapshot } of ahead) {
      tick = turn.tick;
      playBack(tick, recording, () => game.run(isRight ? turn : { ...turn, orders: [] }));
      const own = game.snapshot();
      if (isExact && !equalBytes(own, snapshot))
        return { tick, ...describeDifference(game, own, snapshot), findSource: () => undefined };
    }
  } catch (error) {
    const cause = error instanceof Error ? (error.cause ?? error) : error;
    return { tick, symptom: `failed with "${messageOf(cause)}"`, findSource: () => originOf(error) };
  } finally {
    game.free();
  }
  return undefined;
}

function findingOf(copy: GameInstance, subject: string, { tick, path, symptom, findSource }: Divergence): Finding {
  const message = `${subject} ${symptom}. ${ADVICE}${adviceOnClasses(copy)}`;
  return { kind: "prediction", message, tick, path, source: findSource() };
}
