import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Fleet, startFleet } from "lockstride/server";
import { MAX_MATCHES } from "../../src/fleet/options.ts";
import { createRandom } from "../../src/game/random.ts";
import game from "../army/game.ts";
import { makeArmy } from "../army/rules.ts";
import { LOOPBACK } from "../crowd/master.ts";
import { liveBytes, usage } from "../systems/system.ts";
import { type ManyServer, PLAYERS, UNITS } from "./contract.ts";

export const FLEET_SECRET = "the secret of the benchmark's fleet";
const ARMIES_WEIGHED = 200;

/** The process of a fleet with a data folder. */
export class FleetServer implements ManyServer {
  readonly liveBytes = liveBytes;
  readonly #dataDir = mkdtempSync(join(tmpdir(), "lockstride-"));
  readonly #watched = new WeakSet<object>();
  #fleet!: Fleet<typeof game>;
  #faults = 0;

  async serve(coordinator: string, bind = LOOPBACK, fleetUrl?: string): Promise<number> {
    this.#fleet = await startFleet(game, {
      ...{ coordinator, bind, fleetUrl },
      port: fleetUrl ? Number(new URL(fleetUrl).port) : 0,
      fleetSecret: FLEET_SECRET,
      dataDir: this.#dataDir,
      ephemeral: this.#dataDir === undefined,
      maxMatches: MAX_MATCHES,
      queues: { default: { players: PLAYERS } },
      onResult: ({ ending }) => {
        if (ending === "failed") this.#faults++;
      },
    });
    return this.#fleet.port;
  }

  read() {
    const matches = this.#fleet.matches.map(({ match }) => match);
    for (const match of matches.filter((it) => !this.#watched.has(it))) {
      this.#watched.add(match);
      match.on("desync", () => this.#faults++);
    }
    return {
      ...usage(),
      matches: matches.length,
      connected: matches.flatMap(({ players }) => players).filter(({ connected }) => connected).length,
      ticks: matches.reduce((sum, { tick }) => sum + tick, 0),
      faults: this.#faults,
    };
  }

  /** What one game's state takes of the heap. */
  stateBytes(): number {
    const before = liveBytes();
    const armies = Array.from({ length: ARMIES_WEIGHED }, (_, seed) => makeArmy(UNITS, createRandom(seed)));
    return (liveBytes() - before) / armies.length;
  }

  async close(): Promise<void> {
    await this.#fleet?.close();
    rmSync(this.#dataDir, { recursive: true, force: true });
  }
}
