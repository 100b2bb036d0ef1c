import type { Command } from "commander";
import { formatAddress } from "../base/address.ts";
import { embedCoordinator } from "../coordinator/start.ts";
import { interfaces } from "../platform/node/interfaces.ts";
import { type LogFormat, logFor } from "../platform/node/log.ts";
import { bindFlag, logFormatFlag, portFlag, withEnvironment } from "./flags.ts";
import { skirmishPageFolder } from "./installation.ts";
import { loadGame } from "./load-game.ts";
import { print } from "./output.ts";
import { pageHandler } from "./page.ts";
import { stopSignal, whenAborted } from "./signals.ts";

/** Always there, so that a lone visitor has a game to join, and bots have an address. */
const DEMO_MATCH = { title: "Open table", visibility: "public", port: 0, maxPlayers: 8 } as const;

interface DemoFlags {
  port: number;
  bind?: string;
  dataDir?: string;
  logFormat: LogFormat;
}

export function addDemo(program: Command): void {
  const command = program
    .command("demo")
    .description("run the example game Skirmish: its page, a coordinator, and one open match")
    .addOption(portFlag())
    .addOption(bindFlag())
    .option("--data-dir <folder>", "where accounts are kept (default: they end with the demo)")
    .addOption(logFormatFlag());
  withEnvironment(command).action(runDemo);
}

async function runDemo(flags: DemoFlags): Promise<void> {
  const { bind, logFormat } = flags;
  const stop = stopSignal();
  const log = logFor(logFormat);
  const game = await loadGame("skirmish");
  const fallback = pageHandler(skirmishPageFolder());
  const { serve } = await import("../server/serve.ts");
  const coordinator = await embedCoordinator({ ...flags, login: "optional" }, { fallback });
  try {
    const table = await serve(game, { ...DEMO_MATCH, bind, logFormat, coordinator: coordinator.url });
    table.match.addComputer({ name: "Computer" });
    for (const line of directions(hostsFor(bind), coordinator.port, table.port)) {
      if (logFormat === "json") log.info(line.trim());
      else print(line);
    }
    const failure = await Promise.race([table.ended, whenAborted(stop)]);
    await table.close();
    if (failure) throw failure;
  } finally {
    await coordinator.close();
  }
  log.info("stopped");
}

function directions([own, ...others]: [string, ...string[]], pagePort: number, tablePort: number): string[] {
  return [
    `listening on port ${pagePort} (page and coordinator), with the open table on port ${tablePort}`,
    `  Play, one tab a player:  http://${formatAddress(own, pagePort)}/`,
    ...others.map((host) => `  From other machines:     http://${formatAddress(host, pagePort)}/`),
    `  Add bots to the table:   npx lockstride bot skirmish ${formatAddress(own, tablePort)} --count 4`,
  ];
}

function hostsFor(bind: string | undefined): [string, ...string[]] {
  if (bind !== undefined && bind !== "0.0.0.0" && bind !== "::") return [bind.replace(/^\[(.*)\]$/, "$1")];
  const shared = interfaces().filter(({ family, internal }) => family === "IPv4" && !internal);
  return ["localhost", ...shared.map(({ address }) => address)];
}
