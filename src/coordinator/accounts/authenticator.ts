import { createHmac } from "node:crypto";
import { nameKey } from "../../base/text.ts";
import { HttpError } from "../http.ts";
import type { Attempt, Attempts } from "./attempts.ts";
import type { AccountsParts } from "./contract.ts";
import type { Database } from "./database.ts";
import { HashQueue } from "./hash-queue.ts";
import { type Cost, checkNewPassword, hashPassword, isPassword } from "./passwords.ts";
import { isRecoveryCode, newRecoveryCode, resetPassword } from "./recovery-codes.ts";
import { nameTaken, notAllowed, signedOut, wrongPassword } from "./refusals.ts";
import { accountNamed, accountOnSteam, addAccount, isNameTaken, type NewAccount, updateAccount } from "./rows.ts";
import type { AccountRow, Sql } from "./schema.ts";
import type { Steam } from "./steam.ts";
import { type Caller, hashOf, issueToken, revokeTokens } from "./tokens.ts";
import { checkUsername } from "./usernames.ts";

const WRONG_CODE = "The username or the recovery code is wrong. A code works only once.";
const STEAM_ONLY = "This account signs in through Steam, and has no password.";

export interface SignInResult {
  readonly username: string;
  readonly token: string;
  /** A new one, which is never told again. */
  readonly recoveryCode?: string;
}

/** Everything that takes a password, a recovery code or a Steam ticket. `network` is where the request came from. */
export class Authenticator {
  private readonly hashing = new HashQueue();

  constructor(
    private readonly parts: AccountsParts,
    private readonly database: Database,
    private readonly attempts: Attempts,
    private readonly steam: Steam | undefined,
    private readonly cost: Cost,
  ) {}

  async signUp(network: string, typedName: string, password: string): Promise<SignInResult> {
    const username = checkUsername(typedName);
    checkNewPassword(password);
    await this.allowSignUp(network, username);
    const hash = await this.hashing.run(network, () => hashPassword(password, this.cost));
    const recovery = newRecoveryCode();
    const account = { username, password: hash, recovery_code: recovery.hash, steam_id: null };
    return { ...(await this.create(network, account)), recoveryCode: recovery.code };
  }

  async signIn(network: string, username: string, password: string): Promise<SignInResult> {
    const account = await this.database.use((sql) => accountNamed(sql, username));
    if (!(await this.tryPassword(network, username, account, password))) throw wrongPassword();
    return this.database.change((sql) => this.issueSignIn(sql, network, account!));
  }

  async signInWithSteam(network: string, ticket: string, typedName: string | undefined): Promise<SignInResult> {
    if (!this.steam) throw notAllowed("This coordinator has no Steam sign-in. Use a username and a password.");
    await this.attempts.take(["steamTicketsFromAddress", network]);
    const steamId = await this.steam.ownerOf(ticket);
    const account = await this.database.use((sql) => accountOnSteam(sql, steamId));
    const admission = await (account
      ? this.database.change((sql) => this.issueSignIn(sql, network, account))
      : this.signUpWithSteam(network, steamId, typedName));
    this.steam.forget(ticket);
    return admission;
  }

  /** Sets a new password by the recovery code, which that uses up. Every earlier token is revoked. */
  async recover(network: string, username: string, code: string, newPassword: string): Promise<SignInResult> {
    checkNewPassword(newPassword);
    const guesses: Attempt[] = [
      ["wrongCodesForPair", `${hashOf(nameKey(username))} ${network}`],
      ["wrongFromAddress", network],
    ];
    const account = await this.database.use((sql) => accountNamed(sql, username));
    await this.attempts.take(...guesses, ["signInsFromAddress", network]);
    if (!isRecoveryCode(code, account)) throw wrongPassword(WRONG_CODE);
    await this.attempts.giveBack(...guesses);
    const password = await this.hashing.run(network, () => hashPassword(newPassword, this.cost));
    const admission = await this.database.change(async (sql) => {
      const recoveryCode = await resetPassword(sql, account, password);
      if (!recoveryCode) throw wrongPassword(WRONG_CODE);
      return { ...(await this.issueSignIn(sql, network, { ...account, password })), recoveryCode };
    });
    this.parts.log("info", "A password was reset with a recovery code.", { account: account.id });
    return admission;
  }

