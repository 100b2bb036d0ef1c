// The queues of matchmaking, and the options of `findMatch` and `joinOrHost`.

import { invalidOption } from "../base/errors.ts";
import { isRecord } from "../game/field-spec.ts";
import type { Rulebook } from "../game/rulebook.ts";
import type { AnyGame, OptionsOf } from "../game/types.ts";
import { checkValues } from "../game/values.ts";
import { checkKeys, checkWhole, describe } from "../game/wording.ts";
import { hashString } from "../state/hash.ts";
import {
  MAX_QUEUE_NAME_LENGTH,
  MAX_QUEUE_PLAYERS,
  MAX_QUEUES,
  MAX_RATING,
  MAX_WAIT_MS,
  type QueueRules,
} from "../wire/search-socket.ts";
import type { HostOptions, JoinOptions } from "./options.ts";

export const DEFAULT_QUEUE = "default";

/** Who is matched with whom, and when. */
export interface Queue<G extends AnyGame> {
  /** Sets both `minPlayers` and `maxPlayers`. Default 2. */
  players?: number | undefined;
  minPlayers?: number | undefined;
  maxPlayers?: number | undefined;
  /** After this wait, `minPlayers` are enough. Default 10,000. */
  startAfterMs?: number | undefined;
  /** After this wait, computer players fill the match up to `maxPlayers`. Default: never. */
  computersAfterMs?: number | undefined;
  /** How far a rating may be from that of whoever has waited longest. Default 100. */
  ratingWindow?: number | undefined;
  /** How quickly that window widens. Default 10. */
  ratingWindowPerSecond?: number | undefined;
  /** Refuses guests, and goes by the accounts' ratings alone. */
  verifiedOnly?: boolean | undefined;
  /** The settings of its matches, by the game's `options`. */
  options?: Partial<OptionsOf<G>> | undefined;
}

/** How far a search has come. */
export interface SearchProgress {
  readonly stage: "connecting" | "searching" | "waiting-for-party" | "waiting-for-server" | "joining";
  readonly waitedMs: number;
  /** How many wait in this queue, this player included. */
  readonly waiting: number;
}

/** What counts only on the machine that turns out to host. */
type HostingOptions<G extends AnyGame> = Omit<
  HostOptions<G>,
  keyof JoinOptions<G> | "dedicated" | "save" | "visibility"
>;

interface SearchOptions<G extends AnyGame> extends Omit<JoinOptions<G>, "onProgress" | "spectate"> {
  /** Called at each change, and every second. */
  onProgress?: ((progress: SearchProgress) => void) | undefined;
}

/** What `findMatch` takes, besides most options of `join` and `host`. */
export interface FindMatchOptions<G extends AnyGame>
  extends Omit<SearchOptions<G>, "password">,
    Omit<HostingOptions<G>, "lobby" | "maxPlayers" | "options" | "verifiedOnly"> {
  /** Default "default". */
  queue?: string | undefined;
  /** For a coordinator without fleets: what the queues are. Without it, any queue is for two players. */
  queues?: Readonly<Record<string, Queue<G>>> | undefined;
  /** Those who give the same key get into one match, once `size` of them wait. */
  party?: { readonly key: string; readonly size: number } | undefined;
  /** The player's own word, which counts only where their account has no rating. */
  rating?: number | undefined;
}

/** What `joinOrHost` takes, besides most options of `join` and `host`. */
export interface JoinOrHostOptions<G extends AnyGame> extends SearchOptions<G>, HostingOptions<G> {
  /** Up to 200 characters. Whoever knows it can join. */
  key: string;
}

/** A queue that has been checked. */
export interface CheckedQueue {
  readonly rules: QueueRules;
  readonly options: Record<string, unknown>;
}

export const QUEUE_KEYS = [
  ...["players", "minPlayers", "maxPlayers", "startAfterMs", "computersAfterMs"],
  ...["ratingWindow", "ratingWindowPerSecond", "verifiedOnly", "options"],
];

/** `common` are the game's options where a queue gives none. */
export function checkQueues(game: Rulebook, queues: unknown, common?: object): Map<string, CheckedQueue> {
  const entries = isRecord(queues) ? Object.entries(queues) : [];
  if (!isRecord(queues) || entries.length > MAX_QUEUES) {
    throw invalidOption(
      `queues must be an object of up to ${MAX_QUEUES} queues by name, such as { duel: { players: 2 } }.`,
    );
  }
  return new Map(entries.map(([name, queue]) => [name, checkQueue(game, name, queue, common)]));
}

export function checkQueue(game: Rulebook, name: string, given: unknown, common?: object): CheckedQueue {
  const label = `The queue ${describe(name)}`;
  if (!name || name.length > MAX_QUEUE_NAME_LENGTH)
    throw invalidOption(`${label} needs a name of 1 to ${MAX_QUEUE_NAME_LENGTH} characters.`);
  if (!isRecord(given)) throw invalidOption(`${label} must be an object, such as { players: 2 }.`);
  checkKeys(given, QUEUE_KEYS, label);
  const whole = (key: string, min: number, max: number): number | undefined =>
    given[key] === undefined ? undefined : checkWhole(`${label}: ${key}`, given[key], min, max);
  const window = (key: string, fallback: number): number => {
    const value = given[key] ?? fallback;
    if (typeof value === "number" && value >= 0) return Math.min(value, 2 * MAX_RATING);
    throw invalidOption(`${label}: ${key} must be a number, 0 or more, not ${describe(value)}.`);
  };
  const [players, least, most] = ["players", "minPlayers", "maxPlayers"].map((key) => whole(key, 1, MAX_QUEUE_PLAYERS));
  if (players && (least || most)) throw invalidOption(`${label} takes either players, or minPlayers and maxPlayers.`);
  const maxPlayers = players ?? most ?? least ?? 2;
  const minPlayers = players ?? least ?? Math.min(2, maxPlayers);
  if (minPlayers > maxPlayers) throw invalidOption(`${label} has minPlayers above its maxPlayers.`);
  const { verifiedOnly = false } = given;
  if (typeof verifiedOnly !== "boolean") throw invalidOption(`${label}: verifiedOnly must be true or false.`);
  const own = isRecord(given.options) ? { ...common, ...given.options } : (given.options ?? common);
  const options = checkValues(game.options, own, `The options of the queue ${describe(name)}`, "invalid-option");
  return {
    options,
    rules: {
      minPlayers,
      maxPlayers,
      startAfterMs: whole("startAfterMs", 0, MAX_WAIT_MS) ?? 10_000,
      computersAfterMs: whole("computersAfterMs", 0, MAX_WAIT_MS),
      ratingWindow: window("ratingWindow", 100),
      ratingWindowPerSecond: window("ratingWindowPerSecond", 10),
      verifiedOnly,
      optionsHash: hashString(JSON.stringify(options)) >>> 0,
    },
  };
}
