import { createHash } from "node:crypto";
import { checkChat } from "./checkers/chat.ts";
import type { Checker } from "./checkers/checker.ts";
import { checkClosings } from "./checkers/closings.ts";
import { checkCommands } from "./checkers/commands.ts";
import { checkConvergence } from "./checkers/convergence.ts";
import { checkEpochs } from "./checkers/epochs.ts";
import { checkEvents } from "./checkers/events.ts";
import { checkHolds } from "./checkers/holds.ts";
import { checkInput } from "./checkers/input.ts";
import { checkPlay } from "./checkers/play.ts";
import { checkPrediction } from "./checkers/prediction.ts";
import { checkQueues } from "./checkers/queues.ts";
import { checkSeats } from "./checkers/seats.ts";
import { checkStates } from "./checkers/states.ts";
import { checkWarnings } from "./checkers/warnings.ts";
import { Faults } from "./faults.ts";
import type { Plan } from "./plan.ts";
import { Stage } from "./stage.ts";
import { Users } from "./users.ts";

const CHECKERS = {
  states: checkStates,
  seats: checkSeats,
  commands: checkCommands,
  input: checkInput,
  prediction: checkPrediction,
  events: checkEvents,
  chat: checkChat,
  play: checkPlay,
  epochs: checkEpochs,
  holds: checkHolds,
  queues: checkQueues,
  warnings: checkWarnings,
  closings: checkClosings,
  convergence: checkConvergence,
};
/** How often the users act and the checkers look. */
const STEP_MS = 200;
/** Beyond the seat hold: time for a machine with no way back to give up, and for the rest to settle. */
const HEAL_WITHIN_MS = 25_000;

export interface Outcome {
  readonly seed: number;
  /** The first complaint of each checker that has one. */
  readonly failures: Partial<Record<keyof typeof CHECKERS, string>>;
  readonly virtualMs: number;
  /** With a timeline: a hash of every datagram and its time. */
  readonly digest: string | undefined;
}

/** Runs one plan: a match is set up, the faults strike, and then they stop. `print` gets the timeline. */
export async function runTrial(plan: Plan, print?: (line: string) => void): Promise<Outcome> {
  const stage = new Stage(plan, print);
  const { network } = stage;
  const failures: Outcome["failures"] = {};
  const checkers: Checker[] = Object.entries(CHECKERS).map(([name, check]) =>
    check(stage, (complaint) => {
      if (name in failures) return;
      stage.log(`FAILED ${name}: ${complaint}`);
      Object.assign(failures, { [name]: complaint });
    }),
  );
  stage.checkers = checkers;
  const hash = print && createHash("sha256");
  if (hash) network.tap(({ from, to, time, bytes }) => hash.update(`${from} ${to} ${time}`).update(bytes));
  print?.(JSON.stringify({ ...plan, faults: undefined }));
  const look = () => {
    for (const checker of checkers) checker.look?.();
  };

  await network.run(stage.host());
  await network.run(Promise.all(stage.devices.slice(1).flatMap((it) => (it.isLate ? [] : stage.join(it)))));

  stage.faultsFrom = stage.now;
  const users = new Users(stage);
  const faults = new Faults(stage);
  for (let elapsedMs = 0, stepAtMs = 0; ; ) {
    if (elapsedMs === stepAtMs) {
      stepAtMs += STEP_MS;
      look();
      users.play(elapsedMs);
    }
    faults.runDue(elapsedMs);
    if (elapsedMs === plan.faultsForMs) break;
    const nextMs = Math.min(stepAtMs, faults.nextAtMs, plan.faultsForMs);
    await network.advance(nextMs - elapsedMs);
    elapsedMs = nextMs;
  }

  stage.healedAt = stage.now;
  stage.log("HEALED");
  const deadline = stage.now + plan.options.seatHoldMs + HEAL_WITHIN_MS;
  do {
    users.tidyUp();
    await network.advance(STEP_MS);
    look();
  } while (stage.now < deadline && checkers.some((checker) => checker.isWaiting?.()));
  for (const checker of checkers) checker.finish?.();
  return { seed: plan.seed, failures, virtualMs: stage.now, digest: hash?.digest("hex") };
}
