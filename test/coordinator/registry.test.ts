import { describe, expect, test } from "vitest";
import {
  BETWEEN_HOSTS_MS,
  type Claim,
  type HolderStatus,
  InviteRegistry,
  SUCCESSOR_GRACE_MS,
} from "../../src/coordinator/invite-registry.ts";
import { MemoryStore } from "../../src/coordinator/memory-store.ts";
import { MAX_VACANT_RECORDS, VACANT_LIFETIME_MS } from "../../src/coordinator/store.ts";
import { LISTING } from "./rig.ts";

/** Ada hosts, with Bo and Cy seated, long after the coordinator's start. */
async function hosted() {
  const world = { now: 0, present: new Map<string, HolderStatus>(), displaced: [] as string[] };
  const holders = {
    holderStatus: async (who: string) => world.present.get(who) ?? "absent",
    displace: (who: string) => void world.displaced.push(who),
  };
  const store = new MemoryStore(() => world.now);
  const registry = new InviteRegistry(store, holders, () => world.now);
  const forget = () => Object.assign(store, { completeSince: world.now, hasForgotten: true });
  function claim(fingerprint: string, changes: Partial<Claim> = {}) {
    world.present.set(fingerprint, "claiming");
    const bid = { code: "C", matchId: "first", seats: ["ada", "bo", "cy"], listing: LISTING, sessionId: fingerprint };
    return registry.claim({
      ...bid,
      fingerprint,
      madeAt: world.now,
      isOwner: fingerprint === "ada",
      isWithdrawn: () => false,
      ...changes,
    });
  }
  async function drop(who: string, state: "dropped" | "restored" | "orphaned" = "dropped") {
    world.present.delete(who);
    await registry.vacate("C", who, state);
  }
  expect(await claim("ada")).toBeUndefined();
  return { world, registry, claim, drop, forget };
}

