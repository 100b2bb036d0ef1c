// The library's functions, bound to the browser.

import { messageOf } from "../../base/errors.ts";
import type { Platform } from "../../base/platform.ts";
import type { AnyGame } from "../../game/types.ts";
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
} from "../../match/entry.ts";
import type { MachineOptions } from "../../options/options.ts";
import { fetchGlobals, unloadable } from "./fetching.ts";
import { lightPlatform } from "./light-platform.ts";

type Playing = typeof import("../../match/playing.ts");

const RETRY_MS = 5000;

/** Virtual time does not wait for a download, so a simulated machine brings the code along. */
function broughtBy(options?: { platform?: unknown }): Playing | undefined {
  return Object(options?.platform).playing;
}

/** Fetches the code for joining a match. */
export const fetchJoining = () => import("./joining.ts").catch(unloadable);

/** Fetches all the code that runs a match, which a joiner can do without until it plays. */
export async function fetchPlaying(options?: { platform?: unknown }): Promise<Playing> {
  return broughtBy(options) ?? import("../../match/playing.ts").catch(unloadable);
}

const openContentCache = (platform: Platform) =>
  import("./cache.ts").then(
    ({ openBrowserCache }) => openBrowserCache(platform),
    (error) => platform.warn("The content cache could not be loaded, so content is downloaded and not kept.", error),
  );

/** With the code that is fetched only if this game or this player uses it. */
export async function platformToPlay(
  game: AnyGame,
  options?: Pick<MachineOptions<AnyGame>, "admit" | "platform" | "predict" | "worker">,
): Promise<Platform> {
  if (broughtBy(options)) return lightPlatform;
  const workerErrors: unknown[] = [];
  (options?.worker as Partial<Worker> | undefined)?.addEventListener?.("error", (error) => workerErrors.push(error), {
    once: true,
  });
  const [{ browserPlatform }, predicting, connecting, admitting] = await Promise.all([
    fetchJoining(),
    (options?.predict || Object(game).input) && import("../../match/predicting.ts").catch(unloadable),
    options?.worker && import("../worker-connection.ts").catch(unloadable),
    options?.admit && import("../../lockstep/master/door.ts").catch(unloadable),
    fetchGlobals(game),
  ]);
  const fetchUploads = () => import("../../match/content-uploads.ts").catch(unloadable);
  return {
    ...browserPlatform,
    extras: { ...predicting, ...connecting, ...admitting, fetchUploads, openContentCache, workerErrors },
  };
}

/** Tries for as long as the match is open, and calls `use` only then. */
export function whenPlayingIsFetched(
  match: { readonly status: string },
  use: (playing: Playing) => void,
  failed?: (error: unknown) => void,
): void {
  fetchPlaying().then(
    (playing) => match.status === "closed" || use(playing),
    (error) => {
      if (match.status === "closed") return;
      failed?.(error);
      lightPlatform.setTimer(RETRY_MS, () => whenPlayingIsFetched(match, use));
    },
  );
}

/** Starts a match on this machine. */
export const host: HostFunction = async (game, options = {}) => {
  const [{ hostMatch }, platform] = await Promise.all([fetchPlaying(options), platformToPlay(game, options)]);
  return hostMatch(game, options, platform);
};

/** Joins a match that another machine hosts. */
export const join: JoinFunction = async (game, target, options = {}) => {
  const brought = broughtBy(options);
  if (brought) return brought.joinMatch(game, target, options, lightPlatform);
  const [{ followMatch }, platform] = await Promise.all([fetchJoining(), platformToPlay(game, options)]);
  const match = await followMatch(game, target, options, platform);
  // Not at the takeover, since the page's server may have gone with the host.
  whenPlayingIsFetched(
    match,
    ({ equipToLead }) => equipToLead(match),
    (error) => platform.warn(`This page cannot take over from the host yet, and keeps trying. ${messageOf(error)}`),
  );
  return match as never;
};

const search: (caller: "findMatch" | "joinOrHost") => FindMatchFunction & JoinOrHostFunction =
  (caller) => async (game, options) => {
    const [{ searchAndPlay }, platform] = await Promise.all([
      import("../../match/matchmaking.ts").catch(unloadable),
      platformToPlay(game, options),
    ]);
    return searchAndPlay(caller, game, options, platform);
  };

/** Waits in a queue for a match. */
export const findMatch: FindMatchFunction = /* @__PURE__ */ search("findMatch");

/** Joins the match of a key, or starts it. */
export const joinOrHost: JoinOrHostFunction = /* @__PURE__ */ search("joinOrHost");

/** Lists the matches that can be joined. */
export const browse: BrowseFunction = /* @__PURE__ */ browseOn(lightPlatform);

/** Makes an account on a coordinator. */
export const signUp: SignUpFunction = /* @__PURE__ */ signUpOn(lightPlatform);

/** Signs in to an account on a coordinator. */
export const signIn: SignInFunction = /* @__PURE__ */ signInOn(lightPlatform);
