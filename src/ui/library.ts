// The functions of `lockstride` for the browser, and what the screens need to call them.

import { askCoordinator, type Credentials } from "../connect/account-requests.ts";
import { parseCoordinatorUrl } from "../connect/coordinator-url.ts";
import { parseInvite } from "../connect/invite-code.ts";
import type { AnyGame } from "../game/types.ts";
import type { Match } from "../match/match.ts";
import type { JoinTarget } from "../online/target.ts";
import type { HostOptions } from "../options/options.ts";
import { fetchPlaying, platformToPlay } from "../platform/browser/library.ts";
import { lightPlatform } from "../platform/browser/light-platform.ts";

export {
  browse,
  fetchJoining,
  fetchPlaying,
  findMatch,
  join,
  signIn,
  signUp,
  whenPlayingIsFetched,
} from "../platform/browser/library.ts";

/** `host`, for screens that have a lobby. `keptSettings` are those of the match that this tab hosted before. */
export async function host(
  game: AnyGame,
  options: HostOptions<AnyGame>,
  keptSettings?: unknown,
): Promise<Match<AnyGame>> {
  const [{ hostMatch }, platform] = await Promise.all([fetchPlaying(options), platformToPlay(game, options)]);
  return hostMatch(game, options, platform, { waitsForStart: true, keptSettings });
}

/** Resolves a URL against the page. What is no URL stays as it is, for the library to refuse with its reason. */
export function coordinatorUrl(given: string | URL | null): string | undefined {
  if (!given) return undefined;
  return URL.canParse(given, document.baseURI) ? new URL(given, document.baseURI).href : String(given);
}

/** What a coordinator asks of players, and offers them. */
export interface Terms {
  readonly needsLogin: boolean;
  readonly hasSignUp: boolean;
  /** As the coordinator gave it. See `discordButton`. */
  readonly discord: unknown;
}

/** Nothing if the coordinator does not answer, which the game list reports. */
export async function termsOf(coordinator: string | undefined): Promise<Terms | undefined> {
  try {
    const answer = await askCoordinator(lightPlatform, parseCoordinatorUrl(coordinator), "v1");
    return {
      needsLogin: answer.login === "required",
      hasSignUp: answer.passwordSignUp !== false,
      discord: answer.discord,
    };
  } catch {
    return undefined;
  }
}

/** An account from another service has neither. */
export async function secretsOf(account: Credentials): Promise<{ hasPassword: boolean; hasCode: boolean }> {
  const answer = await askCoordinator(lightPlatform, new URL(account.coordinator), "v1/account", account.token);
  return { hasPassword: answer.hasPassword !== false, hasCode: answer.hasRecoveryCode === true };
}

/** `join` would take a mistyped code for a host's name, so a typed address needs a dot or a port. */
export function isJoinable(typed: string): boolean {
  return parseInvite(typed) !== undefined || /[.:]|^localhost$/i.test(typed);
}

/** Nothing for a target that is an invitation. */
export function addressOf(target: JoinTarget): string | undefined {
  const text = typeof target === "string" ? target : (target.invite ?? target.address);
  return text && !parseInvite(text) ? text.trim() : undefined;
}
