import type { Command } from "commander";
import { browseMatches, type GameEntry } from "../match/browse.ts";
import { nodePlatform } from "../platform/node/platform.ts";
import { bindFlag, GAME_HELP } from "./flags.ts";
import { loadGame } from "./load-game.ts";
import { print } from "./output.ts";

const MOST_PLAYERS_NAMED = 16;

interface BrowseFlags {
  coordinator?: string;
  lan?: boolean;
  search?: string;
  tag?: string[];
  bind?: string;
  json?: boolean;
}

export function addBrowse(program: Command): void {
  program
    .command("browse")
    .description("list the matches on the LAN or on a coordinator")
    .argument("<game>", GAME_HELP)
    .option("--coordinator <url>", "list this coordinator's public matches")
    .option("--lan", "search the LAN (the default without --coordinator)")
    .option("--search <words>", "only matches with all these words in their title, description or tags")
    .option("--tag <tag>", "only matches with this tag; may be repeated", (tag, tags: string[] = []) => [...tags, tag])
    .addOption(bindFlag())
    .option("--json", "print the entries as one JSON array")
    .action(async (argument: string, { coordinator, lan, search, tag, bind, json }: BrowseFlags) => {
      const options = { coordinator, lan: lan ?? coordinator === undefined, search, tags: tag, bind };
      const entries = await browseMatches(await loadGame(argument), options, nodePlatform);
      if (json) print(JSON.stringify(entries));
      else if (entries.length === 0) print("No matches found.");
      else for (const line of entries.flatMap(linesOf)) print(line);
    });
}

/** What to join starts its line, and the host's own text is quoted, so that the one cannot pass for the other. */
function linesOf(entry: GameEntry): string[] {
  const { title, description, tags, players } = entry;
  const quote = (text: string) => JSON.stringify(text);
  const facts = [
    entry.address,
    entry.invite,
    quote(title),
    `${players.length}/${entry.maxPlayers} players`,
    `${Math.floor(entry.elapsed / 60_000)} min`,
    entry.hasPassword && "password",
    !entry.compatible && `incompatible (version ${quote(entry.version)})`,
  ];
  const more = players.length > MOST_PLAYERS_NAMED ? ` and ${players.length - MOST_PLAYERS_NAMED} more` : "";
  const details = [
    description && quote(description),
    tags.length > 0 && `tags: ${tags.map(quote).join(", ")}`,
    players.length > 0 && `players: ${players.slice(0, MOST_PLAYERS_NAMED).map(quote).join(", ")}${more}`,
  ];
  return [facts.filter(Boolean).join("  "), ...details.filter(Boolean).map((detail) => `  ${detail}`)];
}
