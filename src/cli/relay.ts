import { type Command, Option } from "commander";
import {
  DEFAULT_RELAY_KILOBYTES_PER_SECOND,
  DEFAULT_RELAY_PORT,
  DEFAULT_RELAY_QUOTA_MEGABYTES,
  type RelayOptions,
} from "../coordinator/options.ts";
import type { Service } from "../coordinator/start.ts";
import { startRelay } from "../coordinator/start-relay.ts";
import { bindFlag, portFlag, wholeNumber } from "./flags.ts";
import { print } from "./output.ts";
import { stopSignal, whenAborted } from "./signals.ts";

export function addRelay(program: Command): void {
  const command = program
    .command("relay")
    .description("run a relay on its own, for a coordinator that is pointed at it");
  addServiceFlags(command, DEFAULT_RELAY_PORT).action((flags: RelayOptions) =>
    runService(
      () => startRelay(flags),
      ({ port }) => print(`listening on port ${port} (UDP and WebSocket) as a relay`),
    ),
  );
}

/** The flags that a relay and a coordinator share. */
export function addServiceFlags(command: Command, defaultPort: number): Command {
  const secretHelp = "what a coordinator shares with relays on their own, 16 characters or more";
  return command
    .addOption(portFlag().default(defaultPort))
    .addOption(bindFlag())
    .option("--trust-proxy [count]", "believe X-Forwarded-For from one reverse proxy, or this many", wholeNumber(0, 16))
    .option("--limit-scale <number>", "multiply the limits that are counted by address", wholeNumber(1, 1_000_000))
    .addOption(new Option("--relay-secret <text>", secretHelp).env("LOCKSTRIDE_RELAY_SECRET"))
    .option(
      "--relay-kilobytes-per-second <number>",
      `what one end of a relayed connection may send (default: ${DEFAULT_RELAY_KILOBYTES_PER_SECOND})`,
      wholeNumber(10, 1_000_000),
    )
    .option(
      "--relay-quota-megabytes <number>",
      `what one relayed connection may carry in all (default: ${DEFAULT_RELAY_QUOTA_MEGABYTES})`,
      wholeNumber(1, 1_000_000),
    );
}

/** Serves until a signal comes. */
export async function runService(start: () => Promise<Service>, announce: (service: Service) => void): Promise<void> {
  const stop = stopSignal();
  const service = await start();
  announce(service);
  await whenAborted(stop);
  await service.close();
  print("stopped");
}
