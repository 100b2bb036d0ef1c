// The types and documentation of the functions that Node and browsers share.

import type { Account, SignInOptions, SignUpOptions } from "../accounts/account.ts";
import { type BrowseOptions, browseMatches, type GameEntry } from "../accounts/browse.ts";
import { signInWith, signUpWith } from "../accounts/sign-in.ts";
import type { Platform } from "../base/platform.ts";
import type { AnyGame } from "../game/types.ts";
import type { JoinTarget } from "../online/target.ts";
import type { HostOptions, JoinOptions } from "../options/options.ts";
import type { FindMatchOptions, JoinOrHostOptions } from "../options/queues.ts";
import type { Match } from "./match.ts";

export interface HostFunction {
  /**
   * Starts a match on this machine. Resolves once it is running, or in its lobby.
   *
   * @example
   * const match = await host(game, { name: "Ada" });
   * match.on("tick", () => draw(match.state));
   */
  // biome-ignore lint/style/useShorthandFunctionType: editors show a call signature's comment at each call
  <G extends AnyGame, View = unknown>(game: G, options?: HostOptions<NoInfer<G>>): Promise<Match<G, View>>;
}

export interface JoinFunction {
  /**
   * Joins a match by invite code, join link, `"host:port"` or an entry from `browse`. Resolves once the player is in
   * the lobby, or has caught up and is seated.
   *
   * @example
   * const match = await join(game, invite, { name: "Bo", coordinator });
   * match.send("move", { unit: 1, to: 80 });
   */
  // biome-ignore lint/style/useShorthandFunctionType: editors show a call signature's comment at each call
  <G extends AnyGame, View = unknown>(
    game: G,
    target: JoinTarget,
    options?: JoinOptions<NoInfer<G>>,
  ): Promise<Match<G, View>>;
}

export interface FindMatchFunction {
  /**
   * Waits in a queue, and resolves to a match that has started, whose seats are reserved for its players. It runs on a
   * fleet if the coordinator takes fleets, and else one of the players hosts.
   *
   * @example
   * const match = await findMatch(game, { coordinator, queue: "duel", name: "Ada" });
   */
  // biome-ignore lint/style/useShorthandFunctionType: editors show a call signature's comment at each call
  <G extends AnyGame, View = unknown>(game: G, options: FindMatchOptions<NoInfer<G>>): Promise<Match<G, View>>;
}

export interface JoinOrHostFunction {
  /**
   * Puts everyone who gives the same key into one match. The first starts it: on a fleet if the coordinator takes
   * fleets, and else on their own machine.
   *
   * @example
   * const match = await joinOrHost(game, { coordinator, key: "table-7", name: "Ada" });
   */
  // biome-ignore lint/style/useShorthandFunctionType: editors show a call signature's comment at each call
  <G extends AnyGame, View = unknown>(game: G, options: JoinOrHostOptions<NoInfer<G>>): Promise<Match<G, View>>;
}

export interface BrowseFunction {
  /**
   * Lists a game's matches on a coordinator, on the LAN, or on both. Compatible ones come first.
   *
   * @example
   * const [entry] = await browse(game, { lan: true });
   * if (entry) await join(game, entry, { name: "Bo" });
   */
  // biome-ignore lint/style/useShorthandFunctionType: editors show a call signature's comment at each call
  (game: AnyGame, options: BrowseOptions): Promise<GameEntry[]>;
}

export interface SignUpFunction {
  /**
   * Makes an account on a coordinator, and signs in. Rejects with "name-taken" if the username, or one that looks like
   * it, exists.
   *
   * @example
   * const account = await signUp({ coordinator, username: "Ada", password });
   * const match = await host(game, { account, coordinator, visibility: "public" });
   */
  // biome-ignore lint/style/useShorthandFunctionType: editors show a call signature's comment at each call
  (options: SignUpOptions): Promise<Account>;
}

export interface SignInFunction {
  /**
   * Signs in with a password, a kept token, a `jwt` of your own login, a Steam ticket, or a recovery code and a new
   * password. Rejects with "wrong-password", "signed-out" for a token that no longer counts, or "username-needed" for a
   * new player whose `jwt` or ticket brings no name.
   *
   * @example
   * const account = await signIn({ coordinator, username: "Ada", password });
   * localStorage.account = JSON.stringify(account);
   * const again = await signIn(JSON.parse(localStorage.account));
   */
  // biome-ignore lint/style/useShorthandFunctionType: editors show a call signature's comment at each call
  (options: SignInOptions): Promise<Account>;
}

export function signUpOn(platform: Platform): SignUpFunction {
  return (options) => signUpWith(options, platform);
}

export function signInOn(platform: Platform): SignInFunction {
  return (options) => signInWith(options, platform);
}

export function browseOn(platform: Platform): BrowseFunction {
  return (game, options = {}) => browseMatches(game, options, platform);
}
