// What the options and the settings file come to. An option wins over the file, and the file over a default.

import { invalidOption, LockstrideError } from "../base/errors.ts";
import type { AnyGame } from "../game/types.ts";
import type { ServerHooks } from "../match/server-hooks.ts";
import type { HostOptions } from "../options/options.ts";
import { MAX_PLAYERS } from "../wire/limits.ts";
import type { Settings, SettingsFile } from "./files/settings-file.ts";
import { hostOptionsOf, type ServeOptions } from "./options.ts";
import { DEFAULT_RCON_PORT, type ListenAddress, LOOPBACK, splitAddress } from "./ports.ts";

export const MINUTE_MS = 60_000;

/** What a settings file stands for where it is silent. They are Factorio's, but for those that need an account. */
const FILE_DEFAULTS: Settings = { max_players: 0, max_upload_slots: 5, auto_pause: true };

export interface Login {
  readonly username: string;
  readonly token: string;
  readonly password: string;
}

export interface ServerConfig<G extends AnyGame> {
  readonly host: HostOptions<G>;
  readonly hooks: Pick<ServerHooks, "house" | "isOnLan" | "pausing">;
  /** Whether it has a coordinator, and uses it. */
  readonly isRegistered: boolean;
  readonly login: Login | undefined;
  readonly autosaveMs: number;
  readonly autosaveSlots: number;
  readonly rcon: (ListenAddress & { readonly password: string }) | undefined;
  readonly metrics: ListenAddress | undefined;
  /** What the operator should hear at the start. */
  readonly notices: readonly string[];
}

export function resolveConfig<G extends AnyGame>(
  options: ServeOptions<G>,
  file: SettingsFile | undefined,
): ServerConfig<G> {
  const settings = file ? { ...FILE_DEFAULTS, ...file.settings } : {};
  const notices = [...(file?.notices ?? [])];
  const coordinator = options.coordinator ?? options.account?.coordinator;
  const host: HostOptions<G> = {
    ...hostOptionsFrom(settings, coordinator !== undefined),
    ...hostOptionsOf(options),
    ...splitAddress(options.bind, options.port),
    dedicated: true,
  };
  const isRegistered = coordinator !== undefined && host.visibility !== "offline";
  if (host.verifiedOnly && !isRegistered && options.verifiedOnly === undefined) {
    throw new LockstrideError(
      "bad-file",
      `${file!.place("require_user_verification")}: require_user_verification is on, and only a coordinator can ` +
        "verify players. Give --coordinator URL. Or let players in without accounts: " +
        "set it to false, or give --verified-only=false.",
    );
  }
  if (settings["visibility.public"] && coordinator === undefined && options.visibility === undefined) {
    notices.push(`${file!.place("visibility.public")}: the game is not listed publicly. That needs --coordinator URL.`);
  }
  const onlyAdminsPause = options.controls === undefined ? settings.only_admins_can_pause_the_game : undefined;
  const isOnLan = options.visibility === undefined && file ? (settings["visibility.lan"] ?? true) : undefined;
  // A file with no slots asks for no autosaves.
  const slots = options.autosaveSlots ?? settings.autosave_slots;
  return {
    host,
    hooks: {
      house: {
        returnersExceedLimit: settings.ignore_player_limit_for_returning_players ?? false,
        minimumLatencyTicks: settings.minimum_latency_in_ticks ?? 0,
        afkKickMs: millisecondsOf(settings.afk_autokick_interval ?? 0),
        pausesWhenEmpty: options.autoPause ?? settings.auto_pause ?? false,
        pausesForJoins: settings.auto_pause_when_players_connect ?? false,
      },
      ...(isOnLan !== undefined && { isOnLan }),
      ...(onlyAdminsPause !== undefined && { pausing: onlyAdminsPause ? "admins" : "everyone" }),
    },
    isRegistered,
    login: loginOf(options, file, isRegistered, !!host.password),
    autosaveMs: millisecondsOf(options.autosaveInterval ?? (slots === 0 ? 0 : (settings.autosave_interval ?? 10))),
    autosaveSlots: slots || 5,
    rcon: rconOf(options, notices),
    metrics: metricsOf(options),
    notices,
  };
}

export function millisecondsOf(minutes: number): number {
  return Math.ceil(minutes * MINUTE_MS);
}

function hostOptionsFrom(settings: Settings, hasCoordinator: boolean): Omit<HostOptions<never>, "options" | "profile"> {
  const orUnlimited = (limit: number | undefined): number | undefined => (limit === 0 ? MAX_PLAYERS : limit);
  const kilobytes = settings.max_upload_in_kilobytes_per_second;
  return {
    title: settings.name || undefined,
    description: settings.description,
    tags: settings.tags,
    maxPlayers: orUnlimited(settings.max_players),
    visibility: hasCoordinator && settings["visibility.public"] ? "public" : undefined,
    password: settings.game_password,
    verifiedOnly: settings.require_user_verification,
    uploadBytesPerSecond: kilobytes ? kilobytes * 1000 : undefined,
    uploadSlots: orUnlimited(settings.max_upload_slots),
  };
}

function loginOf(
  options: ServeOptions<AnyGame>,
  file: SettingsFile | undefined,
  isRegistered: boolean,
  hasGamePassword: boolean,
): Login | undefined {
  const settings = file?.settings ?? {};
  const username = options.username ?? settings.username ?? "";
  if (settings.password && !username && !hasGamePassword) {
    throw new LockstrideError(
      "bad-file",
      `${file!.place("password")}: password belongs to the server's account, which has no username. ` +
        "What players must know to join is game_password.",
    );
  }
  if (options.account || !isRegistered) return undefined;
  const isGiven = options.token || options.accountPassword;
  const token = (isGiven ? options.token : settings.token) ?? "";
  const password = (isGiven ? options.accountPassword : settings.password) ?? "";
  if (!username && !token && !password) return undefined;
  if (username && (token || password)) return { username, token, password };
  throw invalidOption(
    `The server's account lacks ${username ? "a token or a password" : "a username"}. Give username with token or ` +
      "password in the settings, or --username with LOCKSTRIDE_TOKEN or LOCKSTRIDE_ACCOUNT_PASSWORD.",
  );
}

function rconOf(
  { rconBind, rconPort, rconPassword }: ServeOptions<AnyGame>,
  notices: string[],
): ServerConfig<AnyGame>["rcon"] {
  const { bind = LOOPBACK, port = DEFAULT_RCON_PORT } = splitAddress(rconBind, rconPort);
  if (rconPassword) return { bind, port, password: rconPassword };
  if (rconBind !== undefined || rconPort !== undefined) {
    notices.push("RCON is off, since it has no password. Set LOCKSTRIDE_RCON_PASSWORD, or give --rcon-password.");
  }
  return undefined;
}

function metricsOf({ metricsBind, metricsPort }: ServeOptions<AnyGame>): ListenAddress | undefined {
  const { bind = LOOPBACK, port } = splitAddress(metricsBind, metricsPort);
  if (port !== undefined) return { bind, port };
  if (metricsBind !== undefined) throw invalidOption("The metrics have an address but no port. Give --metrics-port.");
  return undefined;
}
