// The HTTP API, as docs/reference/accounts.md gives it.

import { bytesToHex } from "@noble/hashes/utils.js";
import { MAX_NAMES_ASKED } from "../../wire/account-ids.ts";
import { ACTIVITY_PATH } from "../../wire/discord.ts";
import { joinKeyOf, verificationKeyOf } from "../../wire/verification.ts";
import type { Activities } from "../discord/activities.ts";
import { verifyingSecret } from "../discord/pass.ts";
import { type App, allow, createApp, json } from "../http.ts";
import { networkOf } from "../limits.ts";
import type { Attempts } from "./attempts.ts";
import type { Authenticator } from "./authenticator.ts";
import { Body } from "./body.ts";
import type { AccountsParts } from "./contract.ts";
import type { Database } from "./database.ts";
import type { Friends } from "./friends.ts";
import type { Provider } from "./provider.ts";
import type { ProviderSignIn } from "./provider-sign-in.ts";
import { notAllowed, signedOut } from "./refusals.ts";
import { accountsNamed } from "./rows.ts";
import { type Caller, revokeTokens, tokensOf } from "./tokens.ts";

const FINGERPRINT = /^[0-9a-f]{32}$/;

interface AccountServices {
  readonly parts: AccountsParts;
  readonly database: Database;
  readonly attempts: Attempts;
  readonly authenticator: Authenticator;
  readonly providerSignIn: ProviderSignIn;
  /** Those that are set up. */
  readonly providers: Record<"steam" | "discord" | "jwt", Provider | undefined>;
  readonly activities: Activities | undefined;
  readonly friends: Friends;
  callerOf(token: string): Promise<Caller | undefined>;
}

interface ApiRequest {
  readonly network: string;
  readonly body: Body;
  readonly token: string | undefined;
}

interface Route {
  readonly method: "GET" | "POST";
  /** Resolves to the answer, or to nothing for an empty one. */
  run(request: ApiRequest): Promise<unknown>;
}

