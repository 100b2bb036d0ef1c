// Turns Discord's authorization into a pass from the coordinator.

import { LockstrideError } from "../base/errors.ts";
import { askCoordinator, type Credentials, isUsername, tokenOf } from "../connect/account-requests.ts";
import { notACoordinator } from "../connect/coordinator-url.ts";
import { lightPlatform } from "../platform/browser/light-platform.ts";
import { ACTIVITY_PATH } from "../wire/discord.ts";
import { type ActivitySdk, refusedBy } from "./sdk.ts";

/** Before each try, while Discord's rate limit is reached. */
const WAITS_MS = [2000, 4000, 8000, 16_000];

export interface Visitor {
  /** Its token is the pass. */
  readonly account: Credentials;
  readonly identity: string;
}

interface Wish {
  readonly coordinator: URL;
  readonly scopes: readonly string[];
  readonly signal: AbortSignal | undefined;
}

/** A frame signs in once, however many matches it plays. */
const visitors = new WeakMap<ActivitySdk, Promise<Visitor>>();

export function visitorOf(sdk: ActivitySdk, wish: Wish): Promise<Visitor> {
  const visitor = visitors.get(sdk) ?? signInPatiently(sdk, wish);
  visitors.set(sdk, visitor);
  visitor.catch(() => visitors.get(sdk) === visitor && visitors.delete(sdk));
  return visitor;
}

export function forgetVisitor(sdk: ActivitySdk): void {
  visitors.delete(sdk);
}

async function signInPatiently(sdk: ActivitySdk, wish: Wish): Promise<Visitor> {
  await sdk.ready();
  for (const waitMs of WAITS_MS) {
    try {
      return await signIn(sdk, wish);
    } catch (error) {
      if (!(error instanceof LockstrideError && error.code === "rate-limited")) throw error;
      // Spread, so that a crowd does not come back at one instant.
      await new Promise((resolve) => setTimeout(resolve, waitMs * (0.5 + Math.random())));
      if (wish.signal?.aborted) throw error;
    }
  }
  return signIn(sdk, wish);
}

async function signIn(
  { clientId, commands, instanceId }: ActivitySdk,
  { coordinator, scopes }: Wish,
): Promise<Visitor> {
  // The SDK's own list of scopes is not imported, so that the game alone picks the SDK's version.
  const scope = [...new Set(["identify", ...scopes])] as "identify"[];
  const { code } = await commands
    .authorize({ client_id: clientId, response_type: "code", state: "", prompt: "none", scope })
    .catch(refusedBy("to say who is playing"));
  const body = { code, instance: instanceId };
  const answer = await askCoordinator(lightPlatform, coordinator, ACTIVITY_PATH, undefined, body).catch(explained);
  const { username, identity, accessToken } = answer;
  if (!isUsername(username) || typeof identity !== "string" || typeof accessToken !== "string") {
    throw notACoordinator(coordinator, "something other than a pass");
  }
  await commands.authenticate({ access_token: accessToken }).catch(refusedBy("the access token"));
  return { account: { coordinator: coordinator.href, username, token: tokenOf(answer) }, identity };

  function explained(cause: LockstrideError): never {
    if (cause.code === "not-allowed") throw cause.with({ case: "not-admitted" });
    if (cause.code !== "unreachable") throw cause;
    const fix = `In Discord's portal, a URL mapping must lead from ${coordinator.pathname} to the coordinator.`;
    throw new LockstrideError(cause.code, `${cause.message} ${fix}`, { cause }).with(cause.detail);
  }
}
