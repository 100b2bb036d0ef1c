import { networkInterfaces } from "node:os";
import type { Command } from "commander";
import { formatAddress } from "../base/address.ts";
import { embedCoordinator } from "../coordinator/start.ts";
import { bindFlag, portFlag } from "./flags.ts";
import { skirmishPageFolder } from "./installation.ts";
import { loadGame } from "./load-game.ts";
import { print } from "./output.ts";
import { pageHandler } from "./page.ts";
import { runServer } from "./run-server.ts";

/** Always there, so that a lone visitor has a game to join, and bots have an address. */
const OPEN_TABLE = { title: "Open table", visibility: "public", port: 0 } as const;

export function addDemo(program: Command): void {
  program
    .command("demo")
    .description("run the example game Skirmish: its page, a coordinator, and one open match")
    .addOption(portFlag())
    .addOption(bindFlag())
    .action(async ({ port, bind }: { port: number; bind?: string }) => {
      const game = await loadGame("skirmish");
      const fallback = pageHandler(skirmishPageFolder());
      const coordinator = await embedCoordinator({ port, bind, login: "optional" }, { fallback });
      try {
        await runServer(game, { ...OPEN_TABLE, bind, coordinator: coordinator.url }, (table) =>
          announce(hostsFor(bind), coordinator.port, table.port),
        );
      } finally {
        await coordinator.close();
      }
    });
}

function announce([own, ...others]: [string, ...string[]], pagePort: number, tablePort: number): void {
  print(`listening on port ${pagePort} (page and coordinator), with the open table on port ${tablePort}`);
  print(`  Play, one tab a player:  http://${formatAddress(own, pagePort)}/`);
  for (const host of others) print(`  From other machines:     http://${formatAddress(host, pagePort)}/`);
  print(`  Add bots to the table:   npx lockstride bot skirmish ${formatAddress(own, tablePort)} --count 4`);
}

function hostsFor(bind: string | undefined): [string, ...string[]] {
  if (bind !== undefined && bind !== "0.0.0.0" && bind !== "::") return [bind.replace(/^\[(.*)\]$/, "$1")];
  const addresses = Object.values(networkInterfaces()).flatMap((list) => list ?? []);
  const shared = addresses.filter(({ family, internal }) => family === "IPv4" && !internal);
  return ["localhost", ...shared.map(({ address }) => address)];
}
