import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { createRandom } from "../../src/game/random.ts";
import { type Experience, Player } from "../army/player.ts";
import type { Ends } from "../network/wire.ts";

export interface Setting extends Ends {
  readonly units: number;
}

/** A way to play the army game over a network. */
export interface System {
  /** Returns the port. */
  serve(setting: Setting): Promise<number>;
  /** Connects the players, gives each its `send`, and calls its `ticked` from then on. */
  seat(players: readonly Player[], setting: Setting, port: number): Promise<void>;
}

export interface Usage {
  readonly atMs: number;
  readonly cpuMs: number;
  readonly peakBytes: number;
}

/** Of the whole process, with the kernel's work for it and its garbage collector's threads. */
export function usage(): Usage {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  return { atMs: performance.now(), cpuMs: (userCPUTime + systemCPUTime) / 1000, peakBytes: maxRSS * 1024 };
}

/** The heap and the buffers after a full collection. */
export function liveBytes(): number {
  setFlagsFromString("--expose-gc");
  const collect: () => void = runInNewContext("gc");
  // The second counts out the buffers that the first found dead.
  collect();
  collect();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

/** A process that is a system's server, or some of its players. */
export class Side {
  #players: Player[] = [];
  readonly usage = usage;

  constructor(private readonly system: System) {}

  serve(setting: Setting): Promise<number> {
    return this.system.serve(setting);
  }

  /** Returns how long it took. */
  async seat(count: number, setting: Setting, port: number): Promise<number> {
    const startedAt = performance.now();
    this.#players = Array.from({ length: count }, (_, n) => new Player(setting.units, createRandom(`${count} ${n}`)));
    await this.system.seat(this.#players, setting, port);
    return performance.now() - startedAt;
  }

  play(durationMs: number, orderEveryMs: number): Promise<Experience[]> {
    return Promise.all(this.#players.map((player) => player.play(durationMs, orderEveryMs)));
  }
}
