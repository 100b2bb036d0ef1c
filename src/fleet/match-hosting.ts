// The options and the platform with which a fleet hosts one match.

import type { Platform } from "../base/platform.ts";
import { TokenBucket } from "../base/token-bucket.ts";
import type { Web } from "../base/web.ts";
import type { AnyGame } from "../game/types.ts";
import { LocalReplica } from "../lockstep/replica/local-replica.ts";
import type { WorkerExtras } from "../match/parts.ts";
import type { HostOptions } from "../options/options.ts";
import type { Log } from "../platform/node/log.ts";
import { nodePlatform } from "../platform/node/platform.ts";
import { optionsForKey } from "./activity.ts";
import type { MatchRecord } from "./match-folder.ts";
import type { MatchMeter } from "./match-meter.ts";
import type { FleetSettings } from "./options.ts";
import { Scheduler } from "./scheduler.ts";
import type { MatchSocket } from "./shared-port.ts";

const WARNINGS = { perSecond: 0.2, burst: 10 };
/** One for the process, since its fleets share one loop. */
const scheduler = new Scheduler();

export function hostOptionsOf(
  { coordinator, ofMatches, queues }: FleetSettings,
  { identity, key, seats }: MatchRecord,
  dataDir: string | undefined,
): HostOptions<AnyGame> {
  const { content, ...common } = ofMatches;
  const queue = seats && queues.get(seats.queue);
  const ofQueue = seats && {
    lobby: true,
    maxPlayers: Math.max(seats.players.length, seats.terms.fillTo),
    verifiedOnly: queue?.rules.verifiedOnly,
    options: queue?.options,
  };
  return { ...common, ...ofQueue, ...optionsForKey(key), dedicated: true, coordinator, identity, dataDir };
}

export function platformOf(socket: MatchSocket, web: Web, meter: MatchMeter, log: Log): Platform {
  const { lan, rtc, ...platform } = nodePlatform;
  const warnings = new TokenBucket(WARNINGS.perSecond, WARNINGS.burst);
  // Nothing draws from a fleet's state, so a second checksum each tick, to catch code that changes it, is not worth its cost.
  const makeReplica: WorkerExtras["makeReplica"] = (context) => new LocalReplica(own, context, 0);
  const own: Platform = {
    ...platform,
    web,
    setTimer: meter.timersOf(scheduler),
    openSocket: async () => socket,
    warn: (message, cause) => void (warnings.take(performance.now()) && log.warn(message, { cause })),
    extras: { ...platform.extras, linkIds: socket, maxReplayBytes: 0, makeReplica },
  };
  return own;
}
