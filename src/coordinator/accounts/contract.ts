// What the accounts service and the rest of the coordinator ask of each other.

import type { DiscordSettings } from "../discord/options.ts";
import type { App } from "../http.ts";
import type { Rate } from "../limits.ts";
import type { SteamSettings } from "../options.ts";
import type { LoginSettings } from "./login-options.ts";

export interface AccountInfo {
  /** Never reused, here or in any other database. */
  readonly id: string;
  readonly username: string;
  readonly showsPresence: boolean;
  /** The `rating` claim of the token that it last signed in with. */
  readonly rating: number | undefined;
  /** If the token is a pass. Then `username` is the name that the player has in that Activity. */
  readonly visit?: Visit | undefined;
}

/** An account's stay in a Discord Activity. */
export interface Visit {
  readonly activity: string;
  /** Of the Activity's match. */
  readonly key: string;
  readonly name: string;
  /** Rejects with an `HttpError` unless Discord has the player in the Activity still. */
  confirm(): Promise<void>;
}

/** Counts attempts by key, across all of a cluster's coordinators. */
export interface SharedLimit {
  take(key: string): Promise<boolean>;
  giveBack(key: string): Promise<void>;
}

export interface AccountsParts extends LoginSettings {
  /** A PostgreSQL URL. Without it: SQLite in `dataDir`, or in memory without that. */
  readonly database: string | undefined;
  readonly dataDir: string | undefined;
  readonly steam: SteamSettings | undefined;
  readonly discord: DiscordSettings | undefined;
  /** Of the verification keys. */
  readonly secret: Uint8Array;
  now(): number;
  limit(name: string, rate: Rate): SharedLimit;
  /** By account id: the game that each is in, as the list shows one, with its `scenario`, if friends may see it. */
  gamesOf(accountIds: readonly string[]): Promise<ReadonlyMap<string, object | "private">>;
  log(level: "info" | "warn" | "error", message: string, fields?: object): void;
}

/** While the database is away, calls reject with an `HttpError` of 503. */
export interface Accounts {
  readonly api: App;
  /** Nothing for a token that is unknown, expired or revoked. */
  accountOfToken(token: string): Promise<AccountInfo | undefined>;
  /** Accepted friends and Steam friends. */
  friendsOf(accountId: string): Promise<AccountInfo[]>;
  isReady(): Promise<boolean>;
  close(): Promise<void>;
}
