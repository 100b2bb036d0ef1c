import type { Log } from "../platform/node/log.ts";
import type { Accounts, SharedLimit } from "./accounts/contract.ts";
import { gamesOf } from "./game-list.ts";
import { networkOf, PER_ADDRESS, scaled } from "./limits.ts";
import { LocalMatchmakerBus, type MatchmakerBus } from "./matchmaking/contract.ts";
import { MemoryStore } from "./memory-store.ts";
import { type MessageBus, NO_BUS } from "./message-bus.ts";
import type { CoordinatorSettings } from "./options.ts";
import type { SharedRelayList } from "./relays/directory.ts";
import { loadSecret } from "./secret.ts";
import type { Store } from "./store.ts";

/** All that a coordinator keeps, by itself or with the rest of its cluster. */
export interface Backends {
  readonly secret: Uint8Array;
  readonly store: Store;
  readonly bus: MessageBus;
  readonly matchmakerBus: MatchmakerBus;
  readonly sharedRelays: SharedRelayList | undefined;
  readonly accounts: Accounts;
  /** Its keys are IP addresses. */
  addressLimit(name: keyof typeof PER_ADDRESS): SharedLimit;
  close(): Promise<void>;
}

export async function openBackends(settings: CoordinatorSettings, now: () => number, log: Log): Promise<Backends> {
  const { redis, database, dataDir, steam, discord, openId, passwordSignUp, limitScale } = settings;
  // Only now, so that commands which need no database start quickly.
  const { AccountsService } = await import("./accounts/service.ts");
  const secret = await loadSecret(settings.secret, dataDir);
  const { store, bus, matchmakerBus, sharedRelays } =
    redis === undefined
      ? { store: new MemoryStore(now), bus: NO_BUS, matchmakerBus: new LocalMatchmakerBus(), sharedRelays: undefined }
      : await (await import("./redis/open.ts")).openRedis({ url: redis, secret, now, log });
  const accounts = await AccountsService.open({
    database,
    dataDir,
    steam,
    discord,
    openId,
    passwordSignUp,
    secret,
    now,
    limit: (name, rate) => store.limit(`accounts ${name}`, /address/i.test(name) ? scaled(rate, limitScale) : rate),
    gamesOf: (accountIds) => gamesOf(store, accountIds, now()),
    log: (level, message, fields) => log[level](message, fields),
  }).catch(async (error) => {
    await store.close();
    throw error;
  });
  return {
    secret,
    store,
    bus,
    matchmakerBus,
    sharedRelays,
    accounts,
    addressLimit(name) {
      const limit = store.limit(name, scaled(PER_ADDRESS[name], limitScale));
      return { take: (host) => limit.take(networkOf(host)), giveBack: (host) => limit.giveBack(networkOf(host)) };
    },
    close: async () => void (await Promise.all([store.close(), accounts.close()])),
  };
}
