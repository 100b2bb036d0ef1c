// The coordinator's options for a studio's own login.

import { invalidOption } from "../../base/errors.ts";
import { describe } from "../../game/wording.ts";

export interface LoginOptions {
  /** The OpenID Connect issuer whose tokens sign players in, exactly as their `iss` has it. Needs `loginAudience`. */
  loginIssuer?: string | undefined;
  /** What a token's `aud` must hold: the game's client id at the issuer. */
  loginAudience?: string | undefined;
  /** The URL of the issuer's public keys, where it has no discovery document. */
  loginJwks?: string | undefined;
  /** Whether anyone may make an account with a password. Accounts that have one go on working. Default true. */
  passwordSignUp?: boolean | undefined;
}

export interface IssuerSettings {
  readonly issuer: string;
  readonly audience: string;
  readonly jwks?: string | undefined;
}

export interface LoginSettings {
  readonly openId: IssuerSettings | undefined;
  readonly passwordSignUp: boolean;
}

export const LOGIN_OPTIONS = ["loginIssuer", "loginAudience", "loginJwks", "passwordSignUp"];

export function checkLoginOptions({ passwordSignUp = true, ...options }: LoginOptions): LoginSettings {
  if (typeof passwordSignUp === "boolean") return { openId: checkIssuer(options), passwordSignUp };
  throw invalidOption(`passwordSignUp must be true or false, not ${describe(passwordSignUp)}.`);
}

/** Whoever could change the keys on their way could sign in as anyone. */
export function isSafeForKeys(url: unknown): url is string {
  if (typeof url !== "string" || !URL.canParse(url)) return false;
  const { protocol, hostname } = new URL(url);
  return protocol === "https:" || (protocol === "http:" && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname));
}

function checkIssuer(options: LoginOptions): IssuerSettings | undefined {
  const { loginIssuer: issuer, loginAudience: audience, loginJwks: jwks } = options;
  if (issuer === undefined && audience === undefined && jwks === undefined) return undefined;
  if (typeof issuer !== "string" || typeof audience !== "string" || issuer === "" || audience === "") {
    throw invalidOption("A login of your own needs both loginIssuer and loginAudience.");
  }
  if (isSafeForKeys(jwks ?? issuer)) return { issuer, audience, jwks };
  const name = jwks === undefined ? "loginIssuer" : "loginJwks";
  throw invalidOption(`${name} must be an https:// URL, since keys come from there. http:// will do for localhost.`);
}
