import type { Command } from "commander";
import { formatAddress } from "../base/address.ts";
import { checkFleetOptions, FLEET_LIMITS, type FleetOptions } from "../fleet/options.ts";
import { readQueuesFile } from "../fleet/queues-file.ts";
import { startWatchdog } from "../fleet/watchdog.ts";
import { rulebookOf } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import { serverLog } from "../server/logs.ts";
import { DEFAULT_RCON_PORT } from "../server/ports.ts";
import { outliveTerminal } from "../server/terminal.ts";
import { MAX_PLAYERS } from "../wire/limits.ts";
import { addDataFlags, type DataFlags, dataFlagsOf, startIn } from "./data-dir.ts";
import { DEFAULT_PORT, GAME_HELP, wholeNumber, withEnvironment } from "./flags.ts";
import { loadGame } from "./load-game.ts";
import { answerTerminal } from "./serve.ts";
import { addServiceFlags } from "./service.ts";
import { stopSignal, whenAborted } from "./signals.ts";

type Flags = Omit<FleetOptions<AnyGame>, "queues"> & DataFlags & { queues?: string };

const LIMIT_HELP: Record<keyof typeof FLEET_LIMITS, string> = {
  maxMatches: "how many matches run here at once",
  maxCpuPercent: "end a match that takes more of a core than this",
  maxStateMegabytes: "end a match whose state grows past this",
  maxMatchMinutes: "end a match at this age",
  emptySeconds: "end a match to which nobody has been connected for this long",
  drainSeconds: "after SIGTERM, how long running matches may go on; a second signal ends them",
  replayMegabytes: "past this size in all, the oldest replays are removed",
};

export function addFleet(program: Command): void {
  const command = program
    .command("fleet")
    .description("run many dedicated matches in one process, as a coordinator's queues send them")
    .argument("<game>", GAME_HELP)
    .requiredOption("--coordinator <url>", "the coordinator to take matches from")
    .requiredOption("--fleet-secret <text>", "the same as the coordinator's")
    .option("--queues <file>", 'the queues, as JSON (default: one called "default", for two players)')
    .option("--fleet-url <url>", "where players reach this process (default: where the coordinator sees it)")
    .option("--results-url <url>", "gets each result as a signed POST")
    .option("--results-secret <text>", "for those signatures, in base64");
  addDataFlags(addServiceFlags(command, DEFAULT_PORT), "running matches, replays and undelivered results");
  for (const [key, [fallback, min, max]] of Object.entries(FLEET_LIMITS)) {
    const flag = key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    command.option(
      `--${flag} <number>`,
      `${LIMIT_HELP[key as keyof typeof LIMIT_HELP]} (default: ${fallback})`,
      wholeNumber(min, max),
    );
  }
  command
    .option("--max-players <number>", "seats in a match of joinOrHost (default: 16)", wholeNumber(1, MAX_PLAYERS))
    .option("--verified-only", "refuse players without an account")
    .option("--rcon-password <text>", "turn on the console over Source RCON")
    .option("--rcon-port <number>", `RCON's TCP port (default: ${DEFAULT_RCON_PORT})`, wholeNumber(0, 65_535))
    .option("--rcon-bind <address>", "ADDRESS or ADDRESS:PORT for RCON (default: 127.0.0.1)");
  withEnvironment(command).action((argument: string, flags: Flags) =>
    runFleet(argument, { ...flags, ...dataFlagsOf(command) }),
  );
}

async function runFleet(argument: string, { ephemeral, queues: path, ...flags }: Flags): Promise<void> {
  const hurry = new AbortController();
  const stop = stopSignal(() => hurry.abort());
  outliveTerminal();
  const game = await loadGame(argument);
  const queues = path === undefined ? undefined : readQueuesFile(path, rulebookOf(game));
  const settings = checkFleetOptions(game, { ...flags, queues });
  const { RunningFleet } = await import("../fleet/running-fleet.ts");
  startWatchdog();
  const owner = { name: `fleet-${game.name}`, port: settings.port, traits: [settings.bind, game.version] };
  const fleet = await startIn({ dataDir: flags.dataDir, ephemeral }, owner, (dataDir, claimed) => {
    for (const { level, message } of claimed?.notices ?? []) serverLog(flags.logFormat)[level](message);
    return RunningFleet.start({ ...settings, dataDir }, claimed !== undefined);
  });
  const { log, metricsPort, rcon } = fleet;
  const { port } = fleet.listener.udp;
  if (rcon) log.info(`RCON on ${formatAddress(rcon.bind, rcon.port)}`, { event: "rcon", port: rcon.port });
  if (metricsPort !== undefined) log.info(`metrics on port ${metricsPort}`, { event: "metrics", port: metricsPort });
  const names = [...settings.queues.keys()].join(", ");
  log.info(
    `listening on port ${port} (UDP, WebSocket and HTTP) as a fleet of ${game.name} ${game.version}, with the queues ${names}`,
    {
      event: "listening",
      port,
      rconPort: rcon?.port,
      metricsPort,
    },
  );
  const stopReading = answerTerminal(fleet, flags.logFormat);
  await Promise.race([fleet.ended, whenAborted(stop)]);
  void whenAborted(hurry.signal).then(() => fleet.drain(0));
  await fleet.drain();
  stopReading();
  log.info("stopped", { event: "stopped" });
}
