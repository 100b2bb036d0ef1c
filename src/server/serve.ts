import { LockstrideError } from "../base/errors.ts";
import type { AnyGame } from "../game/types.ts";
import type { Match } from "../match/match.ts";
import type { ServeOptions } from "./options.ts";
import { RunningServer } from "./start.ts";

export type { ServeOptions };

/** A running dedicated server. */
export interface Server<G extends AnyGame> {
  /** The one port number for UDP and WebSocket. */
  readonly port: number;
  /** `null` without `rconPassword`. */
  readonly rconPort: number | null;
  /** `null` without the option of that name. */
  readonly metricsPort: number | null;
  /** The match as the server sees it, for its state and events. */
  readonly match: Match<G>;
  /**
   * Resolves once the server has stopped, by `/quit`, by `close()` or by a failure such as an exception in the rules.
   * In that case, and if the stop could not save, it resolves to the error. It never rejects.
   */
  readonly ended: Promise<Error | undefined>;
  /**
   * Runs a console line with an admin's rights, and resolves to the reply. Text without a slash is chat.
   *
   * @example
   * await server.console('/ban "Bo Jr" spawn camping');
   */
  console(line: string): Promise<string>;
  /** Saves, tells the players and frees the ports. Afterwards nothing keeps the process alive. Rejects if it could not save. */
  close(): Promise<void>;
}

/**
 * Hosts a match without taking a seat in it. With `dataDir`, it goes on where the last server on that folder stopped.
 *
 * @example
 * const server = await serve(game, { dataDir: "world", maxPlayers: 8, rconPassword: process.env.RCON_PASSWORD });
 * server.match.on("chat", ({ name, text }) => archive(name, text));
 * await server.ended;
 */
export async function serve<G extends AnyGame>(game: G, options: ServeOptions<G> = {}): Promise<Server<G>> {
  const running = await RunningServer.start(game, options);
  return {
    port: running.match.port!,
    rconPort: running.rcon?.port ?? null,
    metricsPort: running.monitor?.port ?? null,
    match: running.match,
    ended: running.ended,
    console: (line) => running.console(line, "program").catch(replyIfRefused),
    async close() {
      await running.close();
      if (running.unsaved) throw running.unsaved;
    },
  };
}

export function replyIfRefused(error: unknown): string {
  if (error instanceof LockstrideError && error.code === "not-allowed") return error.message;
  throw error;
}
