// Has another copy go on from a snapshot, as a late joiner does, and compares it with the host after every turn.

import { equalBytes } from "@noble/ciphers/utils.js";
import { messageOf } from "../../base/errors.ts";
import type { SimulationData } from "../../game/simulation.ts";
import { diffStates } from "../../state/diff.ts";
import { formatValue } from "../../state/format.ts";
import { originOf } from "./call-site.ts";
import { findWriter } from "./find-writer.ts";
import type { GameInstance, Turn } from "./game-instance.ts";
import { type CallRecording, type Perturbation, playBack } from "./hazard-recorder.ts";

/** A turn, and what the host made of it. */
export interface Played {
  readonly turn: Turn;
  readonly recording: CallRecording;
  readonly snapshot: Uint8Array;
}

/** Some of the host's turns in a row. */
export interface Segment {
  readonly snapshot: Uint8Array;
  readonly turns: readonly Played[];
}

export interface Divergence {
  readonly tick: number;
  /** Such as "it got 3 where the host got 4". */
  readonly symptom: string;
  readonly path?: string | undefined;
  /** Runs the turn once more. */
  findSource(): string | undefined;
}

/** Ends a message about a divergence, if the game has a foreign class. */
export function adviceOnClasses({ rules }: GameInstance): string {
  const names = rules.classNames.filter((name) => rules.classes.named(name)!.foreign);
  if (names.length === 0) return "";
  return ` Or the rules depend on what the save of ${names.join(" or ")} leaves out, such as the order of a query.`;
}

/** `beforeTurn` may end it with a divergence of its own. */
export function replay(
  copy: GameInstance,
  segment: Segment,
  perturbation?: Perturbation,
  beforeTurn?: (index: number) => Divergence | undefined,
): Divergence | undefined {
  return copy.borrow(segment.snapshot, () => runTurns(copy, segment, perturbation, beforeTurn));
}

function runTurns(...[copy, segment, perturbation, beforeTurn]: Parameters<typeof replay>): Divergence | undefined {
  let before = segment.snapshot;
  for (const [index, { turn, recording, snapshot }] of segment.turns.entries()) {
    const { tick } = turn;
    const divergence = beforeTurn?.(index);
    if (divergence) return divergence;
    const run = () => playBack(tick, recording, () => copy.run(turn), perturbation);
    let own: Uint8Array;
    try {
      run();
      own = copy.snapshot();
    } catch (error) {
      const cause = error instanceof Error ? (error.cause ?? error) : error;
      return { tick, symptom: `failed with "${messageOf(cause)}"`, findSource: () => originOf(error) };
    }
    if (!equalBytes(own, snapshot)) {
      const { path, symptom } = describeDifference(copy, own, snapshot);
      const findSource = () =>
        copy.borrow(before, () => findWriter(copy.simulation.state, path ?? "", copy.rules.classes, run));
      return { tick, path, symptom, findSource };
    }
    before = snapshot;
  }
  return undefined;
}

export function describeDifference(
  copy: GameInstance,
  ownSnapshot: Uint8Array,
  hostsSnapshot: Uint8Array,
): Pick<Divergence, "path" | "symptom"> {
  const { classes } = copy.rules;
  const compare = (...sides: SimulationData[]) =>
    diffStates(
      sides.map(({ state }) => state),
      classes,
      1,
    )[0] ?? diffStates(sides.map(besideState), classes, 1)[0];
  const difference = copy.read(ownSnapshot, (own) => copy.read(hostsSnapshot, (hosts) => compare(own, hosts)));
  if (!difference) return { path: undefined, symptom: "saved other bytes than the host" };
  const [own, hosts] = difference.values.map(formatValue);
  return { path: difference.path, symptom: `got ${own} where the host got ${hosts}` };
}

function besideState({ random, traceHash, ended, result }: SimulationData) {
  return { ctx: { random: random.join(" "), trace: traceHash, ended, result } };
}
