import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { openRedis } from "../../src/coordinator/redis/open.ts";
import { PREFIX } from "../../src/coordinator/redis/scripts.ts";
import { MAX_STORED_BYTES, StoreUnavailableError } from "../../src/coordinator/store.ts";
import { until } from "../coordinator/rig.ts";
import { codesIn, held, put, storeContract, vacant } from "../coordinator/store-contract.ts";
import { silentLog } from "../support/log.ts";
import { type RedisServer, startRedis } from "../support/redis.ts";

let redis: RedisServer;
beforeAll(async () => {
  redis = await startRedis();
});
afterAll(() => redis.close());
beforeEach(async () => void (await redis.call("flushall")));

async function member(now = () => 0) {
  const opened = await openRedis({ url: redis.url, secret: Buffer.from("the same"), now, log: silentLog });
  onTestFinished(() => opened.store.close());
  return opened;
}

describe("the store in Redis", () => {
  storeContract(async (now) => [(await member(now)).store, (await member(now)).store]);

  test("clears up after a member that has gone, and leaves what another took over", async () => {
    const [{ store: gone }, { store }] = [await member(), await member()];
    await Promise.all(Array.from({ length: 500 }, (_, code) => gone.replace(undefined, held(`${code}`))));
    await gone.addPresence("1", { accountId: "ada", fingerprint: "f", code: "1" });
    await put(store, held("7"));
    await gone.close();
    await until(async () => (await codesIn(store)) === "7");
    expect(await store.read("1")).toEqual({ ...held("1"), tenure: { state: "orphaned", since: 0 } });
    expect(await store.presenceOf(["ada"])).toEqual([]);
    expect(await redis.call("zcard", `${PREFIX}members`)).toBe(1);
  });

  test("notices that Redis was emptied, and asks to be filled again", async () => {
    let now = 0;
    const { store } = await member(() => now);
    await put(store, held("a"));
    expect([await codesIn(store), store.hasForgotten]).toEqual(["a", false]);
    const limit = store.limit("slow", [1e-6, 1]);
    const returned = new Promise<void>((resolve) => (store.onReturn = resolve));
    now = 1000;
    await redis.call("flushall");
    await expect(store.read("a")).rejects.toThrow(StoreUnavailableError);
    expect([store.isReady(), await limit.take("ada"), await limit.take("ada")]).toEqual([false, true, false]);
    await returned;
    expect([store.hasForgotten, store.completeSince, await codesIn(store)]).toEqual([true, 1000, ""]);
  });

  test("makes room by forgetting vacant records, and refuses when there are none", async () => {
    const { store } = await member();
    await put(store, { ...held("a"), tenure: vacant("a").tenure, matchId: "m".repeat(1000) });
    await redis.call("hset", `${PREFIX}meta`, "bytes", `${MAX_STORED_BYTES}`);
    await put(store, held("b"));
    expect(await store.read("a")).toBeUndefined();
    expect(await store.replace(undefined, held("c", { description: "d".repeat(1000) }))).toBe("full");
    await put(store, vacant("b"));
  });

  test("shares relays' announcements until they lapse", async () => {
    const [a, b] = [await member(), await member()];
    await a.sharedRelays.post(1, "brief", 1);
    await a.sharedRelays.post(2, "old", 60_000);
    await b.sharedRelays.post(2, "new", 60_000);
    await expect.poll(() => a.sharedRelays.read()).toEqual(["new"]);
  });
});
