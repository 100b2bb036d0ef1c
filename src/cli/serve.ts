import { type Command, Option } from "commander";
import { MAX_PLAYERS } from "../wire/limits.ts";
import { bindFlag, GAME_HELP, portFlag, wholeNumber } from "./flags.ts";
import { loadGame } from "./load-game.ts";
import { print } from "./output.ts";
import { runServer } from "./run-server.ts";

const VISIBILITIES = ["lan", "invite", "public"] as const;

interface ServeFlags {
  port: number;
  bind?: string;
  dataDir?: string;
  password?: string;
  maxPlayers?: number;
  coordinator?: string;
  visibility?: (typeof VISIBILITIES)[number];
  title?: string;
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
    .option("--coordinator <url>", "get an invite code from this coordinator")
    .addOption(
      new Option("--visibility <who>", "how it is found (default: invite with a coordinator, else lan)").choices(
        VISIBILITIES,
      ),
    )
    .option("--title <text>", "what lists of games call it (default: the game's name)")
    .action(async (argument: string, flags: ServeFlags) => {
      const game = await loadGame(argument);
      await runServer(game, flags, ({ port, match }) => {
        print(`listening on port ${port} (UDP and WebSocket) for ${game.name}`);
        if (match.invite) print(`invite code ${match.invite}`);
      });
    });
}