export function createAccountsApi({
  parts,
  database,
  attempts,
  authenticator,
  providerSignIn,
  providers,
  activities,
  friends,
  callerOf,
}: AccountServices): App {
  const now = () => Math.floor(parts.now());
  const open = (run: Route["run"]): Route => ({ method: "POST", run });
  const through = (provider: Provider | undefined, what: string): Route =>
    open(async ({ network, body }) => {
      if (!provider) throw notAllowed(`This coordinator has no ${what}. Sign in another way.`);
      return providerSignIn.signIn(provider, network, body);
    });
  const signedIn = (
    method: Route["method"],
    run: (caller: Caller, request: ApiRequest) => Promise<unknown>,
  ): Route => ({
    method,
    async run(request) {
      const caller = request.token && (await callerOf(request.token));
      if (!caller) throw signedOut();
      return run(caller, request);
    },
  });
  /** For what writes to the database. Revoking is never limited, or a thief could keep the owner from it. */
  const limited = (run: (caller: Caller, request: ApiRequest) => Promise<void>): Route =>
    signedIn("POST", async (caller, request) => {
      await attempts.take(["changes", caller.id]);
      await run(caller, request);
    });

  async function listFriends({ id }: Caller): Promise<object> {
    const all = await friends.of(id);
    const seen = new Set(all.filter((it) => it.status === "friend" && it.showsPresence).map((it) => it.id));
    const games = seen.size > 0 ? await parts.gamesOf([...seen]) : undefined;
    return {
      friends: all.map(({ id, username, status, steam }) => {
        const game = (seen.has(id) && games?.get(id)) || null;
        return {
          username,
          status,
          steam,
          ...(game === "private" ? { playing: null, inPrivateMatch: true } : { playing: game }),
        };
      }),
    };
  }

  /** The key binds the account to one host and one identity, so it is of no use elsewhere. */
  async function makeJoinKey({ id, username, visit }: Caller, { body }: ApiRequest): Promise<object> {
    const server = body.matching("server", FINGERPRINT, "the fingerprint of the host's key");
    const identity = body.matching("identity", FINGERPRINT, "the fingerprint of the joiner's key");
    await visit?.confirm();
    const claim = { account: id, username: visit?.name ?? username, time: now() };
    const verificationKey = verificationKeyOf(verifyingSecret(parts.secret, visit?.activity), server);
    return { ...claim, key: bytesToHex(joinKeyOf(verificationKey, claim, identity)) };
  }

  /** An age needs no agreement between this clock and the asker's. */
  async function lookUpNames({ network, body }: ApiRequest): Promise<object> {
    const usernames = body.texts("usernames", MAX_NAMES_ASKED);
    await attempts.take(["lookUpsFromAddress", network]);
    const rows = await database.use((sql) => accountsNamed(sql, usernames));
    return { accounts: rows.map((row) => (row ? { id: row.id, ageMs: now() - Number(row.created_at) } : null)) };
  }

  const routes: Record<string, Route> = {
    "/v1/sign-up": open(({ network, body }) =>
      authenticator.signUp(network, body.text("username"), body.text("password")),
    ),
    "/v1/sign-in": open(({ network, body }) =>
      authenticator.signIn(network, body.text("username"), body.text("password")),
    ),
    "/v1/sign-in/steam": through(providers.steam, "Steam sign-in"),
    "/v1/sign-in/discord": through(providers.discord, "Discord sign-in"),
    [`/${ACTIVITY_PATH}`]: open(async ({ network, body }) => {
      if (!activities) throw notAllowed("This coordinator serves no Discord Activity. Give it a bot token.");
      return activities.enter(network, body);
    }),
    "/v1/sign-in/jwt": through(providers.jwt, "issuer whose tokens it trusts"),
    "/v1/sign-in/recovery": open(({ network, body }) =>
      authenticator.recover(network, body.text("username"), body.text("recoveryCode"), body.text("newPassword")),
    ),
    "/v1/sign-out": signedIn("POST", ({ id, tokenId }) => database.use((sql) => revokeTokens(sql, id, "=", tokenId))),
    "/v1/join-key": signedIn("POST", makeJoinKey),
    "/v1/names": open(lookUpNames),

    "/v1/account": signedIn("GET", async (it) => ({
      id: it.id,
      username: it.username,
      presence: it.shows_presence === 1,
      hasPassword: it.password !== null,
      hasRecoveryCode: it.recovery_code !== null,
    })),
    "/v1/account/presence": limited(async ({ id }, { body }) => {
      const change = { shows_presence: body.flag("shown") ? 1 : 0 } as const;
      await database.use((sql) => sql.updateTable("accounts").set(change).where("id", "=", id).execute());
    }),
    "/v1/account/password": signedIn("POST", async (caller, { network, body }) => ({
      recoveryCode: await authenticator.changePassword(
        network,
        caller,
        body.text("password"),
        body.text("newPassword"),
      ),
    })),
    "/v1/account/recovery-code": signedIn("POST", async (caller, { network, body }) => ({
      recoveryCode: await authenticator.replaceRecoveryCode(network, caller, body.text("password")),
    })),
    "/v1/account/delete": signedIn("POST", (caller, { network, body }) =>
      authenticator.delete(network, caller, body.optionalText("password")),
    ),
    "/v1/account/tokens": signedIn("GET", async (caller) => ({
      tokens: await database.use((sql) => tokensOf(sql, caller, now())),
    })),
    "/v1/account/tokens/revoke": signedIn("POST", ({ id }, { body }) => {
      const tokenId = body.matching("id", /^[0-9a-f-]{36}$/, "one from the list of tokens");
      return database.use((sql) => revokeTokens(sql, id, "=", tokenId));
    }),

    "/v1/friends": signedIn("GET", listFriends),
    "/v1/friends/request": signedIn("POST", async ({ id }, { body }) => {
      await attempts.take(["friendRequests", id]);
      await friends.request(id, body.text("username"));
    }),
    "/v1/friends/accept": limited(({ id }, { body }) => friends.accept(id, body.text("username"))),
    "/v1/friends/remove": limited(({ id }, { body }) => friends.remove(id, body.text("username"))),
  };

  const app = createApp();
  for (const [path, { method, run }] of Object.entries(routes)) {
    // A wildcard would not cover `authorization`.
    app.all(path, allow([method], "authorization, content-type"), async (context) => {
      const [, token] = /^Bearer +(\S+)$/i.exec(context.req.header("authorization") ?? "") ?? [];
      return json((await run({ network: networkOf(context.env.host), body: await Body.of(context), token })) ?? {});
    });
  }
  return app;
}
