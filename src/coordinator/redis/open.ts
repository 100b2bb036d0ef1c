import { invalidOption } from "../../base/errors.ts";
import type { MatchmakerBus } from "../matchmaking/contract.ts";
import type { MessageBus } from "../message-bus.ts";
import type { SharedRelayList } from "../relays/directory.ts";
import type { Store } from "../store.ts";
import { RedisMatchmakerBus } from "./matchmaker-bus.ts";
import { Membership, type RedisParts } from "./membership.ts";
import { RedisBus } from "./redis-bus.ts";
import { RedisStore } from "./redis-store.ts";

/** Joins the cluster at a Redis. Closing the store leaves it. */
export async function openRedis(
  parts: RedisParts,
): Promise<{ store: Store; bus: MessageBus; matchmakerBus: MatchmakerBus; sharedRelays: SharedRelayList }> {
  if (!URL.canParse(parts.url) || /%(?![0-9a-f]{2})/i.test(parts.url)) {
    const fix = "In a password, write characters such as / ? # and % as %2F %3F %23 and %25.";
    throw invalidOption(`The Redis URL is not a valid URL. ${fix}`);
  }
  const membership = new Membership(parts);
  const store = new RedisStore(membership, parts.now);
  const bus = new RedisBus(membership, parts.log);
  const matchmakerBus = new RedisMatchmakerBus(membership, parts.log);
  await membership.start();
  const sharedRelays: SharedRelayList = {
    post: async (id, text, ttlMs) => void (await membership.run("postRelay", id, text, Math.max(1, Math.ceil(ttlMs)))),
    read: () => membership.run("relays"),
  };
  return { store, bus, matchmakerBus, sharedRelays };
}
