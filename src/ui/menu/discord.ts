// "Sign in with Discord" on an ordinary page, which fetches this only when its player does so.

import { bytesToHex } from "@noble/hashes/utils.js";
import type { Account } from "../../accounts/account.ts";
import { accountFrom } from "../../accounts/sign-in.ts";
import { askCoordinator } from "../../connect/account-requests.ts";
import { parseCoordinatorUrl } from "../../connect/coordinator-url.ts";
import { lightPlatform } from "../../platform/browser/light-platform.ts";
import type { DiscordOffer } from "../library.ts";
import { keep, recall } from "../tab/storage.ts";
import { ScreenError, texts } from "../texts.ts";

/** Leaves the page. `state` stays in this tab alone, so no link can sign its player in to a stranger's account. */
export function leaveForDiscord(coordinator: string, offer: DiscordOffer, stay: boolean): void {
  const { authorizeUrl, clientId, redirectUri } = offer;
  const state = bytesToHex(lightPlatform.randomBytes(16));
  keep("sessionStorage", "discord", { state, coordinator, redirectUri, stay, address: location.href });
  if (recall("sessionStorage", "discord").state !== state) throw new ScreenError(texts.discordNeedsStorage);
  const query = { response_type: "code", client_id: clientId, scope: "identify", state, redirect_uri: redirectUri };
  location.assign(`${authorizeUrl}?${new URLSearchParams(query)}`);
}

export async function signInWithCode(code: string, kept: Record<string, unknown>): Promise<Account> {
  const url = parseCoordinatorUrl(kept.coordinator);
  const body = { code, redirectUri: kept.redirectUri };
  const answer = await askCoordinator(lightPlatform, url, "v1/sign-in/discord", undefined, body);
  return accountFrom(lightPlatform, url, answer);
}
