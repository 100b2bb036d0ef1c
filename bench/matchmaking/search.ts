import { randomBytes } from "node:crypto";
import { LockstrideError } from "../../src/base/errors.ts";
import { SearchClient, type SearchWish } from "../../src/connect/search-client.ts";
import { rulebookOf } from "../../src/game/rulebook.ts";
import { KEY_BYTES, keysFromSecretKey } from "../../src/link/keys.ts";
import { RulesFingerprint } from "../../src/lockstep/shared/rules-fingerprint.ts";
import { checkQueue, DEFAULT_QUEUE } from "../../src/options/queues.ts";
import { nodePlatform } from "../../src/platform/node/platform.ts";
import type { SearchNews } from "../../src/wire/search-socket.ts";
import game from "../army/game.ts";
import { PLAYERS } from "../fleet/contract.ts";

const rules = rulebookOf(game);
export const GAME = { game: rules.name, version: rules.version, scenario: new RulesFingerprint(rules).rulesHash >>> 0 };
/** With the default of 10 a second, the few furthest ratings would wait minutes for each other. */
const settings = { players: PLAYERS, ratingWindowPerSecond: 200 };
export const QUEUE = { name: DEFAULT_QUEUE, rules: checkQueue(rules, DEFAULT_QUEUE, settings).rules };

/** The first half of `findMatch`: the library's own search, with a new key, until it is told where to go. */
export function search(coordinator: string, wish: Pick<SearchWish, "party" | "rating">, waiting = (): void => {}) {
  const keys = keysFromSecretKey(nodePlatform.randomBytes(KEY_BYTES));
  const whole = { ...GAME, ...wish, id: randomBytes(8).toString("hex"), queue: QUEUE.name, rules: QUEUE.rules };
  let client!: SearchClient;
  const found = new Promise<SearchNews<"join">>((resolve, reject) => {
    client = new SearchClient(nodePlatform, new URL(coordinator), keys, whole, {
      waiting: (news) => news && waiting(),
      ended: (outcome) =>
        outcome instanceof LockstrideError || outcome.kind !== "join" ? reject(outcome) : resolve(outcome),
    });
  });
  return { keys, found, cancel: () => client.close() };
}
