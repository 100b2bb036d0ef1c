// A provider is a service elsewhere that says who a player is: Steam, Discord, or a studio's OpenID Connect issuer.

import type { AttemptKind } from "./attempts.ts";
import type { Body } from "./body.ts";

export interface Provider {
  /** Keeps its subjects apart from any other's. It is stored with each of them. */
  readonly id: string;
  /** What each try counts against, by address. */
  readonly limit: AttemptKind;
  /** Checks the proof in a request. Rejects with an `HttpError` that quotes none of it. */
  identify(body: Body): Promise<Subject>;
}

/** A player whom a provider vouches for. */
export interface Subject {
  /** The provider's lasting id for them. This alone finds their account. */
  readonly id: string;
  /** Any text, from which a new account's username is made. Without it the player has to choose one. */
  readonly wishedName?: string | undefined;
  readonly rating?: number | undefined;
  /** Called once they are signed in. */
  signedIn?(): void;
}
