import type { Command } from "commander";
import type { Credentials } from "../accounts/account.ts";
import { browseMatches, type GameEntry } from "../accounts/browse.ts";
import { invalidOption, LockstrideError } from "../base/errors.ts";
import { nodePlatform } from "../platform/node/platform.ts";
import { bindFlag, GAME_HELP } from "./flags.ts";
import { loadGame } from "./load-game.ts";
import { keptAccount, loginFolderFlag } from "./login.ts";
import { print } from "./output.ts";
import { storedAccount } from "./stored-account.ts";

const MAX_PLAYERS_NAMED = 16;

interface BrowseFlags {
  coordinator?: string;
  lan?: boolean;
  search?: string;
  tag?: string[];
  bind?: string;
  friends?: boolean;
  dataDir?: string;
  json?: boolean;
}

export function addBrowse(program: Command): void {
  program
    .command("browse")
    .description("list the matches on the LAN or on a coordinator")
    .argument("<game>", GAME_HELP)
    .option("--coordinator <url>", "list this coordinator's public matches, as the account that login kept, if any")
    .option("--lan", "search the LAN (the default without --coordinator)")
    .option("--search <words>", "only matches with all these words in their title, description or tags")
    .option("--tag <tag>", "only matches with this tag; may be repeated", (tag, tags: string[] = []) => [...tags, tag])
    .option("--friends", "only matches that your friends are in")
    .addOption(loginFolderFlag())
    .addOption(bindFlag())
    .option("--json", "print the entries as one JSON array")
    .action(async (argument: string, flags: BrowseFlags) => {
      const { coordinator, lan, search, tag, friends, bind, json } = flags;
      const account = await accountFor(flags);
      const options = { coordinator, lan: lan ?? coordinator === undefined, search, tags: tag, bind, account, friends };
      const entries = await browseMatches(await loadGame(argument), options, nodePlatform).catch(withHint);
      if (json) print(JSON.stringify(entries));
      else if (entries.length === 0) print("No matches found.");
      else for (const line of entries.flatMap(linesOf)) print(line);
    });
}

async function accountFor({ coordinator, dataDir, friends }: BrowseFlags): Promise<Credentials | undefined> {
  if (coordinator !== undefined)
    return friends ? keptAccount({ coordinator, dataDir }) : storedAccount(coordinator, dataDir);
  if (friends) throw invalidOption("--friends needs the --coordinator that keeps your account.");
  return undefined;
}

function withHint(error: unknown): never {
  if (!(error instanceof LockstrideError) || (error.code !== "unverified" && error.code !== "signed-out")) throw error;
  throw new LockstrideError(error.code, `${error.message} Run lockstride login, or lockstride signup.`);
}

/** What to join starts its line, and the host's own text is quoted, so that the one cannot pass for the other. */
function linesOf(entry: GameEntry): string[] {
  const { title, description, tags, players, friends } = entry;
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
  const more = players.length > MAX_PLAYERS_NAMED ? ` and ${players.length - MAX_PLAYERS_NAMED} more` : "";
  const details = [
    description && quote(description),
    tags.length > 0 && `tags: ${tags.map(quote).join(", ")}`,
    players.length > 0 && `players: ${players.slice(0, MAX_PLAYERS_NAMED).map(quote).join(", ")}${more}`,
    friends.length > 0 && `friends: ${friends.map(quote).join(", ")}`,
  ];
  return [facts.filter(Boolean).join("  "), ...details.filter(Boolean).map((detail) => `  ${detail}`)];
}
