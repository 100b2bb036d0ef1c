import { normalize } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { formatAddress } from "../base/address.ts";
import { messageOf } from "../base/errors.ts";
import type { OperatorConsole } from "../console/hooks.ts";
import type { AnyGame } from "../game/types.ts";
import type { Log, LogFormat } from "../platform/node/log.ts";
import type { FolderOwner } from "../server/data-folder.ts";
import { serverLog } from "../server/logs.ts";
import { MAX_AUTOSAVE_SLOTS, MAX_WORLD_NUMBER, type ServeOptions } from "../server/options.ts";
import { DEFAULT_RCON_PORT, splitAddress } from "../server/ports.ts";
import type { RunningServer } from "../server/start.ts";
import { outliveTerminal, readTerminal } from "../server/terminal.ts";
import { MAX_PLAYERS } from "../wire/limits.ts";
import { addDataFlags, dataFlagsOf, startIn } from "./data-dir.ts";
import { bindFlag, DEFAULT_PORT, GAME_HELP, logFormatFlag, portFlag, wholeNumber, withEnvironment } from "./flags.ts";
import { loadGame } from "./load-game.ts";
import { print } from "./output.ts";
import { stopSignal, whenAborted } from "./signals.ts";
import { storedAccount } from "./stored-account.ts";

const VISIBILITIES = ["lan", "invite", "public"] as const;
const INVITE_POLL_MS = 1000;
const port = wholeNumber(0, 65_535);

export function addServe(program: Command): void {
  const command = program
    .command("serve")
    .description("host a match as a dedicated server, with a console at the terminal")
    .argument("<game>", GAME_HELP)
    .addOption(portFlag())
    .addOption(bindFlag());
  addDataFlags(command, "the world, its saves and the lists")
    .option("--start-server <file>", "start from this save (default: go on with the data folder's world)")
    .option("--fresh", "set the data folder's world aside, and begin another")
    .option("--restore <number>", "go back to a world that was set aside", wholeNumber(1, MAX_WORLD_NUMBER))
    .option(
      "--server-settings <file>",
      "settings in Factorio's format (default: server-settings.json in the data folder)",
    )
    .option("--server-adminlist <file>", "default: server-adminlist.json, in the data folder or beside the settings")
    .option("--server-banlist <file>", "default: server-banlist.json, likewise")
    .option("--server-whitelist <file>", "default: server-whitelist.json, likewise")
    .addOption(trueOrFalse("--use-server-whitelist", "let in only admins and the whitelist (default: if it has names)"))
    .option("--title <text>", "what lists of games call it (default: the game's name)")
    .option("--password <text>", "what players must know to join")
    .option("--max-players <number>", "how many seats can be taken at once (default: 16)", wholeNumber(1, MAX_PLAYERS))
    .addOption(trueOrFalse("--verified-only", "refuse players without an account; needs a coordinator"))
    .addOption(trueOrFalse("--auto-pause", "pause while nobody is connected (default: only with a settings file)"))
    .option("--autosave-interval <minutes>", "0 is never (default: 10)", minutes)
    .option("--autosave-slots <number>", "how many autosaves are kept (default: 5)", wholeNumber(1, MAX_AUTOSAVE_SLOTS))
    .option("--coordinator <url>", "get an invite code from this coordinator, and have it verify players")
    .addOption(
      new Option("--visibility <who>", "how it is found (default: invite with a coordinator, else lan)").choices(
        VISIBILITIES,
      ),
    )
    .option("--username <name>", "the server's account at the coordinator")
    .option("--token <text>", "that account's token")
    .option("--account-password <text>", "or its password")
    .option("--rcon-password <text>", "turn on Source RCON")
    .option("--rcon-port <number>", `RCON's TCP port (default: ${DEFAULT_RCON_PORT})`, port)
    .option("--rcon-bind <address>", "ADDRESS or ADDRESS:PORT for RCON (default: 127.0.0.1)")
    .option("--metrics-port <number>", "serve /healthz and /metrics on this TCP port", port)
    .option("--metrics-bind <address>", "ADDRESS or ADDRESS:PORT for them (default: 127.0.0.1)")
    .addOption(logFormatFlag());
  withEnvironment(command).action(async (argument: string, flags: ServeOptions<AnyGame>) => {
    // The default port gives way to one in --bind.
    const isPortGiven = command.getOptionValueSource("port") !== "default";
    const options = { ...flags, ...dataFlagsOf(command), port: isPortGiven ? flags.port : undefined };
    const game = await loadGame(argument);
    await serveUntilStopped(game, options, folderOwnerOf(game, argument, options));
  });
}

