// https://openid.net/specs/openid-connect-core-1_0.html#IDTokenValidation

import { errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify, type KeyInput } from "jose";
import { cleanText } from "../../base/text.ts";
import { HttpError } from "../http.ts";
import type { Body } from "./body.ts";
import type { AccountsParts } from "./contract.ts";
import { IssuerKeys } from "./issuer-keys.ts";
import type { IssuerSettings } from "./login-options.ts";
import type { Provider, Subject } from "./provider.ts";
import { wrongPassword } from "./refusals.ts";

/** Public-key signatures only: with a shared secret, whoever can check a token can make one. */
const ALGORITHMS = [
  ...["RS", "PS", "ES"].flatMap((family) => [256, 384, 512].map((bits) => family + bits)),
  "EdDSA",
  "Ed25519",
];
const CLOCK_TOLERANCE_SECONDS = 5;
/** As in the specification. */
const MAX_SUBJECT_LENGTH = 255;
/** In order of preference. */
const NAME_CLAIMS = ["preferred_username", "nickname", "name"];
/** Many issuers put one into those claims, and a username is shown to everyone. */
const EMAIL_ADDRESS = /\S@[^\s@]+\.\S/;

/** Signs in whoever shows a token of the studio's issuer. */
export class OpenId implements Provider {
  /** Subjects are unique only within one issuer. */
  readonly id: string;
  readonly limit = "signInsFromAddress";
  private readonly keys: IssuerKeys;

  constructor(
    private readonly settings: IssuerSettings,
    private readonly parts: Pick<AccountsParts, "now" | "log">,
  ) {
    this.id = `openid ${settings.issuer}`;
    this.keys = new IssuerKeys(settings, parts);
  }

  async identify(body: Body): Promise<Subject> {
    const claims = await this.claimsOf(body.text("jwt")).catch((error) => {
      throw error instanceof HttpError ? error : refused(faultOf(error));
    });
    const { sub, rating, events } = claims;
    if (typeof sub !== "string" || sub === "" || sub.length > MAX_SUBJECT_LENGTH || sub !== cleanText(sub)) {
      throw refused(`its "sub" claim is not a text of 1 to ${MAX_SUBJECT_LENGTH} characters`);
    }
    // A logout token has all the claims that are checked here.
    if (events !== undefined) throw refused("it tells of an event, and is not for signing in");
    return {
      id: sub,
      wishedName: NAME_CLAIMS.map((claim) => claims[claim]).find(isName),
      rating: ratingOf(rating),
    };
  }

  private async claimsOf(jwt: string): Promise<JWTPayload> {
    const keys = await this.keys.current();
    return this.verify(jwt, keys).catch(async (error) => {
      // An issuer may also put a new key under the old id, or name none.
      const mayBeNewKey =
        error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWSSignatureVerificationFailed;
      if (!mayBeNewKey) throw error;
      return this.verify(jwt, await this.keys.newest());
    });
  }

  private async verify(jwt: string, key: JWTVerifyGetKey | KeyInput): Promise<JWTPayload> {
    const { issuer, audience } = this.settings;
    const rules = { issuer, audience, algorithms: ALGORITHMS, requiredClaims: ["exp"] };
    const time = { currentDate: new Date(this.parts.now()), clockTolerance: CLOCK_TOLERANCE_SECONDS };
    try {
      return (await jwtVerify(jwt, key as JWTVerifyGetKey, { ...rules, ...time })).payload;
    } catch (error) {
      if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
      // The token names no key, so each is tried.
      for await (const candidate of error) {
        try {
          return await this.verify(jwt, candidate);
        } catch (fault) {
          if (!(fault instanceof errors.JWSSignatureVerificationFailed)) throw fault;
        }
      }
      throw new errors.JWSSignatureVerificationFailed();
    }
  }
}

/** Some issuers give every custom claim as a string. */
function ratingOf(claim: unknown): number | undefined {
  const rating = typeof claim === "string" && /^-?\d+(\.\d+)?$/.test(claim) ? Number(claim) : claim;
  return Number.isFinite(rating) ? (rating as number) : undefined;
}

function isName(value: unknown): value is string {
  return typeof value === "string" && value.trim() !== "" && !EMAIL_ADDRESS.test(value);
}

/** In words of our own, since jose's may quote the token. */
function faultOf(error: unknown): string {
  if (error instanceof errors.JWTExpired) return "it has expired";
  if (error instanceof errors.JWTClaimValidationFailed) {
    if (error.reason === "missing") return `it has no "${error.claim}" claim`;
    return error.claim === "nbf" ? "it is not valid yet" : `its "${error.claim}" claim is not what is expected here`;
  }
  if (error instanceof errors.JOSEAlgNotAllowed) return `it is not signed by one of ${ALGORITHMS.join(", ")}`;
  if (error instanceof errors.JWSInvalid || error instanceof errors.JWTInvalid) return "it is not a signed JWT";
  return "no key of the issuer's fits its signature";
}

function refused(fault: string): HttpError {
  return wrongPassword(`The token was refused: ${fault}. Get a new one from the game's login.`);
}
