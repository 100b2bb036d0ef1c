// The public types of accounts and friends.

import type { Credentials } from "../connect/account-requests.ts";
import type { AnyGame } from "../game/types.ts";
import type { GameEntry } from "./browse.ts";

export type { Credentials };

/** A friend, or a player with whom a request is open. */
export interface Friend {
  readonly username: string;
  /** "incoming" waits for this player's answer, and "outgoing" for the other's. */
  readonly status: "friend" | "incoming" | "outgoing";
  /** A friend on Steam, whom only Steam can remove. */
  readonly steam: boolean;
  /** The match that this friend is in, for `join`; `null` if there is none, or the friend or the host hides it. */
  readonly playing: (GameEntry & { readonly game: string }) | null;
  /** The friend is in a match whose host does not show it to friends. */
  readonly inPrivateMatch?: true;
}

/** One place where the account is signed in. Times are milliseconds since 1970. */
export interface AccountToken {
  readonly id: string;
  readonly createdAt: number;
  readonly usedAt: number;
  /** It is the one that asks. */
  readonly current: boolean;
}

/** A signed-in player. Give it to `host`, `join` and `browse` as `account`. */
export interface Account extends Credentials {
  /** What matches show as `player.id`. It never changes, and is no part of the account's JSON. */
  readonly id: string;
  /**
   * After `signUp`, and after signing in with a recovery code: the code that resets a forgotten password, once. Show it
   * to the player now, since nobody can tell it again. Otherwise `null`. It is no part of the account's JSON.
   */
  readonly recoveryCode: string | null;
  /** Friends and open requests. With the game, `playing.compatible` says whether its rules equal yours. */
  friends(game?: AnyGame): Promise<Friend[]>;
  /** Asks a player to be friends. If they have asked already, this accepts. */
  requestFriend(username: string): Promise<void>;
  /** Accepts a request from that player. */
  acceptFriend(username: string): Promise<void>;
  /** Ends a friendship, declines a request or withdraws one. */
  removeFriend(username: string): Promise<void>;
  /** Whether friends see what this player is playing. It is on at first. */
  presence(): Promise<boolean>;
  /** Shows or hides what this player is playing. */
  setPresence(shown: boolean): Promise<void>;
  /** Lists the places where this account is signed in. */
  tokens(): Promise<AccountToken[]>;
  /** Signs one of those places out. */
  revokeToken(id: string): Promise<void>;
  /** Revokes every other token and the recovery code. Resolves to the new code. */
  changePassword(password: string, newPassword: string): Promise<string>;
  /** Whether the account has a recovery code that has not been used. */
  hasRecoveryCode(): Promise<boolean>;
  /** Resolves to a code that replaces any earlier one. */
  newRecoveryCode(password: string): Promise<string>;
  /** Revokes this token. */
  signOut(): Promise<void>;
  /** Nobody else can take the username afterwards. An account made by `steamTicket` or `jwt` has no password to give. */
  delete(password?: string): Promise<void>;
}

/** A username has 1 to 32 characters, and a password 8 to 1,000. */
export interface SignUpOptions {
  /** The URL of the coordinator that keeps the account. */
  coordinator: string | URL;
  username: string;
  password: string;
}

/** A password, a token that was kept from an earlier `Account`, a recovery code, a token of your own login, or a ticket from Steam. */
export type SignInOptions =
  | SignUpOptions
  | { coordinator: string | URL; username: string; recoveryCode: string; newPassword: string }
  | { coordinator: string | URL; token: string; username?: string | undefined }
  | {
      coordinator: string | URL;
      /** An ID token, or another signed JWT, of the issuer that the coordinator trusts. */
      jwt: string;
      /** Needed the first time if the token holds no name, and otherwise ignored. */
      username?: string | undefined;
    }
  | {
      coordinator: string | URL;
      /** From Steam's `GetAuthTicketForWebApi("lockstride")`: its bytes, or those in hexadecimal. */
      steamTicket: Uint8Array | string;
      /** Needed the first time, and ignored afterwards. */
      username?: string | undefined;
    };
