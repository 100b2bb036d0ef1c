import type { Command } from "commander";
import { MAX_PLAYERS } from "../wire/limits.ts";
import { bindFlag, GAME_HELP, portFlag, wholeNumber } from "./flags.ts";
import { loadGame } from "./load-game.ts";
import { print } from "./output.ts";
import { runServer } from "./run-server.ts";

interface ServeFlags {
  port: number;
  bind?: string;
  dataDir?: string;
  password?: string;
  maxPlayers?: number;
}

export function addServe(program: Command): void {
  program
    .command("serve")
    .description("host a match as a dedicated server")
    .argument("<game>", GAME_HELP)
    .addOption(portFlag())
    .addOption(bindFlag())
    .option("--data-dir <folder>", "where the server keeps its identity key (default: nothing is written)")
    .option("--password <text>", "what players must know to join")
    .option("--max-players <number>", "how many seats can be taken at once (default: 16)", wholeNumber(1, MAX_PLAYERS))
    .action(async (argument: string, flags: ServeFlags) => {
      const game = await loadGame(argument);
      await runServer(game, flags, (port) => print(`listening on port ${port} (UDP and WebSocket) for ${game.name}`));
    });
}
