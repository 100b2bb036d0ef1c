// A match plays on a snapshot of what `setup` returned. Rules that need the very objects, as to compare one with a
// constant, stay in sync and yet are another game than the one written. So the original plays the same turns too.

import { equalBytes } from "@noble/ciphers/utils.js";
import { messageOf } from "../../base/errors.ts";
import { diffStates } from "../../state/diff.ts";
import { hashBytes } from "../../state/hash.ts";
import { originOf } from "./call-site.ts";
import { findWriter } from "./find-writer.ts";
import type { Finding } from "./findings.ts";
import type { GameInstance, Turn } from "./game-instance.ts";
import { type CallRecording, playBack } from "./hazard-recorder.ts";
import { rememberContents } from "./remember-contents.ts";
import { describeDifference, type Played } from "./replay.ts";

const ADVICE =
  "A match plays on a copy of what setup returns, and the rules depend on the original: they compare one of its " +
  "objects with a constant, look it up in a Map or WeakMap outside the state, or reach it through a module's " +
  "variable or a listener that setup added. Store names or numbers, and reach the state only through the rules' first argument.";

/** A turn, with a hash in the place of the host's snapshot after it. */
interface Noted {
  readonly turn: Turn;
  readonly recording: CallRecording;
  readonly hash: number;
}

export class Original {
  private readonly rollBack: () => void;
  private readonly turns: Noted[] = [];

  /** `copy` has just run `setup`, and `snapshot` is what that left. */
  constructor(
    private readonly copy: GameInstance,
    private readonly snapshot: Uint8Array,
  ) {
    this.rollBack = rememberContents(copy.simulation.state, copy.rules.classes);
  }

  note({ turn, recording, snapshot }: Played): void {
    this.turns.push({ turn, recording, hash: hashBytes(snapshot) });
  }

  /** Call once the host has played its match. The original may be a module's, and is left as `setup` made it. */
  compare(): Finding | undefined {
    try {
      return this.isUnchanged() ? this.play() : this.findWrite();
    } finally {
      // In this order, since rolling back brings back the instances that the rules have removed and freed.
      this.free();
      this.rollBack();
    }
  }

  free(): void {
    this.copy.free();
  }

  private isUnchanged(): boolean {
    return equalBytes(this.copy.snapshot(), this.snapshot);
  }

  private findWrite(): Finding {
    const { copy, turns } = this;
    const { state } = copy.simulation;
    const { classes } = copy.rules;
    const pathOfChange = () =>
      copy.read(this.snapshot, (first) => diffStates([first.state, state], classes, 1)[0]?.path);
    const message = `The rules changed an object that setup returned, and not the state. ${ADVICE}`;
    const lastPath = pathOfChange();
    this.rollBack();
    const index = this.withHostAfter(0, (host) =>
      turns.findIndex((noted) => {
        run(host, noted);
        return !this.isUnchanged();
      }),
    );
    const noted = turns[index];
    if (!noted) return { kind: "hidden-state", message, tick: turns.at(-1)?.turn.tick ?? 0, path: lastPath };
    const path = pathOfChange();
    this.rollBack();
    const source = this.withHostAfter(index, (host) => findWriter(state, path ?? "", classes, () => run(host, noted)));
    return { kind: "hidden-state", message, tick: noted.turn.tick, path, source };
  }

  private play(): Finding | undefined {
    const { copy } = this;
    for (const [index, noted] of this.turns.entries()) {
      const { tick } = noted.turn;
      let own: Uint8Array;
      try {
        run(copy, noted);
        own = copy.snapshot();
      } catch (error) {
        const message = `What setup returned failed with "${messageOf(error)}" where the host did not. ${ADVICE}`;
        return { kind: "hidden-state", message, tick, source: originOf(error) };
      }
      if (hashBytes(own) === noted.hash) continue;
      this.free();
      this.rollBack();
      const hosts = this.withHostAfter(index + 1, (host) => host.snapshot());
      const { path, symptom } = describeDifference(copy, own, hosts);
      const source = this.withHostAfter(index, (host) =>
        findWriter(host.simulation.state, path ?? "", copy.rules.classes, () => run(host, noted)),
      );
      return { kind: "hidden-state", message: `What setup returned ${symptom}. ${ADVICE}`, tick, path, source };
    }
    return undefined;
  }

  /** Lends the host's game as it was after so many turns. */
  private withHostAfter<T>(turnCount: number, use: (host: GameInstance) => T): T {
    const host = this.copy.twin();
    return host.borrow(this.snapshot, () => {
      for (const noted of this.turns.slice(0, turnCount)) run(host, noted);
      return use(host);
    });
  }
}

function run(copy: GameInstance, { turn, recording }: Noted): void {
  playBack(turn.tick, recording, () => copy.run(turn));
}
