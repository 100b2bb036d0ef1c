import { type Command, Option } from "commander";
import { type CoordinatorOptions, DEFAULT_COORDINATOR_PORT } from "../coordinator/options.ts";
import { startCoordinator } from "../coordinator/start.ts";
import { print } from "./output.ts";
import { addServiceFlags, runService } from "./relay.ts";

export function addCoordinator(program: Command): void {
  const command = program.command("coordinator").description("run invite codes, the list of games, STUN and a relay");
  addServiceFlags(command, DEFAULT_COORDINATOR_PORT)
    .option("--data-dir <folder>", "where invite codes are kept across a restart (default: nothing is written)")
    .addOption(new Option("--login <mode>", "whether players need an account").choices(["optional", "required"]))
    .option("--relay <url...>", "use these relays in place of the built-in one")
    .option("--no-relay", "relay nothing")
    .action((flags: CoordinatorOptions) =>
      runService(
        () => startCoordinator(flags),
        ({ port, url }) => print(`listening on port ${port} (HTTP, WebSocket and UDP) as a coordinator, at ${url}`),
      ),
    );
}
