import type { Credentials } from "../accounts/account.ts";
import type { GameEntry } from "../accounts/browse.ts";
import type { AnyGame } from "../game/types.ts";
import type { Match } from "../match/match.ts";

/** A match of any game: all of `Match` that does not depend on the game's commands. */
export type AnyMatch = Omit<Match<AnyGame>, "send" | "pending">;

/** The events of the elements. All of them bubble. */
export interface ScreenEvents<M = AnyMatch> {
  /** The menu has got the player into a match. */
  "lockstride-match": CustomEvent<M>;
  /** The player has left this match. */
  "lockstride-leave": CustomEvent<M>;
  /** The player picked a match: pass `target` to `join`. */
  "lockstride-join": CustomEvent<{ readonly target: string | GameEntry; readonly spectate: boolean }>;
  /** The player wants to whisper to this seat. */
  "lockstride-whisper": CustomEvent<number>;
  /** The coordinator has refused this account's token: forget it. */
  "lockstride-signed-out": CustomEvent<Credentials>;
  /** The player gave up joining, or searching. */
  "lockstride-cancel": CustomEvent<null>;
  /** The player wants out of the match. */
  "lockstride-quit": CustomEvent<null>;
}
