import type { AnyGame, LeaveReason, ResultOf } from "../game/types.ts";

/** One who played in a fleet's match. */
export interface ResultPlayer {
  readonly seat: number;
  readonly name: string;
  /** The lasting id of a verified player. */
  readonly id: string | null;
  readonly computer: boolean;
  /** `null` for one who was there at the end. "disconnected" still had the seat, but no connection. */
  readonly left: LeaveReason | "disconnected" | null;
}

/**
 * How a fleet's match ended, by the fleet's own simulation. `ending` is "finished", "abandoned", "failed" or "stopped".
 * Only a finished match has a `result`, and `reason` says why another did not finish.
 */
export type MatchResult<G extends AnyGame> = MatchFacts & (Finished<G> | Unfinished);

interface Finished<G extends AnyGame> {
  /** The rules ended it. */
  readonly ending: "finished";
  /** `null`, unless it has to say why a webhook lacks the result. */
  readonly reason: string | null;
  /** What `ctx.end` was given, or `null` if that was nothing. */
  readonly result: undefined extends ResultOf<G> ? NonNullable<ResultOf<G>> | null : ResultOf<G>;
}

interface Unfinished {
  /** "abandoned" if everyone went, "failed" if it threw or passed a limit, "stopped" if an operator or a drain ended it. */
  readonly ending: "abandoned" | "failed" | "stopped";
  /** For people, why it did not finish. */
  readonly reason: string | null;
  readonly result: null;
}

/** @inline */
interface MatchFacts {
  /** The same whenever this result is delivered, and no other match's. */
  readonly id: string;
  /** The game's name. */
  readonly game: string;
  readonly version: string;
  /** `null` for a match of `joinOrHost`, which has a `key` instead. */
  readonly queue: string | null;
  readonly key: string | null;
  /** What its players know it by, as `match.invite`. */
  readonly invite: string;
  /** The tick at which it ended. */
  readonly tick: number;
  /** In ISO 8601. */
  readonly startedAt: string;
  readonly endedAt: string;
  readonly players: readonly ResultPlayer[];
  /** The URL at which the fleet serves the replay. `null` without a data folder. */
  readonly replay: string | null;
}

/** A result as it is stored: plain JSON. */
export interface KeptResult {
  readonly data: MatchResult<AnyGame>;
  /** The rules' result as a snapshot, in base64, since JSON loses its Maps and classes. */
  readonly exact?: string | undefined;
}

/** JSON has no Map, Set, typed array or bigint, and would drop or refuse them. */
export function jsonOf(value: unknown): string {
  return JSON.stringify(value, (_key, part: unknown) => {
    if (part instanceof Map || part instanceof Set) return [...part];
    if (ArrayBuffer.isView(part)) return Array.from(part as Uint8Array);
    return typeof part === "bigint" ? String(part) : part;
  });
}