/** A port names a server. Where the system picks it, the rest of the command has to. */
function folderOwnerOf({ name }: AnyGame, module: string, options: ServeOptions<AnyGame>): FolderOwner {
  const { bind, port = DEFAULT_PORT } = splitAddress(options.bind, options.port);
  const { title, serverSettings, rconPort, metricsPort, coordinator } = options;
  const traits =
    port === 0 ? [bind, normalize(module), title, serverSettings, rconPort, metricsPort, coordinator] : [bind];
  return { name: `server-${name}`, port, traits };
}

async function serveUntilStopped(game: AnyGame, options: ServeOptions<AnyGame>, claimant: FolderOwner): Promise<void> {
  const stop = stopSignal();
  outliveTerminal();
  const { RunningServer } = await import("../server/start.ts");
  const server = await startIn(options, claimant, (dataDir, claimed) => {
    for (const { level, message } of claimed?.notices ?? []) serverLog(options.logFormat)[level](message);
    const extras = { findAccount: storedAccount, isDefaultFolder: claimed !== undefined };
    return RunningServer.start(game, { ...options, dataDir }, extras);
  });
  if (options.ephemeral) server.log.info("with --ephemeral, the world ends when the server stops");
  announce(server, game);
  if (options.coordinator) announceInvite(server);
  const stopReading = answerTerminal(server, options.logFormat);
  await Promise.race([server.ended, whenAborted(stop)]);
  stopReading();
  const failure = await server.close();
  if (failure) throw failure;
  server.log.info("stopped", { event: "stopped" });
}

/** Runs the terminal's lines in a console. Returns the function that stops reading. */
export function answerTerminal(
  server: { log: Log; console: OperatorConsole },
  format: LogFormat | undefined,
): () => void {
  async function answer(line: string): Promise<void> {
    const reply = await server.console(line, "terminal").catch(messageOf);
    if (reply && format === "json") server.log.info(reply, { event: "reply" });
    else if (reply) for (const row of reply.split("\n")) print(row);
  }
  return readTerminal(answer, (message) => server.log.error(message));
}

function announce({ match: { port }, rcon, monitor, log }: RunningServer<AnyGame>, game: AnyGame): void {
  if (rcon) log.info(`RCON on ${formatAddress(rcon.bind, rcon.port)}`, { event: "rcon", port: rcon.port });
  if (monitor) {
    const url = `http://${formatAddress(monitor.bind, monitor.port)}`;
    log.info(`health and metrics at ${url}/healthz and /metrics`, { event: "metrics", port: monitor.port });
  }
  const fields = { event: "listening", port, rconPort: rcon?.port, metricsPort: monitor?.port };
  log.info(`listening on port ${port} (UDP and WebSocket) for ${game.name}`, fields);
}

/** The code comes later if the coordinator is down. */
function announceInvite(server: RunningServer<AnyGame>): void {
  const { invite } = server.match;
  if (invite) server.log.info(`invite code ${invite}`, { event: "invite", invite });
  else setTimeout(announceInvite, INVITE_POLL_MS, server).unref();
}

/** Factorio's form, in which the word may be left out. With `false` it overrules the settings file. */
function trueOrFalse(flag: string, description: string): Option {
  return new Option(`${flag} [true|false]`, description).argParser((text) => {
    if (/^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
    throw new InvalidArgumentError("Give true or false, and put the game before this flag.");
  });
}

function minutes(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a number of minutes, such as 10 or 0.5.");
}
