import type { LockstrideError } from "../base/errors.ts";
import { invalidOption } from "../base/errors.ts";
import type { Platform } from "../base/platform.ts";
import { askCoordinator, type Credentials, isUsername, tokenOf } from "../connect/account-requests.ts";
import { notACoordinator } from "../connect/coordinator-url.ts";
import { readEntry } from "../connect/listings.ts";
import { isRecord } from "../game/field-spec.ts";
import { rulebookOf } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import { RulesFingerprint } from "../lockstep/shared/rules-fingerprint.ts";
import type { Account, AccountToken, Friend } from "./account.ts";
import { listedEntryOf } from "./browse.ts";

type Fields = Record<string, unknown>;

/** Its own properties are the credentials and nothing else, so that it can be stored as JSON. */
export class SignedIn implements Account {
  readonly coordinator: string;
  readonly username: string;
  readonly token: string;
  readonly #id: string;
  readonly #platform: Platform;
  readonly #recoveryCode: string | null;

  /** The command line knows no `id` for a token that it has kept. */
  constructor(
    platform: Platform,
    { coordinator, username, token }: Credentials,
    id = "",
    recoveryCode: string | null = null,
  ) {
    this.coordinator = coordinator;
    this.username = username;
    this.token = token;
    this.#id = id;
    this.#platform = platform;
    this.#recoveryCode = recoveryCode;
    // So that logging an account in Node does not log its token. As a method, it would keep the class in every bundle.
    Object.defineProperty(this, Symbol.for("nodejs.util.inspect.custom"), { value: () => ({ coordinator, username }) });
    // Vue wraps no frozen object in a proxy, through which `#platform` could not be read.
    Object.freeze(this);
  }

  get id(): string {
    return this.#id;
  }

  get recoveryCode(): string | null {
    return this.#recoveryCode;
  }

  async friends(game?: AnyGame): Promise<Friend[]> {
    const rules = game && rulebookOf(game);
    const scenario = rules && new RulesFingerprint(rules).rulesHash >>> 0;
    const isCompatible = (found: Fields): boolean =>
      !rules || (found.game === rules.name && found.version === rules.version && found.scenario === scenario);
    const rows = await this.#list("v1/friends", "friends");
    const gameOf = ({ playing }: Fields): Fields | undefined => (isRecord(playing) ? playing : undefined);

    return rows.map((row) => {
      const { username, status } = row;
      if (!isUsername(username) || (status !== "friend" && status !== "incoming" && status !== "outgoing")) {
        throw this.#unexpected("friends");
      }
      const found = gameOf(row);
      const friends = found && rows.filter((other) => gameOf(other)?.invite === found.invite).map((it) => it.username);
      const listed = found && readEntry({ ...found, friends, compatible: isCompatible(found) });
      const playing = listed ? { ...listedEntryOf(listed, new URL(this.coordinator)), game: listed.game } : null;
      return {
        username,
        status,
        steam: row.steam === true,
        playing,
        ...(row.inPrivateMatch === true && { inPrivateMatch: true }),
      };
    });
  }

  async requestFriend(username: string): Promise<void> {
    await this.#ask("v1/friends/request", { username: checkText("username", username) });
  }

  async acceptFriend(username: string): Promise<void> {
    await this.#ask("v1/friends/accept", { username: checkText("username", username) });
  }

  async removeFriend(username: string): Promise<void> {
    await this.#ask("v1/friends/remove", { username: checkText("username", username) });
  }

  async presence(): Promise<boolean> {
    return (await this.#ask("v1/account")).presence === true;
  }

  async setPresence(shown: boolean): Promise<void> {
    if (typeof shown !== "boolean") throw invalidOption("setPresence takes true or false.");
    await this.#ask("v1/account/presence", { shown });
  }

  async tokens(): Promise<AccountToken[]> {
    return (await this.#list("v1/account/tokens", "tokens")).map(({ id, createdAt, usedAt, current }) => {
      if (typeof id !== "string" || typeof createdAt !== "number" || typeof usedAt !== "number") {
        throw this.#unexpected("tokens");
      }
      return { id, createdAt, usedAt, current: current === true };
    });
  }

  async revokeToken(id: string): Promise<void> {
    await this.#ask("v1/account/tokens/revoke", { id: checkText("id", id) });
  }

  async changePassword(password: string, newPassword: string): Promise<string> {
    const body = { password: checkText("password", password), newPassword: checkText("newPassword", newPassword) };
    // A coordinator from before recovery codes has changed the password all the same.
    return recoveryCodeIn(await this.#ask("v1/account/password", body)) ?? "";
  }

  async hasRecoveryCode(): Promise<boolean> {
    return (await this.#ask("v1/account")).hasRecoveryCode === true;
  }

  async newRecoveryCode(password: string): Promise<string> {
    const answer = await this.#ask("v1/account/recovery-code", { password: checkText("password", password) });
    const code = recoveryCodeIn(answer);
    if (code) return code;
    throw notACoordinator(new URL(this.coordinator), "something other than a recovery code");
  }

  async signOut(): Promise<void> {
    await this.#ask("v1/sign-out", {}).catch((error: LockstrideError) => {
      if (error.code !== "signed-out") throw error;
    });
  }

  async delete(password?: string): Promise<void> {
    await this.#ask("v1/account/delete", password === undefined ? {} : { password: checkText("password", password) });
  }

  #ask(path: string, body?: object): Promise<Fields> {
    return askCoordinator(this.#platform, new URL(this.coordinator), path, tokenOf(this), body);
  }

  async #list(path: string, name: string): Promise<Fields[]> {
    const rows = (await this.#ask(path))[name];
    if (Array.isArray(rows) && rows.every(isRecord)) return rows;
    throw this.#unexpected(name);
  }

  #unexpected(name: string): LockstrideError {
    return notACoordinator(new URL(this.coordinator), `something other than a list of ${name}`);
  }
}

export function recoveryCodeIn({ recoveryCode }: Fields): string | null {
  return typeof recoveryCode === "string" && /^[0-9A-Z-]{1,64}$/.test(recoveryCode) ? recoveryCode : null;
}

/** What else the text must be is the coordinator's to say. */
export function checkText(name: string, value: unknown): string {
  if (typeof value === "string" && value.length <= 8192) return value;
  throw invalidOption(`${name} must be a string${typeof value === "string" ? " that is far shorter" : ""}.`);
}
