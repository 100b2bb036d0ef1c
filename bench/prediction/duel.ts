import { setTimeout as sleep } from "node:timers/promises";
import { createRandom } from "../../src/game/random.ts";
import { LATE_MS } from "../army/player.ts";
import type { Ends } from "../network/wire.ts";
import { type Hero, type Input, TICK_MS } from "./rules.ts";
import { steerFor } from "./steering.ts";

/** For the last changes to show. */
const PATIENCE_MS = 3000;
const SEATS = [0, 1] as const;

/** A way to play a duel. It calls `show` for each new tick that a player would draw, and returns both `setInput`s. */
export type Rollback = (
  ends: Ends,
  show: (seat: number, heroes: readonly Hero[]) => void,
) => Promise<((input: Input) => void)[]>;

/** A process with both players of one system, so that one clock times what one does and the other sees. */
export class Duel {
  #setInputs: ((input: Input) => void)[] = [];
  readonly #players = SEATS.map(() => ({
    changedAt: [] as number[],
    tickTimes: [] as number[],
    /** Until each of its changes showed, by the seat that saw it. */
    delaysMs: SEATS.map((): number[] => []),
  }));

  constructor(private readonly system: Rollback) {}

  async open(ends: Ends): Promise<void> {
    this.#setInputs = await this.system(ends, (seat, heroes) => {
      const now = performance.now();
      this.#players[seat]!.tickTimes.push(now);
      for (const [author, { changedAt, delaysMs }] of this.#players.entries()) {
        const seen = delaysMs[seat]!;
        while (seen.length < (heroes[author]?.change ?? 0)) seen.push(now - changedAt[seen.length]!);
      }
    });
  }

  async play(durationMs: number) {
    const players = this.#players;
    const startedAt = performance.now();
    await Promise.all(
      SEATS.map((seat) =>
        steerFor(durationMs, createRandom(seat), (input) => {
          players[seat]!.changedAt.push(performance.now());
          this.#setInputs[seat]!(input);
        }),
      ),
    );
    const endedAt = performance.now();
    await sleep(PATIENCE_MS);

    // A change that never showed counts with the time that it has waited.
    const delaysMs = (viewerOf: (author: number) => number) =>
      players.flatMap(({ changedAt, delaysMs }, author) =>
        changedAt.map((at, n) => delaysMs[viewerOf(author)]![n] ?? performance.now() - at),
      );
    const gapsMs = players.flatMap(({ tickTimes }) => {
      const times = [startedAt, ...tickTimes.filter((at) => at > startedAt && at < endedAt), endedAt];
      return times.slice(1).map((at, n) => at - times[n]!);
    });
    const stallsMs = gapsMs.map((ms) => ms - TICK_MS).filter((ms) => ms > LATE_MS);
    const playedMs = SEATS.length * (endedAt - startedAt);
    return {
      ownDelaysMs: delaysMs((author) => author),
      otherDelaysMs: delaysMs((author) => 1 - author),
      stalledPercent: (100 * stallsMs.reduce((sum, ms) => sum + ms, 0)) / playedMs,
      tickRate: (1000 * (gapsMs.length - SEATS.length)) / playedMs,
    };
  }
}
