// The coordinator's options for Discord.

import { invalidOption } from "../../base/errors.ts";
import { isSafeForKeys } from "../accounts/login-options.ts";

const MAX_REDIRECT_URIS = 10;

export interface DiscordOptions {
  /** The application's id. With its secret, it switches Discord on. */
  discordClientId?: string | undefined;
  discordClientSecret?: string | undefined;
  /** For Activities: it asks Discord who is in one. */
  discordBotToken?: string | undefined;
  /** The addresses of the pages that offer "Sign in with Discord", as the portal has them under Redirects. */
  discordRedirectUri?: readonly string[] | undefined;
  /** The origin of Discord, to put a stand-in there. */
  discordUrl?: string | undefined;
}

export interface DiscordSettings {
  readonly clientId: string;
  readonly clientSecret: string;
  readonly botToken: string | undefined;
  readonly redirectUris: readonly string[];
  readonly origin: string;
}

export const DISCORD_OPTIONS = [
  "discordClientId",
  "discordClientSecret",
  "discordBotToken",
  "discordRedirectUri",
  "discordUrl",
] as const;

/** No refusal quotes a value, since a secret may have been put in the wrong place. */
export function checkDiscordOptions(options: DiscordOptions, hasRelays: boolean): DiscordSettings | undefined {
  if (DISCORD_OPTIONS.every((name) => options[name] === undefined)) return undefined;
  const { discordClientId: clientId, discordClientSecret: clientSecret, discordBotToken: botToken } = options;
  const { discordRedirectUri: redirectUris = [], discordUrl = "https://discord.com" } = options;
  if (!isSnowflake(clientId)) throw invalidOption("discordClientId must be the application's id, a string of digits.");
  if (!isSecret(clientSecret)) throw invalidOption("Discord needs discordClientSecret, from the portal's OAuth2 page.");
  if (botToken !== undefined && !isSecret(botToken)) {
    throw invalidOption('discordBotToken must be the token alone, without spaces or the word "Bot".');
  }
  if (!Array.isArray(redirectUris) || redirectUris.length > MAX_REDIRECT_URIS || !redirectUris.every(isPage)) {
    const form = "https:// URLs without a query or a fragment. http:// will do for localhost";
    throw invalidOption(`discordRedirectUri must be a list of up to ${MAX_REDIRECT_URIS} ${form}.`);
  }
  if (botToken === undefined && redirectUris.length === 0) {
    throw invalidOption(
      "Discord needs discordBotToken for Activities, or discordRedirectUri for signing in on a page.",
    );
  }
  if (botToken !== undefined && !hasRelays) {
    throw invalidOption("All traffic of an Activity is relayed. Leave the built-in relay on, or give a relaySecret.");
  }
  if (!isSafeForKeys(discordUrl)) {
    throw invalidOption("discordUrl must be an https:// URL, since secrets go there. http:// will do for localhost.");
  }
  return { clientId, clientSecret, botToken, redirectUris, origin: new URL(discordUrl).origin };
}

/** What anyone may know, and a page needs to send its player to Discord. */
export function publicFormOf({ clientId, origin, redirectUris }: DiscordSettings): object {
  return { clientId, authorizeUrl: `${origin}/oauth2/authorize`, redirectUris };
}

export function isSnowflake(value: unknown): value is string {
  return typeof value === "string" && /^\d{1,20}$/.test(value);
}

export function isSecret(value: unknown): value is string {
  return typeof value === "string" && /^[!-~]{1,500}$/.test(value);
}

function isPage(url: unknown): boolean {
  return isSafeForKeys(url) && !/[?#]/.test(url);
}
