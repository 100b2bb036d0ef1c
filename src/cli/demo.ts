import { networkInterfaces } from "node:os";
import type { Command } from "commander";
import { formatAddress } from "../base/address.ts";
import { createNodePlatform } from "../platform/node/platform.ts";
import { bindFlag, portFlag } from "./flags.ts";
import { skirmishPageFolder } from "./installation.ts";
import { loadGame } from "./load-game.ts";
import { print } from "./output.ts";
import { pageHandler } from "./page.ts";
import { runServer } from "./run-server.ts";

export function addDemo(program: Command): void {
  program
    .command("demo")
    .description("host the example game Skirmish, and the page to play it on")
    .addOption(portFlag())
    .addOption(bindFlag())
    .action(async (flags: { port: number; bind?: string }) => {
      const platform = createNodePlatform({ onRequest: pageHandler(skirmishPageFolder()) });
      await runServer(await loadGame("skirmish"), { ...flags, platform }, (port) => {
        const [own, ...others] = hostsFor(flags.bind).map((host) => formatAddress(host, port));
        print(`listening on port ${port} (page, UDP and WebSocket)`);
        print(`  Play, one tab a player:  http://${own}/`);
        for (const address of others) print(`  From other machines:     http://${address}/`);
        print(`  Add bots:                npx lockstride bot skirmish ${own} --count 4`);
      });
    });
}

function hostsFor(bind: string | undefined): string[] {
  if (bind !== undefined && bind !== "0.0.0.0" && bind !== "::") return [bind.replace(/^\[(.*)\]$/, "$1")];
  const addresses = Object.values(networkInterfaces()).flatMap((list) => list ?? []);
  const shared = addresses.filter(({ family, internal }) => family === "IPv4" && !internal);
  return ["localhost", ...shared.map(({ address }) => address)];
}
