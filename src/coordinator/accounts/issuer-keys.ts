// https://openid.net/specs/openid-connect-discovery-1_0.html
// jose's own remote set forgets its keys while the issuer is away, and then asks again for every token.

import { createLocalJWKSet, type JSONWebKeySet, type JWTVerifyGetKey } from "jose";
import { messageOf } from "../../base/errors.ts";
import { parseJson } from "../../base/text.ts";
import { TokenBucket } from "../../base/token-bucket.ts";
import { nodeWeb } from "../../platform/node/web.ts";
import { HttpError } from "../http.ts";
import type { AccountsParts } from "./contract.ts";
import { type IssuerSettings, isSafeForKeys } from "./login-options.ts";

/** Two requests leave the client, which waits 8 s, time to hear why. */
const TIMEOUT_MS = 3000;
/** A key that the issuer withdraws counts for at most this long. */
const FRESH_MS = 10 * 60_000;
/** How long the last keys stand in while the issuer is away. */
const STALE_MS = 24 * 3_600_000;
/** Anyone can make up a token with an unknown key. */
const FETCHES_PER_SECOND = 0.1;
const FETCH_BURST = 5;

/** An issuer's public keys, kept up to date. */
export class IssuerKeys {
  private readonly fetches = new TokenBucket(FETCHES_PER_SECOND, FETCH_BURST);
  private keys: { readonly find: JWTVerifyGetKey; readonly fetchedAt: number } | undefined;
  private fetching: Promise<void> | undefined;
  /** Why the last fetch failed. */
  private problem: string | undefined;

  /** It fetches at once, so that the log tells of a wrong setting before a player does. */
  constructor(
    private readonly settings: IssuerSettings,
    private readonly parts: Pick<AccountsParts, "now" | "log">,
  ) {
    void this.refresh();
  }

  async current(): Promise<JWTVerifyGetKey> {
    if (this.ageMs >= FRESH_MS) {
      const refreshing = this.refresh();
      // Nobody waits for an issuer that is known to be away, if the old keys will do.
      if (!this.problem || this.ageMs >= STALE_MS) await refreshing;
    }
    if (this.keys && this.ageMs < STALE_MS) return this.keys.find;
    throw this.unavailable();
  }

  /** For a token that fits none of the current keys. While the issuer is away, nobody can tell that it is false. */
  async newest(): Promise<JWTVerifyGetKey> {
    await this.refresh();
    if (this.keys && !this.problem) return this.keys.find;
    throw this.unavailable();
  }

  private get ageMs(): number {
    return this.keys ? this.parts.now() - this.keys.fetchedAt : Number.POSITIVE_INFINITY;
  }

  /** Callers share one fetch. Never rejects. */
  private async refresh(): Promise<void> {
    if (!this.fetching && this.fetches.take(this.parts.now())) {
      this.fetching = this.fetchKeys()
        .catch((error) => this.noteFailure(messageOf(error)))
        .finally(() => (this.fetching = undefined));
    }
    await this.fetching;
  }

  private async fetchKeys(): Promise<void> {
    const set = await getJson(this.settings.jwks ?? (await this.discover()));
    this.keys = { find: createLocalJWKSet(set as unknown as JSONWebKeySet), fetchedAt: this.parts.now() };
    if (this.problem) this.parts.log("info", "The login's issuer is back.");
    this.problem = undefined;
  }

  private async discover(): Promise<string> {
    const { issuer } = this.settings;
    const found = await getJson(`${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`);
    if (found.issuer !== issuer) {
      throw new Error(`It calls itself ${JSON.stringify(String(found.issuer).slice(0, 200))}. Give exactly that.`);
    }
    if (isSafeForKeys(found.jwks_uri)) return found.jwks_uri;
    throw new Error("Its jwks_uri is no https:// URL.");
  }

  private noteFailure(cause: string): void {
    if (cause !== this.problem) this.parts.log("warn", "The keys of the login's issuer cannot be fetched.", { cause });
    this.problem = cause;
  }

  private unavailable(): HttpError {
    const message = "The keys of the login's issuer cannot be fetched just now. Try again later.";
    return new HttpError(503, "unavailable", message, { "retry-after": String(1 / FETCHES_PER_SECOND) });
  }
}

async function getJson(url: string): Promise<Record<string, unknown>> {
  const { status, body } = await nodeWeb.get(new URL(url).href, TIMEOUT_MS);
  const answer = status === 200 ? parseJson(body) : undefined;
  if (answer) return Object(answer);
  const { origin, pathname } = new URL(url);
  throw new Error(`${origin}${pathname} answered ${status === 200 ? "with no JSON" : status}.`);
}
