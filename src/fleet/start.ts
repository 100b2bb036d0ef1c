import { invalidOption } from "../base/errors.ts";
import type { AnyGame } from "../game/types.ts";
import type { Match } from "../match/match.ts";
import { replyIfRefused } from "../server/serve.ts";
import { checkFleetOptions, type FleetOptions } from "./options.ts";
import { RunningFleet } from "./running-fleet.ts";

/** A running fleet process. */
export interface Fleet<G extends AnyGame> {
  /** The one port number for UDP, WebSocket and HTTP. */
  readonly port: number;
  /** `null` without `rconPassword`. */
  readonly rconPort: number | null;
  /** `null` without the option of that name. */
  readonly metricsPort: number | null;
  /** The matches that run now. `id` is that of the result. */
  readonly matches: readonly {
    readonly id: string;
    readonly queue: string | null;
    readonly key: string | null;
    readonly match: Match<G>;
  }[];
  /** Resolves once the fleet has stopped, whatever stopped it. */
  readonly ended: Promise<void>;
  /**
   * Runs a line of the fleet's console, and resolves to the reply.
   *
   * @example
   * await fleet.console("/match 3fa2 /kick Bo");
   */
  console(line: string): Promise<string>;
  /** Takes no new matches, and closes once the running ones have finished, or after `drainSeconds`. */
  drain(): Promise<void>;
  /** Ends every match now. Afterwards nothing keeps the process alive. */
  close(): Promise<void>;
}

/**
 * Runs many dedicated matches in this process, on one port, as a coordinator sends them.
 *
 * @example
 * const fleet = await startFleet(game, {
 *   coordinator,
 *   fleetSecret,
 *   dataDir: "fleet-data",
 *   queues: { duel: { players: 2 } },
 *   onResult: ({ id, result, players }) => ladder.record(id, result, players),
 * });
 * process.on("SIGTERM", () => fleet.drain());
 */
export async function startFleet<G extends AnyGame>(game: G, options: FleetOptions<NoInfer<G>>): Promise<Fleet<G>> {
  const settings = checkFleetOptions(game, options as unknown as FleetOptions<AnyGame>);
  if (settings.dataDir !== undefined && options.ephemeral) throw invalidOption("Give dataDir or ephemeral, not both.");
  if (settings.dataDir === undefined && !options.ephemeral) {
    throw invalidOption(
      "A fleet needs dataDir, or a crash loses its matches and results. To keep nothing, give ephemeral: true.",
    );
  }
  const fleet = await RunningFleet.start(settings);
  return {
    port: fleet.listener.udp.port,
    rconPort: fleet.rcon?.port ?? null,
    metricsPort: fleet.metricsPort ?? null,
    get matches() {
      return [...fleet.matches.values()].flatMap(({ id, match, record: { key = null, seats } }) =>
        match ? { id, queue: seats?.queue ?? null, key, match: match as unknown as Match<G> } : [],
      );
    },
    ended: fleet.ended,
    console: (line) => fleet.console(line, "program").catch(replyIfRefused),
    drain: () => fleet.drain(),
    close: () => fleet.drain(0),
  };
}
