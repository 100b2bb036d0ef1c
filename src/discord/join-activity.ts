import { invalidOption, LockstrideError } from "../base/errors.ts";
import { parseCoordinatorUrl } from "../connect/coordinator-url.ts";
import { isRecord } from "../game/field-spec.ts";
import type { AnyGame } from "../game/types.ts";
import type { Match } from "../match/match.ts";
import type { JoinOrHostOptions } from "../options/queues.ts";
import { unloadable } from "../platform/browser/fetching.ts";
import { inviteDialogs } from "../platform/browser/invite-dialogs.ts";
import { platformToPlay } from "../platform/browser/library.ts";
import { activityKeyOf } from "../wire/discord.ts";
import { inFrame } from "./frame.ts";
import { inviteToActivity } from "./invite.ts";
import type { ActivitySdk } from "./sdk.ts";
import { forgetVisitor, visitorOf } from "./sign-in.ts";

const DEFAULT_MAPPING = "/lockstride";
/** The options of `joinOrHost` that an Activity settles. */
const SETTLED = ["key", "account", "name", "identity", "relay", "verifiedOnly", "showToFriends", "platform"] as const;

/** What `joinActivity` takes: the options of `joinOrHost`, but for those that say who plays and how they connect. */
export interface ActivityOptions<G extends AnyGame>
  extends Omit<JoinOrHostOptions<G>, (typeof SETTLED)[number] | "coordinator"> {
  /** The prefix of the URL mapping that leads to the coordinator. Default "/lockstride". */
  coordinator?: string | URL | undefined;
  /** OAuth2 scopes to ask for besides "identify", for the game's own calls to the SDK. */
  scopes?: readonly string[] | undefined;
}

/**
 * Signs in through Discord, and joins the match of this Activity's instance, or starts it. Rejects with "not-allowed" if
 * the player declines, or Discord does not have them in the instance.
 *
 * @example
 * const match = await joinActivity(game, new DiscordSDK(clientId));
 */
export async function joinActivity<G extends AnyGame, View = unknown>(
  game: G,
  sdk: ActivitySdk,
  options: ActivityOptions<NoInfer<G>> = {},
): Promise<Match<G, View>> {
  check(sdk, options);
  const { coordinator: mapping = DEFAULT_MAPPING, scopes = [], ...rest } = options;
  const coordinator = parseCoordinatorUrl(mapping, document.baseURI);
  const [{ account, identity }, { searchAndPlay }, platform] = await unlessAborted(options.signal, () =>
    Promise.all([
      visitorOf(sdk, { coordinator, scopes, signal: options.signal }),
      import("../match/matchmaking.ts").catch(unloadable),
      platformToPlay(game, options),
    ]),
  );
  const search = { ...rest, key: activityKeyOf(sdk.instanceId), coordinator, account, identity, verifiedOnly: true };
  try {
    const match = await searchAndPlay<G, View>("joinOrHost", game, search, inFrame(platform, account.token));
    inviteDialogs.set(match, () => inviteToActivity(sdk));
    return match;
  } catch (error) {
    if (error instanceof LockstrideError && error.code === "signed-out") forgetVisitor(sdk);
    throw error;
  }
}

function check(sdk: unknown, options: unknown): void {
  if (typeof Object(sdk).instanceId !== "string" || typeof Object(sdk).ready !== "function") {
    throw invalidOption("joinActivity takes the game, and then a DiscordSDK from @discord/embedded-app-sdk.");
  }
  if (!isRecord(options)) throw invalidOption("The options of joinActivity must be an object.");
  const settled = SETTLED.find((name) => options[name] !== undefined);
  if (settled) throw invalidOption(`joinActivity has no option "${settled}": the Activity settles that. Leave it out.`);
  const { scopes = [] } = options;
  if (!Array.isArray(scopes) || scopes.some((scope) => typeof scope !== "string")) {
    throw invalidOption("The option scopes of joinActivity must be a list of strings.");
  }
}

/** A player can leave Discord's question unanswered for as long as they like. */
function unlessAborted<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const cancel = (): void =>
      reject(new LockstrideError("aborted", "Joining was cancelled.", { cause: signal?.reason }));
    if (signal?.aborted) return cancel();
    signal?.addEventListener("abort", cancel);
    work()
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener("abort", cancel));
  });
}
