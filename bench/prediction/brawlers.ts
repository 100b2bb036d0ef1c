import { host, join, type Match } from "lockstride";
import { createRandom } from "../../src/game/random.ts";
import type { Ends } from "../network/wire.ts";
import { usage } from "../systems/system.ts";
import { type Arena, arena } from "./game.ts";
import { steerFor } from "./steering.ts";

/** A process with some of a match's players. Its readings are for a process that has only one. */
export class Brawlers {
  readonly #matches: Match<Arena>[] = [];
  readonly #total = { rulesMs: 0, runs: 0 };
  readonly #game = arena((_tick, ms) => {
    this.#total.rulesMs += ms;
    this.#total.runs++;
  });

  /** Returns the port. */
  async host({ near }: Ends, objects: number): Promise<number> {
    this.#add(await host(this.#game, { port: 0, bind: near, options: { objects }, predict: true }));
    return this.#matches[0]!.port!;
  }

  async join({ near, far }: Ends, port: number, predict: boolean): Promise<void> {
    this.#add(await join(this.#game, `${far}:${port}`, { bind: near, predict }));
  }

  async play(durationMs: number): Promise<void> {
    await Promise.all(
      this.#matches.map((match) => steerFor(durationMs, createRandom(match.seat!), (input) => match.setInput(input))),
    );
  }

  read() {
    const { tick, stats } = this.#matches[0]!;
    return { ...usage(), ...this.#total, ...stats.prediction, tick };
  }

  #add(match: Match<Arena>): void {
    match.on("desync", ({ tick }) => console.log(`MISSED: the match fell out of sync at tick ${tick}.`));
    this.#matches.push(match);
  }
}
