import type { LockstrideError } from "../base/errors.ts";
import type { AnyGame } from "../game/types.ts";
import type { Match } from "../match/match.ts";
import { type ServeOptions, type Server, serve } from "../server/serve.ts";
import { print } from "./output.ts";
import { stopSignal, whenAborted } from "./signals.ts";

/** Serves and logs until a signal comes. Rejects if the match closes by itself. */
export async function runServer(
  game: AnyGame,
  options: ServeOptions<AnyGame>,
  announce: (server: Server<AnyGame>) => void,
): Promise<void> {
  const stop = stopSignal();
  const server = await serve(game, options);
  const closed = new Promise<LockstrideError>((resolve) => server.match.on("closed", (_, error) => resolve(error)));
  logEvents(server.match);
  announce(server);
  const failure = await Promise.race([closed, whenAborted(stop)]);
  await server.close();
  if (failure) throw failure;
  print("stopped");
}

function logEvents(match: Match<AnyGame>): void {
  const log = (kind: string, text: string): void => print(`${new Date().toISOString()} [${kind}] ${text}`);
  const label = ({ name, seat }: { name: string; seat: number }): string => `${name} (seat ${seat})`;
  let before = new Map<number, { name: string; seat: number; connected: boolean }>();
  match.on("players", (players) => {
    const after = new Map(players.map(({ name, seat, connected }) => [seat, { name, seat, connected }]));
    for (const player of before.values()) if (!after.has(player.seat)) log("leave", label(player));
    for (const player of after.values()) {
      const was = before.get(player.seat);
      if (!was) log("join", label(player));
      else if (was.connected !== player.connected) log(player.connected ? "back" : "drop", label(player));
    }
    before = after;
  });
  match.on("chat", ({ name, text }) => log("chat", `${name}: ${text}`));
  match.on("desync", ({ tick, seats }) => log("desync", `at tick ${tick}, seats ${seats.join(", ")}`));
}