  /** It takes the password, or a stolen token would be enough to take the account. */
  async replaceRecoveryCode(network: string, caller: Caller, password: string): Promise<string> {
    if (caller.password === null) throw notAllowed(STEAM_ONLY);
    await this.confirm(network, caller, password);
    const { code, hash } = newRecoveryCode();
    if (!(await this.database.use((sql) => updateAccount(sql, caller, { recovery_code: hash })))) throw signedOut();
    return code;
  }

  /** Resolves to a new recovery code, since whoever knew the old password may have made the present one. */
  async changePassword(network: string, caller: Caller, password: string, newPassword: string): Promise<string> {
    if (caller.password === null) throw notAllowed(STEAM_ONLY);
    checkNewPassword(newPassword);
    await this.confirm(network, caller, password);
    const hash = await this.hashing.run(network, () => hashPassword(newPassword, this.cost));
    const recovery = newRecoveryCode();
    await this.database.change(async (sql) => {
      if (!(await updateAccount(sql, caller, { password: hash, recovery_code: recovery.hash }))) throw signedOut();
      await revokeTokens(sql, caller.id, "!=", caller.tokenId);
    });
    return recovery.code;
  }

  /** Its tokens and friendships go with it. Its name stays taken, so that nobody passes for its owner. */
  async delete(network: string, caller: Caller, password: string | undefined): Promise<void> {
    if (caller.password !== null) await this.confirm(network, caller, password ?? "");
    await this.database.change(async (sql) => {
      if (!(await updateAccount(sql, caller, { password: null }))) throw signedOut();
      await sql.deleteFrom("accounts").where("id", "=", caller.id).execute();
    });
    this.parts.log("info", "An account was deleted.", { account: caller.id });
  }

  private async signUpWithSteam(
    network: string,
    steamId: string,
    typedName: string | undefined,
  ): Promise<SignInResult> {
    if (typedName === undefined) {
      throw new HttpError(
        409,
        "username-needed",
        "This Steam player is new here. Choose a username and sign in again.",
      );
    }
    const username = checkUsername(typedName);
    await this.allowSignUp(network, username);
    return this.create(network, { username, password: null, recovery_code: null, steam_id: steamId });
  }

  private async allowSignUp(network: string, username: string): Promise<void> {
    if (await this.database.use((sql) => isNameTaken(sql, username))) throw nameTaken();
    await this.attempts.take(["signUpsFromAddress", network]);
  }

  private async create(network: string, account: Omit<NewAccount, "last_network">): Promise<SignInResult> {
    const now = Math.floor(this.parts.now());
    const { id, token } = await this.database.change(async (sql) => {
      const { id } = await addAccount(sql, { ...account, last_network: this.markOf(network) }, now);
      return { id, token: await issueToken(sql, id, now) };
    });
    this.parts.log("info", "An account was made.", { account: id });
    return { username: account.username, token };
  }

  /** In a transaction. */
  private async issueSignIn(sql: Sql, network: string, account: AccountRow): Promise<SignInResult> {
    // The password may have been changed while the old one was being checked.
    if (!(await updateAccount(sql, account, { last_network: this.markOf(network) }))) throw wrongPassword();
    return { username: account.username, token: await issueToken(sql, account.id, Math.floor(this.parts.now())) };
  }

  private async confirm(network: string, caller: Caller, password: string): Promise<void> {
    if (await this.tryPassword(network, caller.username, caller, password)) return;
    throw wrongPassword("That is not the account's present password.");
  }

  /**
   * A guess is counted before it is checked, so that many at once gain nothing. The network that last signed in is
   * spared the account's own limit, so that strangers elsewhere cannot lock the owner out.
   */
  private tryPassword(network: string, name: string, account: AccountRow | undefined, password: string) {
    const who = hashOf(nameKey(name));
    const guesses: Attempt[] = [
      ["wrongForPair", `${who} ${network}`],
      ["wrongFromAddress", network],
    ];
    if (account?.last_network !== this.markOf(network)) guesses.push(["wrongForAccount", who]);
    return this.hashing.run(network, async () => {
      await this.attempts.take(...guesses, ["signInsFromAddress", network]);
      const isRight = await isPassword(password, account?.password, this.cost);
      if (isRight) await this.attempts.giveBack(...guesses);
      return isRight;
    });
  }

  /** Recognises a network without keeping its address. */
  private markOf(network: string): string {
    return createHmac("sha256", this.parts.secret).update(`lockstride network 1:${network}`).digest("base64url");
  }
}
