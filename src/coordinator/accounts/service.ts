import { Activities } from "../discord/activities.ts";
import { Instances } from "../discord/instances.ts";
import { readPass } from "../discord/pass.ts";
import { Rest } from "../discord/rest.ts";
import { DiscordUsers } from "../discord/users.ts";
import type { App } from "../http.ts";
import { Attempts } from "./attempts.ts";
import { Authenticator } from "./authenticator.ts";
import type { AccountInfo, Accounts, AccountsParts } from "./contract.ts";
import { Database } from "./database.ts";
import { Friends } from "./friends.ts";
import { OpenId } from "./openid.ts";
import { type Cost, SCRYPT_COST } from "./passwords.ts";
import { ProviderSignIn } from "./provider-sign-in.ts";
import { createAccountsApi } from "./routes.ts";
import { accountInfoFrom } from "./rows.ts";
import { Steam } from "./steam.ts";
import { SteamApi } from "./steam-api.ts";
import { type Caller, callerOf } from "./tokens.ts";

export class AccountsService implements Accounts {
  readonly api: App;
  private readonly friends: Friends;
  private readonly activities: Activities | undefined;

  private constructor(
    private readonly parts: AccountsParts,
    private readonly database: Database,
    cost: Cost,
  ) {
    const attempts = new Attempts(parts);
    const steam = parts.steam && new Steam(new SteamApi(parts.steam, parts), () => parts.now());
    const authenticator = new Authenticator(parts, database, attempts, cost);
    const providerSignIn = new ProviderSignIn(database, attempts, authenticator);
    let discord: DiscordUsers | undefined;
    if (parts.discord) {
      const rest = new Rest(parts.discord.origin, parts);
      const instances = new Instances(parts.discord, rest, () => parts.now());
      discord = new DiscordUsers(parts.discord, rest);
      const deps = { parts, attempts, database, instances, providerSignIn, users: discord };
      this.activities = parts.discord.botToken === undefined ? undefined : new Activities(deps);
    }
    const providers = { steam, discord, jwt: parts.openId && new OpenId(parts.openId, parts) };
    this.friends = new Friends(database, steam);
    const callerOf = (token: string): Promise<Caller | undefined> => this.callerOf(token);
    this.api = createAccountsApi({
      parts,
      database,
      attempts,
      authenticator,
      providerSignIn,
      providers,
      activities: this.activities,
      friends: this.friends,
      callerOf,
    });
  }

  static async open(parts: AccountsParts, cost = SCRYPT_COST): Promise<Accounts> {
    return new AccountsService(parts, await Database.open(parts), cost);
  }

  async accountOfToken(token: string): Promise<AccountInfo | undefined> {
    const caller = await this.callerOf(token);
    const visit = caller?.visit;
    return caller && { ...accountInfoFrom(caller), ...(visit && { visit, username: visit.name }) };
  }

  async friendsOf(accountId: string): Promise<AccountInfo[]> {
    const friends = (await this.friends.of(accountId)).filter(({ status }) => status === "friend");
    return friends.map(({ id, username, showsPresence, rating }) => ({ id, username, showsPresence, rating }));
  }

  isReady(): Promise<boolean> {
    const probe = this.database.use((sql) => sql.selectFrom("accounts").select("id").limit(1).execute());
    return probe.then(
      () => true,
      () => false,
    );
  }

  close(): Promise<void> {
    return this.database.close();
  }

  private async callerOf(token: string): Promise<Caller | undefined> {
    const now = Math.floor(this.parts.now());
    const pass = readPass(this.parts.secret, token, now);
    const caller = await this.database.use((sql) => callerOf(sql, pass?.token ?? token, now));
    if (!caller || !pass) return caller;
    const visit = await this.activities?.visitOf(pass);
    return visit && { ...caller, visit };
  }
}
