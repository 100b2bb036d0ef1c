import { randomBytes } from "node:crypto";
import type { Command } from "commander";
import { formatAddress } from "../base/address.ts";
import { embedCoordinator } from "../coordinator/start.ts";
import type { Fleet } from "../fleet/start.ts";
import type { AnyGame } from "../game/types.ts";
import type { Queue } from "../options/queues.ts";
import { interfaces } from "../platform/node/interfaces.ts";
import { type LogFormat, logFor } from "../platform/node/log.ts";
import type { Server } from "../server/serve.ts";
import { bindFlag, logFormatFlag, portFlag, withEnvironment } from "./flags.ts";
import { demoPageFolder } from "./installation.ts";
import { loadGame } from "./load-game.ts";
import { print } from "./output.ts";
import { pageHandler } from "./page.ts";
import { stopSignal, whenAborted } from "./signals.ts";

/** Always there, so that a lone visitor has a game to join, and bots have an address. */
const DEMO_MATCH = { title: "Open table", visibility: "public", port: 0, maxPlayers: 8 } as const;
/** The fleets share their process with everything else. */
const DEMO_FLEET = { port: 0, maxMatches: 20, ephemeral: true } as const;
const ARENA_COMPUTERS = ["Comet", "Nova", "Quark"];

interface DemoFlags {
  port: number;
  bind?: string;
  dataDir?: string;
  logFormat: LogFormat;
}

export function addDemo(program: Command): void {
  const command = program
    .command("demo")
    .description("run the example games Skirmish and Arena: their pages, a coordinator, quick matches and open tables")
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
  const skirmish = await loadGame("skirmish");
  const { default: arena } = await import("../../examples/arena/src/game.ts");
  const { queues: skirmishQueues } = await import("../../examples/skirmish/queues.ts");
  const { queues: arenaQueues } = await import("../../examples/arena/src/queues.ts");
  const fallback = pageHandler(demoPageFolder());
  const { serve } = await import("../server/serve.ts");
  const { startFleet } = await import("../fleet/start.ts");
  const fleetSecret = randomBytes(32).toString("hex");
  const coordinator = await embedCoordinator({ ...flags, login: "optional", fleetSecret }, { fallback });
  const common = { bind, logFormat, coordinator: coordinator.url };
  const tables: Server<AnyGame>[] = [];
  const fleets: Fleet<AnyGame>[] = [];
  async function openFleet(game: AnyGame, queues: Record<string, Queue<AnyGame>>): Promise<void> {
    fleets.push(await startFleet(game, { ...DEMO_FLEET, ...common, fleetSecret, queues }));
  }
  async function openTable(game: AnyGame, computers: string[], autoPause: boolean): Promise<Server<AnyGame>> {
    const table = await serve(game, { ...DEMO_MATCH, ...common, autoPause });
    tables.push(table);
    for (const name of computers) table.match.addComputer({ name });
    return table;
  }
  try {
    const table = await openTable(skirmish, ["Computer"], false);
    await openTable(arena, ARENA_COMPUTERS, true);
    await openFleet(skirmish, skirmishQueues);
    await openFleet(arena, arenaQueues);
    for (const line of directions(hostsFor(bind), coordinator.port, table.port)) {
      if (logFormat === "json") log.info(line.trim());
      else print(line);
    }
    const failure = await Promise.race([...tables.map(({ ended }) => ended), whenAborted(stop)]);
    if (failure) throw failure;
  } finally {
    await Promise.all([...tables, ...fleets].map((each) => each.close())).finally(() => coordinator.close());
  }
  log.info("stopped");
}

function directions([own, ...others]: [string, ...string[]], pagePort: number, tablePort: number): string[] {
  return [
    `listening on port ${pagePort} (pages and coordinator), with Skirmish's open table on port ${tablePort}`,
    `  Skirmish, for strategy:  http://${formatAddress(own, pagePort)}/`,
    `  Arena, for action:       http://${formatAddress(own, pagePort)}/arena/`,
    ...others.map((host) => `  From other machines:     http://${formatAddress(host, pagePort)}/`),
    `  Add bots to Skirmish:    npx lockstride bot skirmish ${formatAddress(own, tablePort)} --count 4`,
  ];
}

function hostsFor(bind: string | undefined): [string, ...string[]] {
  if (bind !== undefined && bind !== "0.0.0.0" && bind !== "::") return [bind.replace(/^\[(.*)\]$/, "$1")];
  const shared = interfaces().filter(({ family, internal }) => family === "IPv4" && !internal);
  return ["localhost", ...shared.map(({ address }) => address)];
}
