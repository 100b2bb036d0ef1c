// What `lockstride coordinator` and `lockstride relay` share.

import type { Command } from "commander";
import type { ListenOptions } from "../coordinator/options.ts";
import type { Service } from "../coordinator/start.ts";
import { type Log, logFor } from "../platform/node/log.ts";
import { bindFlag, logFormatFlag, metricsPortFlag, portFlag, wholeNumber } from "./flags.ts";
import { stopSignal, whenAborted } from "./signals.ts";

/** The flags that a relay and a coordinator share. */
export function addServiceFlags(command: Command, defaultPort: number): Command {
  return command
    .addOption(portFlag().default(defaultPort))
    .addOption(bindFlag())
    .option("--trust-proxy [count]", "believe X-Forwarded-For from one reverse proxy, or this many", wholeNumber(0, 16))
    .option("--limit-scale <number>", "multiply the limits that are counted by address", wholeNumber(1, 1_000_000))
    .addOption(logFormatFlag())
    .addOption(metricsPortFlag());
}

/** Serves until a signal comes. */
export async function runService<Running extends Service>(
  { logFormat }: ListenOptions,
  start: (log: Log) => Promise<Running>,
  announce: (service: Running, log: Log) => void,
): Promise<void> {
  const log = logFor(logFormat);
  const stop = stopSignal();
  const service = await start(log);
  announce(service, log);
  if (service.metricsPort !== undefined) log.info(`metrics on port ${service.metricsPort}`);
  await whenAborted(stop);
  await service.close();
  log.info("stopped");
}
