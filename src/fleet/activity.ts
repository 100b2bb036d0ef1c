// What differs for the match of a Discord Activity.

import type { Web } from "../base/web.ts";
import { webSocketUrl } from "../connect/coordinator-url.ts";
import { activityOf } from "../coordinator/discord/pass.ts";
import { isActivityKey } from "../wire/discord.ts";
import { RELAY_PATH } from "../wire/relay.ts";

/** Its players come through a relay, each with a join key that is good for this Activity alone. */
export function optionsForKey(key: string | undefined): { verifiedOnly?: true; relay?: "allow" } {
  return isActivityKey(key) ? { verifiedOnly: true, relay: "allow" } : {};
}

/**
 * Names the Activity to the coordinator, and so gets the means to check those keys. Relays too are reached through the
 * coordinator, since a connection for each player would soon be more than one address may have.
 */
export function webForKey(key: string | undefined, web: Web, coordinator: URL): Web {
  if (!isActivityKey(key)) return web;
  const urlFor = (url: string): string => (url.endsWith(RELAY_PATH) ? webSocketUrl(coordinator, RELAY_PATH) : url);
  return {
    ...web,
    openChannel: (url, events) => web.openChannel(`${urlFor(url)}?activity=${activityOf(key)}`, events),
  };
}
