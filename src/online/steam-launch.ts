// Passes an invite code through Steam's rich presence and launch arguments.

import { invalidOption } from "../base/errors.ts";
import { parseInvite } from "../connect/invite-code.ts";

const JOIN_ARGUMENT = "+lockstride_join";

/**
 * The value for the `connect` key of Steam's rich presence, which gives friends a "Join game" button. It holds the
 * invite code alone: never a password, and no address that a friend's game could be led to.
 *
 * @example
 * steam.setRichPresence("connect", steamConnectString(match));
 */
export function steamConnectString(match: string | { readonly invite?: string | null | undefined }): string {
  const invite = parseInvite(typeof match === "string" ? match : (match?.invite ?? ""));
  if (invite) return `${JOIN_ARGUMENT} ${invite.code}`;
  throw invalidOption("steamConnectString needs an invite code, or a match that has one. Host it with a coordinator.");
}

/**
 * The invite code that Steam started the game with, or `null`. Takes the process's arguments, or the text from
 * `GetLaunchCommandLine` or a `GameRichPresenceJoinRequested_t`.
 *
 * @example
 * const invite = readSteamLaunch(process.argv);
 * if (invite) await join(game, invite, { coordinator, account });
 */
export function readSteamLaunch(launch: string | readonly string[]): string | null {
  const words = [launch]
    .flat()
    .join(" ")
    .split(/[\s"']+/);
  const at = words.lastIndexOf(JOIN_ARGUMENT);
  return at < 0 ? null : (parseInvite(words[at + 1] ?? "")?.code ?? null);
}
