import { HttpError } from "../http.ts";
import type { Attempts } from "./attempts.ts";
import type { Authenticator, SignInResult } from "./authenticator.ts";
import type { Body } from "./body.ts";
import type { Database } from "./database.ts";
import { accountOf, addIdentity, formerAccountOf, type IdentityKey } from "./identities.ts";
import type { Provider, Subject } from "./provider.ts";
import { nameTaken } from "./refusals.ts";
import { checkUsername, usernamesFor } from "./usernames.ts";

interface Arrival {
  readonly network: string;
  readonly key: IdentityKey;
  readonly rating: number | null;
}

/** Finds or makes the account of whomever a provider vouches for. A name never leads to an account. */
export class ProviderSignIn {
  constructor(
    private readonly database: Database,
    private readonly attempts: Attempts,
    private readonly authenticator: Authenticator,
  ) {}

  async signIn(provider: Provider, network: string, body: Body): Promise<SignInResult> {
    const typedName = body.optionalText("username");
    await this.attempts.take([provider.limit, network]);
    return this.signInAs(provider.id, await provider.identify(body), network, typedName);
  }

  /** For a subject whose proof has been checked. */
  async signInAs(provider: string, subject: Subject, network: string, typedName?: string): Promise<SignInResult> {
    const arrival = { network, key: { provider, subject: subject.id }, rating: subject.rating ?? null };
    const result = (await this.signInKnown(arrival)) ?? (await this.signUp(arrival, subject.wishedName, typedName));
    subject.signedIn?.();
    return result;
  }

  private signInKnown({ network, key, rating }: Arrival): Promise<SignInResult | undefined> {
    return this.database.change(async (sql) => {
      const account = await accountOf(sql, key);
      return account && this.authenticator.issueSignIn(sql, network, account, { rating });
    });
  }

  private async signUp(arrival: Arrival, wishedName?: string, typedName?: string): Promise<SignInResult> {
    const { network, key, rating } = arrival;
    const former = await this.database.use((sql) => formerAccountOf(sql, key));
    for (const username of former ? [former.username] : namesToTry(wishedName, typedName)) {
      try {
        if (!former) await this.authenticator.allowSignUp(network, username);
        const account = { ...former, username, password: null, recovery_code: null, rating };
        return await this.authenticator.create(network, account, async (sql, id) => {
          if (!(await addIdentity(sql, key, id))) throw nameTaken();
        });
      } catch (error) {
        if (!(error instanceof HttpError && error.code === "name-taken")) throw error;
        // The same player may have signed in twice at once.
        const known = await this.signInKnown(arrival);
        if (known) return known;
      }
    }
    throw nameTaken();
  }
}

/** The provider's name comes first, so that nobody can pick the name that another has there. */
function namesToTry(wishedName: string | undefined, typedName: string | undefined): string[] {
  if (wishedName !== undefined) return usernamesFor(wishedName);
  if (typedName !== undefined) return [checkUsername(typedName)];
  throw new HttpError(409, "username-needed", "This player is new here. Choose a username and sign in again.");
}
