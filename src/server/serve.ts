import type { AnyGame } from "../game/types.ts";
import { hostMatch } from "../match/host.ts";
import type { Match } from "../match/match.ts";
import type { HostOptions } from "../match/options.ts";
import { nodePlatform } from "../platform/node/platform.ts";

/** The options of `host` that make sense without a seat. They include the flags of `lockstride serve`, in camel case. */
export type ServeOptions<G extends AnyGame> = Omit<HostOptions<G>, "dedicated" | "profile">;

/** A running dedicated server. */
export interface Server<G extends AnyGame> {
  /** The one port number for UDP and WebSocket. */
  readonly port: number;
  /** The match as the server sees it, for its state and events. */
  readonly match: Match<G>;
  /** Tells the players and frees the port. Afterwards nothing keeps the process alive. */
  close(): Promise<void>;
}

/**
 * Hosts a match without taking a seat in it.
 *
 * @example
 * const server = await serve(game, { port: 7340, maxPlayers: 8 });
 * server.match.on("chat", ({ name, text }) => archive(name, text));
 */
export async function serve<G extends AnyGame>(game: G, options: ServeOptions<G> = {}): Promise<Server<G>> {
  const match = await hostMatch(game, { ...options, dedicated: true }, nodePlatform);
  return { port: match.port!, match, close: () => match.leave() };
}
