// "Sign in with Discord" on an ordinary page, which fetches this only if its coordinator offers that.

import { bytesToHex } from "@noble/hashes/utils.js";
import type { Account } from "../../accounts/account.ts";
import { accountFrom } from "../../accounts/sign-in.ts";
import { askCoordinator } from "../../connect/account-requests.ts";
import { parseCoordinatorUrl } from "../../connect/coordinator-url.ts";
import { lightPlatform } from "../../platform/browser/light-platform.ts";
import { button } from "../kit/widgets.ts";
import { keep, recall } from "../tab/storage.ts";
import { ScreenError, texts } from "../texts.ts";

interface DiscordOffer {
  readonly authorizeUrl: string;
  readonly clientId: string;
  readonly redirectUri: string;
}

/** Nothing on a page that Discord cannot send its player back to. `request` shows what its argument throws. */
export function discordButton(
  terms: unknown,
  coordinator: string,
  stays: () => boolean,
  request: (leave: () => Promise<void>) => void,
): unknown {
  const { authorizeUrl, clientId, redirectUris } = Object(terms);
  // Discord sends its players back to the pages that the operator has named, and to no other.
  const redirectUri = [redirectUris]
    .flat()
    .find((uri) => URL.canParse(uri) && new URL(uri).href === location.origin + location.pathname);
  if (!redirectUri || !/^https?:/.test(authorizeUrl)) return undefined;
  const leave = async () => leaveForDiscord(coordinator, { authorizeUrl, clientId, redirectUri }, stays());
  return button(texts.signInWithDiscord, () => request(leave));
}

/** Leaves the page. `state` stays in this tab alone, so no link can sign its player in to a stranger's account. */
function leaveForDiscord(coordinator: string, offer: DiscordOffer, stay: boolean): void {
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