describe("who holds a code", () => {
  test("a holder that answers keeps it against its seats, and a successor against the owner", async () => {
    const { claim, drop } = await hosted();
    expect(await claim("bo")).toMatch(/still answers/);
    await drop("ada");
    expect(await claim("bo")).toBeUndefined();
    expect(await claim("ada")).toMatch(/still answers/);
  });

  test("a silent holder loses it to a seat, never to a stranger, and is told", async () => {
    const { claim, world } = await hosted();
    world.present.delete("ada");
    expect(await claim("eve")).toMatch(/no seat/);
    expect(await claim("bo", { matchId: "other" })).toMatch(/another match/);
    expect(await claim("bo")).toBeUndefined();
    expect(world.displaced).toEqual(["ada"]);
  });

  test("of two successors at once, one gets it", async () => {
    const { claim, drop } = await hosted();
    await drop("ada");
    expect(await Promise.all([claim("bo"), claim("cy")])).toEqual([undefined, expect.stringMatching(/still answers/)]);
  });

  test("a bid whose connection ended while it waited changes nothing", async () => {
    const { claim, drop, registry } = await hosted();
    await drop("ada");
    await Promise.all([claim("bo"), claim("bo", { sessionId: "old", isWithdrawn: () => true })]);
    await registry.vacate("C", "old", "dropped");
    expect(await registry.lookUp("C")).toMatchObject({ state: "open", fingerprint: "bo" });
  });

  test("the owner's new match always wins, and the holder may start one too", async () => {
    const { claim, drop, registry } = await hosted();
    await drop("ada");
    await claim("bo");
    expect(await claim("bo", { matchId: "rematch" })).toBeUndefined();
    expect(await claim("ada", { matchId: "new" })).toBeUndefined();
    expect(await claim("bo", { matchId: "rematch" })).toMatch(/another match/);
    await drop("bo");
    expect(await registry.lookUp("C")).toEqual({ state: "open", fingerprint: "ada", game: "farm" });
  });

  test("a successor without a record is believed only just after the start", async () => {
    const { claim, world } = await hosted();
    expect(await claim("bo", { code: "D" })).toBeUndefined();
    world.now = SUCCESSOR_GRACE_MS;
    expect(await claim("bo", { code: "E" })).toMatch(/no record/);
    expect(await claim("ada", { code: "E" })).toBeUndefined();
  });

  test("after a loss of records successors are believed again, and joiners wait for codes that may return", async () => {
    const { claim, world, registry, forget } = await hosted();
    world.now = 2 * SUCCESSOR_GRACE_MS;
    expect(await registry.wasPublished("D", "first", true)).toBe(false);
    forget();
    expect(await registry.wasPublished("D", "first", true)).toBe(true);
    expect(await claim("bo", { code: "D" })).toBeUndefined();
    expect(await registry.lookUp("E")).toEqual({ state: "between-hosts" });
    world.now += BETWEEN_HOSTS_MS;
    expect(await registry.lookUp("E")).toEqual({ state: "unknown" });
  });

  test("a record outlives its host by a day, and joiners wait for a moment of that", async () => {
    const { claim, drop, registry, world } = await hosted();
    await drop("ada");
    expect(await registry.lookUp("C")).toEqual({ state: "between-hosts" });
    world.now = BETWEEN_HOSTS_MS;
    expect(await registry.lookUp("C")).toEqual({ state: "unknown" });
    world.now = VACANT_LIFETIME_MS;
    expect(await claim("bo")).toBeUndefined();
    await drop("bo");
    world.now += VACANT_LIFETIME_MS + 1;
    expect(await claim("cy")).toMatch(/no record/);
  });

  test("the oldest vacant records make room", async () => {
    const store = new MemoryStore(() => 0);
    for (let code = 0; code <= MAX_VACANT_RECORDS; code++) {
      void store.replace(undefined, {
        code: `${code}`,
        matchId: "",
        holder: "",
        seats: [],
        tenure: { state: "dropped", since: 0 },
      });
    }
    expect([await store.read("0"), (await store.read("1"))?.code]).toEqual([undefined, "1"]);
  });
});

describe("whether a master is gone", () => {
  test("is told to its seats alone, and only of the holder", async () => {
    const { registry, drop } = await hosted();
    expect(await registry.checkMaster("C", "ada", "bo")).toBe("answers");
    await drop("ada");
    expect(await registry.checkMaster("C", "ada", "bo")).toBe("gone");
    expect(await registry.checkMaster("C", "ada", "eve")).toBe("unknown");
    expect(await registry.checkMaster("C", "cy", "bo")).toBe("unknown");
    expect(await registry.checkMaster("D", "ada", "bo")).toBe("unknown");
  });

  test.each(["unknown", "unconnected"] as const)("is not inferred from another coordinator's being %s", async (how) => {
    const { registry, claim, drop, world } = await hosted();
    world.present.set("ada", how);
    expect(await registry.checkMaster("C", "ada", "bo")).toBe("unknown");
    expect(await claim("bo")).toMatch(/cannot be asked/);
    await drop("ada", "orphaned");
    world.present.set("ada", "unconnected");
    world.now = SUCCESSOR_GRACE_MS;
    expect(await registry.checkMaster("C", "ada", "bo")).toBe("unknown");
    expect(await claim("bo")).toBeUndefined();
  });

  test("is not inferred from a store that has come back with old records", async () => {
    const { registry, drop, forget } = await hosted();
    await drop("ada");
    forget();
    expect(await registry.checkMaster("C", "ada", "bo")).toBe("unknown");
  });

  test("is not inferred from the coordinator's own restart", async () => {
    const { registry, drop, world } = await hosted();
    await drop("ada", "restored");
    expect(await registry.checkMaster("C", "ada", "bo")).toBe("unknown");
    world.now = BETWEEN_HOSTS_MS;
    expect(await registry.checkMaster("C", "ada", "bo")).toBe("gone");
  });
});
