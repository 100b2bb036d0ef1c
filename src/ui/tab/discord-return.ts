import type { Account } from "../../accounts/account.ts";
import { unloadable } from "../../platform/browser/fetching.ts";
import { keep, recall } from "./storage.ts";

/**
 * The sign-in that this page has come back from Discord with, for the first who asks. The page gets the address back
 * that it left from, at once, since that may hold an invitation.
 */
export function takeDiscordReturn(
  coordinator: string | undefined,
): Promise<{ account: Account; stay: boolean }> | undefined {
  const kept = recall("sessionStorage", "discord");
  const query = new URLSearchParams(location.search);
  if (kept.coordinator !== coordinator || kept.state !== query.get("state")) return undefined;
  keep("sessionStorage", "discord", null);
  history.replaceState(history.state, "", String(kept.address));
  // There is none if the player declined.
  const code = query.get("code");
  if (!code) return undefined;
  return import("../menu/discord.ts").then(
    async ({ signInWithCode }) => ({ account: await signInWithCode(code, kept), stay: kept.stay === true }),
    unloadable,
  );
}
