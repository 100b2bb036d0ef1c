import {
  type BrowseFunction,
  browseOn,
  type FindMatchFunction,
  type HostFunction,
  type JoinFunction,
  type JoinOrHostFunction,
  type SignInFunction,
  type SignUpFunction,
  signInOn,
  signUpOn,
} from "./match/entry.ts";
import { searchAndPlay } from "./match/matchmaking.ts";
import { hostMatch, joinMatch } from "./match/playing.ts";
import { nodePlatform } from "./platform/node/platform.ts";

export * from "./common.ts";
export { openReplay } from "./platform/node/replays.ts";

/**
 * Starts a match on this machine.
 *
 * @function
 */
export const host: HostFunction = (game, options = {}) => hostMatch(game, options, nodePlatform);

/**
 * Joins a match that another machine hosts.
 *
 * @function
 */
export const join: JoinFunction = (game, target, options = {}) => joinMatch(game, target, options, nodePlatform);

/**
 * Waits in a queue for a match.
 *
 * @function
 */
export const findMatch: FindMatchFunction = (game, options) => searchAndPlay("findMatch", game, options, nodePlatform);

/**
 * Joins the match of a key, or starts it.
 *
 * @function
 */
export const joinOrHost: JoinOrHostFunction = (game, options) =>
  searchAndPlay("joinOrHost", game, options, nodePlatform);

/**
 * Lists the matches that can be joined.
 *
 * @function
 */
export const browse: BrowseFunction = /* @__PURE__ */ browseOn(nodePlatform);

/**
 * Makes an account on a coordinator.
 *
 * @function
 */
export const signUp: SignUpFunction = /* @__PURE__ */ signUpOn(nodePlatform);

/**
 * Signs in to an account on a coordinator.
 *
 * @function
 */
export const signIn: SignInFunction = /* @__PURE__ */ signInOn(nodePlatform);
