import { invalidOption } from "../base/errors.ts";
import { isWholeNumber } from "../base/numbers.ts";
import type { AnyGame } from "../game/types.ts";
import { checkOptions, whole } from "../options/check-options.ts";
import { HOST_CHECKS } from "../options/host-checks.ts";
import type { HostOptions } from "../options/options.ts";

/** A year. */
export const MAX_MINUTES = 525_600;
export const MAX_AUTOSAVE_SLOTS = 99;
export const MAX_WORLD_NUMBER = 999_999_999;

/** What `serve` takes besides the options of `host`. An option wins over the same setting in the file. */
export interface ServerOptions {
  /** The path of a settings file in Factorio's format. Default: server-settings.json in `dataDir`, if it is there. */
  serverSettings?: string | undefined;
  /** Default: server-adminlist.json in `dataDir`, or beside the settings file. */
  serverAdminlist?: string | undefined;
  /** Default: server-banlist.json in `dataDir`, or beside the settings file. */
  serverBanlist?: string | undefined;
  /** Default: server-whitelist.json in `dataDir`, or beside the settings file. */
  serverWhitelist?: string | undefined;
  /** Whether only admins and the whitelist get in. Default: as the console left it, else whether the list has names. */
  useServerWhitelist?: boolean | undefined;
  /** Stops the ticks while no player is connected. Default: true with a settings file, false without. */
  autoPause?: boolean | undefined;
  /** In minutes; 0 is never. Default 10. Needs `dataDir`. */
  autosaveInterval?: number | undefined;
  /** How many autosaves are kept. Default 5. */
  autosaveSlots?: number | undefined;
  /** The path of a save to start from, in place of `save`. */
  startServer?: string | undefined;
  /** Sets the world in `dataDir` aside, and begins another. */
  fresh?: boolean | undefined;
  /** Sets the world in `dataDir` aside, and goes back to the one that was set aside under this number. */
  restore?: number | undefined;
  /** Keeps nothing: there is no `dataDir`, and no list's file is made beside the settings. */
  ephemeral?: boolean | undefined;
  /** The server's account at the coordinator, with `token` or `accountPassword`, in place of `account`. */
  username?: string | undefined;
  /** That account's token. */
  token?: string | undefined;
  /** That account's password. */
  accountPassword?: string | undefined;
  /** Turns Source RCON on. */
  rconPassword?: string | undefined;
  /** Default 27015; 0 picks a free one. */
  rconPort?: number | undefined;
  /** `ADDRESS` or `ADDRESS:PORT`. Default "127.0.0.1", since RCON is not encrypted. */
  rconBind?: string | undefined;
  /** Turns on `/healthz` and Prometheus `/metrics`, over HTTP; 0 picks a free port. */
  metricsPort?: number | undefined;
  /** `ADDRESS` or `ADDRESS:PORT`. Default "127.0.0.1". */
  metricsBind?: string | undefined;
  /** Logs joins, leaves, chat and admin actions to standard output. By default only warnings are printed. */
  logFormat?: "text" | "json" | undefined;
}

/**
 * The flags of `lockstride serve` in camel case, and the options of `host` that make sense without a seat.
 *
 * @interface
 */
export type ServeOptions<G extends AnyGame> = Omit<HostOptions<G>, "dedicated" | "predict" | "profile" | "worker"> &
  ServerOptions;

type Check = (value: unknown) => string | undefined;

const { lobby: flag, dataDir: path, port, bind } = HOST_CHECKS as Record<"lobby" | "dataDir" | "port" | "bind", Check>;

const SERVER_CHECKS: Record<keyof ServerOptions, Check> = {
  serverSettings: path,
  serverAdminlist: path,
  serverBanlist: path,
  serverWhitelist: path,
  useServerWhitelist: flag,
  autoPause: flag,
  autosaveInterval: (value) =>
    typeof value === "number" && value >= 0 && value <= MAX_MINUTES ? undefined : `0 to ${MAX_MINUTES} minutes`,
  autosaveSlots: whole(1, MAX_AUTOSAVE_SLOTS),
  startServer: path,
  fresh: flag,
  restore: (value) =>
    isWholeNumber(value, 1, MAX_WORLD_NUMBER) ? undefined : "the number of a world that was set aside",
  ephemeral: flag,
  username: HOST_CHECKS.password!,
  token: secret("token"),
  accountPassword: secret("accountPassword"),
  rconPassword: secret("rconPassword"),
  rconPort: port,
  rconBind: bind,
  metricsPort: port,
  metricsBind: bind,
  logFormat: (value) => (value === "text" || value === "json" ? undefined : '"text" or "json"'),
};

/** It throws by itself, since the usual message would quote the value. */
function secret(key: string): Check {
  return (value) => {
    const expected = HOST_CHECKS.password!(value);
    if (expected) throw invalidOption(`The option ${key} of serve must be ${expected}.`);
    return undefined;
  };
}

export function checkServeOptions(options: ServeOptions<AnyGame>): void {
  const { dedicated: _dedicated, predict: _predict, profile: _profile, worker: _worker, ...hostChecks } = HOST_CHECKS;
  checkOptions("serve", options, { ...hostChecks, ...SERVER_CHECKS });
  if (options.save && options.startServer) throw invalidOption("Give either save or startServer, not both.");
  if (options.ephemeral && options.dataDir !== undefined)
    throw invalidOption("Give either dataDir or ephemeral, not both.");
  if (options.restore === undefined) return;
  if (options.save || options.startServer)
    throw invalidOption("Either restore a world or start from a save, not both.");
  if (options.dataDir === undefined) throw invalidOption("A world can be restored only in its data folder.");
}

/** Those that `host` knows, without the ones that were left undefined. */
export function hostOptionsOf<G extends AnyGame>(options: ServeOptions<G>): HostOptions<G> {
  const entries = Object.entries(options).filter(([key, value]) => value !== undefined && !(key in SERVER_CHECKS));
  return Object.fromEntries(entries);
}
