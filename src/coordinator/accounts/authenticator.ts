import { createHmac } from "node:crypto";
import { nameKey } from "../../base/text.ts";
import type { Attempt, Attempts } from "./attempts.ts";
import type { AccountsParts } from "./contract.ts";
import type { Database } from "./database.ts";
import { HashQueue } from "./hash-queue.ts";
import { keepFormerIdentities } from "./identities.ts";
import { type Cost, checkNewPassword, hashPassword, isPassword } from "./passwords.ts";
import { isRecoveryCode, newRecoveryCode, resetPassword } from "./recovery-codes.ts";
import { nameTaken, notAllowed, signedOut, wrongPassword } from "./refusals.ts";
import { accountNamed, addAccount, isNameTaken, type NewAccount, updateAccount } from "./rows.ts";
import type { AccountRow, Sql } from "./schema.ts";
import { type Caller, hashOf, issueToken, revokeTokens } from "./tokens.ts";
import { checkUsername } from "./usernames.ts";

const WRONG_CODE = "The username or the recovery code is wrong. A code works only once.";
const NO_SIGN_UP = "This coordinator makes no accounts with a password. Sign in through the game's own login.";
const NO_PASSWORD = "This account signs in through another service, and has no password.";

export interface SignInResult {
  readonly id: string;
  readonly username: string;
  readonly token: string;
  /** A new one, which is never told again. */
  readonly recoveryCode?: string;
}

/** Makes accounts and tokens, and does all that takes a password or a recovery code. `network` is where the request came from. */
export class Authenticator {
  private readonly hashing = new HashQueue();

  constructor(
    private readonly parts: AccountsParts,
    private readonly database: Database,
    private readonly attempts: Attempts,
    private readonly cost: Cost,
  ) {}

  async signUp(network: string, typedName: string, password: string): Promise<SignInResult> {
    if (!this.parts.passwordSignUp) throw notAllowed(NO_SIGN_UP);
    const username = checkUsername(typedName);
    checkNewPassword(password);
    await this.allowSignUp(network, username);
    const hash = await this.hashing.run(network, () => hashPassword(password, this.cost));
    const recovery = newRecoveryCode();
    const account = { username, password: hash, recovery_code: recovery.hash, rating: null };
    return { ...(await this.create(network, account)), recoveryCode: recovery.code };
  }

  async signIn(network: string, username: string, password: string): Promise<SignInResult> {
    const account = await this.database.use((sql) => accountNamed(sql, username));
    if (!(await this.tryPassword(network, username, account, password))) throw wrongPassword();
    return this.database.change((sql) => this.issueSignIn(sql, network, account!));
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
    if (caller.password === null) throw notAllowed(NO_PASSWORD);
    await this.confirm(network, caller, password);
    const { code, hash } = newRecoveryCode();
    if (!(await this.database.use((sql) => updateAccount(sql, caller, { recovery_code: hash })))) throw signedOut();
    return code;
  }

  /** Resolves to a new recovery code, since whoever knew the old password may have made the present one. */
  async changePassword(network: string, caller: Caller, password: string, newPassword: string): Promise<string> {
    if (caller.password === null) throw notAllowed(NO_PASSWORD);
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
      await keepFormerIdentities(sql, caller);
      await sql.deleteFrom("accounts").where("id", "=", caller.id).execute();
    });
    this.parts.log("info", "An account was deleted.", { account: caller.id });
  }

  async allowSignUp(network: string, username: string): Promise<void> {
    if (await this.database.use((sql) => isNameTaken(sql, username))) throw nameTaken();
    await this.attempts.take(["signUpsFromAddress", network]);
  }

  /** `link` runs in the same transaction. */
  async create(
    network: string,
    account: Omit<NewAccount, "last_network">,
    link?: (sql: Sql, id: string) => Promise<void>,
  ): Promise<SignInResult> {
    const now = Math.floor(this.parts.now());
    const result = await this.database.change(async (sql) => {
      const { id, username } = await addAccount(sql, { ...account, last_network: this.markOf(network) }, now);
      await link?.(sql, id);
      return { id, username, token: await issueToken(sql, id, now) };
    });
    this.parts.log("info", "An account was made.", { account: result.id });
    return result;
  }

  /** In a transaction. */
  async issueSignIn(
    sql: Sql,
    network: string,
    account: AccountRow,
    changes: Partial<AccountRow> = {},
  ): Promise<SignInResult> {
    // The password may have been changed while the old one was being checked.
    if (!(await updateAccount(sql, account, { ...changes, last_network: this.markOf(network) }))) throw wrongPassword();
    const { id, username } = account;
    return { id, username, token: await issueToken(sql, id, Math.floor(this.parts.now())) };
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
