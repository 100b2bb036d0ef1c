// Signing in with Discord: https://discord.com/developers/docs/topics/oauth2

import type { Body } from "../accounts/body.ts";
import type { Provider, Subject } from "../accounts/provider.ts";
import { notAllowed, wrongPassword } from "../accounts/refusals.ts";
import { Bucket } from "./bucket.ts";
import { type DiscordSettings, isSecret, isSnowflake } from "./options.ts";
import type { Rest } from "./rest.ts";

export const DISCORD = "discord";
/** For all the calls of one request. It leaves the client, which waits 8 s, time to hear why. */
const PATIENCE_MS = 6500;

/** The account is named after the Discord username, which few share. */
export interface DiscordUser extends Subject {
  readonly wishedName: string;
  readonly displayName: string;
  readonly accessToken: string;
}

export function newDeadline(): number {
  return performance.now() + PATIENCE_MS;
}

export function codeIn(body: Body): string {
  return body.matching("code", /^[!-~]{1,500}$/, "an authorization code from Discord");
}

/** Learns from Discord whose an authorization code is. As a provider it serves ordinary pages. */
export class DiscordUsers implements Provider {
  readonly id = DISCORD;
  readonly limit = "signInsFromAddress";
  private readonly exchanges = new Bucket("this coordinator's client id or secret");

  constructor(
    private readonly settings: DiscordSettings,
    private readonly rest: Rest,
  ) {}

  async identify(body: Body): Promise<Subject> {
    const redirectUri = body.text("redirectUri");
    if (this.settings.redirectUris.includes(redirectUri)) return this.userOf(codeIn(body), newDeadline(), redirectUri);
    throw notAllowed("This page is not among the coordinator's redirect URIs for Discord.");
  }

  /** An Activity's code has no redirect URI. */
  async userOf(code: string, deadline: number, redirectUri?: string): Promise<DiscordUser> {
    const { rest, settings } = this;
    const grant = await rest.call({
      path: "oauth2/token",
      authorization: `Basic ${btoa(`${settings.clientId}:${settings.clientSecret}`)}`,
      form: { grant_type: "authorization_code", code, ...(redirectUri && { redirect_uri: redirectUri }) },
      bucket: this.exchanges,
      declined: 400,
      deadline,
    });
    if (!grant)
      throw wrongPassword("Discord refused the code. It works once, and only for this coordinator's client id.");
    const accessToken = grant.access_token;
    if (!isSecret(accessToken)) throw rest.failure("it answered with something other than a token");
    // Without that scope the next call would be one of those that Discord bans for.
    if (typeof grant.scope !== "string" || !grant.scope.split(" ").includes("identify"))
      throw notAllowed('The code lacks the scope "identify".');
    // A user's limits are their own, and must hold nobody else up.
    const bucket = new Bucket("this user's token");
    const user = await rest.call({ path: "users/@me", authorization: `Bearer ${accessToken}`, bucket, deadline });
    const { id, username, global_name: displayName } = user!;
    if (!isSnowflake(id) || typeof username !== "string") throw rest.failure("it answered with no user");
    return {
      id,
      accessToken,
      wishedName: username,
      displayName: typeof displayName === "string" ? displayName : username,
    };
  }
}
