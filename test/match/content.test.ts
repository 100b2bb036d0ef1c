import { sha256 } from "@noble/hashes/sha2.js";
import type { Context, JoinProgress } from "lockstride";
import { describe, expect, test } from "vitest";
import { ContentCache } from "../../src/lockstep/follower/content-cache.ts";
import { replaceContentRequests, watchContentOffer, watchSnapshot } from "../support/probe-patches.ts";
import { diaryGame, dropsOf, longestGap, Table } from "./harness.ts";

const KB = 1000;

/** Bytes that do not compress, so that traffic shows what was sent. */
function noise(length: number, seed = 1) {
  let state = seed;
  return Uint8Array.from({ length }, () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) | 0;
    return state >>> 24;
  });
}

const content = { "maps/one": noise(200 * KB, 1), "maps/two": noise(100 * KB, 2) };

/** Every tick depends on the names, order and bytes of the content. */
const reader = diaryGame({
  step(state: { seen: unknown; objects: number }, ctx: Context) {
    state.seen = Object.entries(ctx.content).map(([name, bytes]) => [name, bytes.length, bytes.at(-ctx.tick)]);
    state.objects = new Set(Object.values(ctx.content)).size;
  },
});

async function hosted(options = {}, conditions = {}) {
  const table = new Table(conditions, reader);
  await table.host({ content, ...options });
  return table;
}

/** Joins and leaves, and returns how many hundred kilobytes that took. */
async function visit(table: Table, options: object, target = table.matches[0]!) {
  const before = table.machine("b").traffic.received;
  const match = await table.join("b", options, target);
  const received = table.machine("b").traffic.received - before;
  await table.expectInSync([target, match]);
  await table.network.run(match.leave());
  return Math.round(received / (100 * KB));
}

const failure = (code: string, words: string) => ({ code, message: expect.stringContaining(words) });

function progressInto(fractions: number[]) {
  return ({ stage, fraction }: JoinProgress) => stage === "downloading" && fractions.push(fraction);
}

function expectRising(fractions: number[]) {
  expect(fractions).toEqual(fractions.toSorted((x, y) => x - y));
  expect([fractions[0], fractions.at(-1)]).toEqual([0, 1]);
}

describe("a joiner", () => {
  test.each([1, 2, 3, 4])("gets content over a bad link, with one rising fraction (seed %d)", async (seed) => {
    const table = await hosted({}, { seed, loss: 0.15, reorder: 0.2 });
    const fractions: number[] = [];
    const b = await table.join("b", { onProgress: progressInto(fractions) });
    expectRising(fractions);
    expect(new Set(fractions).size).toBeGreaterThan(10);
    expect(dropsOf(b)).not.toHaveProperty("M2");
    await table.expectInSync();
  });

  test("fetches only what it lacks, and ignores copies that the host does not list", async () => {
    const table = await hosted();
    expect(await visit(table, {})).toBe(3);
    expect(await visit(table, { content: { "maps/one": content["maps/one"], other: noise(5) } })).toBe(1);
    expect(await visit(table, { content, maxContentBytes: 0 })).toBe(0);
    expect(await visit(await hosted({ content: {} }), { content })).toBe(0);
  });

  test("fetches equal files once, and takes empty ones and any name", async () => {
    const names = ["../../escape", "/etc/passwd", "C:\\x", "__proto__", "", "7", "\ud800"];
    const odd = Object.fromEntries([...names.map((name) => [name, noise(100 * KB)]), ["empty", new Uint8Array()]]);
    const table = await hosted({ content: odd });
    expect(await visit(table, { dataDir: "data" })).toBe(1);
    const entries = await table.machine("b").openStorage("data")!.list("content");
    expect(entries.filter((name) => name !== "recent-v1")).toEqual([expect.stringMatching(/^[0-9a-f]{64}-100000$/)]);
  });

  test("whose copy differs is refused, by the file's name", async () => {
    const table = await hosted();
    const edited = { ...content, "maps/two": noise(100 * KB, 3) };
    await expect(table.join("b", { content: edited })).rejects.toMatchObject(
      failure("incompatible", 'differs from the host\'s in: "maps/two". '),
    );
    await table.advance(500);
    expect(table.matches[0]!.players).toHaveLength(1);
  });

  test("refuses more than its limit before anything is downloaded", async () => {
    const table = await hosted();
    await expect(table.join("b", { maxContentBytes: 300 * KB - 1 })).rejects.toMatchObject(
      failure("too-large", "maxContentBytes"),
    );
    expect(table.machine("b").traffic.received).toBeLessThan(3 * KB);
    expect(await visit(table, { maxContentBytes: 300 * KB })).toBe(3);
    await expect(table.join("b", { maxContentBytes: -1 })).rejects.toMatchObject({ code: "invalid-option" });
  });

  test.each([
    ["its hash is wrong", noise(100 * KB, 3)],
    ["its size is wrong", noise(100 * KB - 1, 2)],
  ])("refuses a file when %s, and does not cache it", async (cause, swapped) => {
    const table = await hosted();
    const offer = watchContentOffer();
    const joined = table.joining("b", { dataDir: "data" });
    await table.until(() => offer.files() !== undefined);
    offer.files()!["maps/two"] = swapped;
    offer.stop();
    await expect(table.network.run(joined)).rejects.toMatchObject(
      failure("incompatible", `"maps/two" cannot be read: ${cause}`),
    );
    const entries = await table.machine("b").openStorage("data")!.list("content");
    expect(entries.filter((name) => name.includes("00000"))).toEqual([expect.stringMatching(/-200000$/)]);
  });

  test("that has the content in its own copies is in as soon as one of a match without any", async () => {
    async function timeToJoin(files: object) {
      const table = await hosted({ content: files });
      await table.join("b", { content: files });
      return table.network.now;
    }
    expect(await timeToJoin(content)).toBe(await timeToJoin({}));
  });
});

describe("the cache", () => {
  const options = { dataDir: "data" };

  test("spares a second download, under any name and in any match", async () => {
    const table = await hosted();
    expect([await visit(table, options), await visit(table, options)]).toEqual([3, 0]);
    const other = await table.host({ content: { renamed: content["maps/one"], fresh: noise(100 * KB, 4) } }, "c");
    expect(await visit(table, options, other)).toBe(1);
  });

  test.each([noise(100 * KB, 9), noise(10)])("replaces a damaged entry", async (damaged) => {
    const table = await hosted();
    await visit(table, options);
    const storage = table.machine("b").openStorage("data")!;
    const entry = (await storage.list("content")).find((name) => name.endsWith("-100000"));
    await storage.write(`content/${entry}`, damaged);
    await storage.write("content/recent-v1", damaged);
    expect([await visit(table, options), await visit(table, options)]).toEqual([1, 0]);
  });

  test.each([
    ["fails", () => Promise.reject(new Error("the disk is full"))],
    ["never answers", () => new Promise(() => {})],
  ])("that %s costs a warning and no more", async (_how, call) => {
    const table = await hosted();
    const cache = { read: call, write: call, list: call, remove: call };
    const machine = table.machine("b").currentProcess();
    const extras = { ...machine.extras, openContentCache: async () => new ContentCache(machine, cache) };
    expect(await visit(table, { platform: { ...machine, extras } })).toBe(3);
    expect(table.warnings()).toEqual([expect.stringContaining("content cache")]);
  });

  test.each([
    { bytes: 300, files: 99 },
    { bytes: 9999, files: 3 },
  ])("evicts the longest unused beyond %o", async (limits) => {
    const machine = new Table().machine("a");
    const files = [1, 2, 3, 4].map((seed) => ({ name: "", size: 100, hash: sha256(noise(100, seed)) }));
    const open = () => new ContentCache(machine, machine.openStorage("data")!, limits);
    for (const index of [0, 1, 2, 0, 3]) {
      const cache = open();
      cache.reserve([files[index]!]);
      cache.keep(files[index]!, noise(100, index + 1));
      await cache.settled;
    }
    const found = await Promise.all(files.map((file) => open().find(file)));
    expect(found).toEqual([noise(100, 1), undefined, noise(100, 3), noise(100, 4)]);
  });
});

describe("the host", () => {
  test("serves content within its upload slots, while the others play on evenly", async () => {
    const table = await hosted({ uploadSlots: 1, uploadBytesPerSecond: 200 * KB });
    const b = await table.join("b", { content });
    await table.advance(1500);
    const since = table.network.now;
    const [first, second] = [table.joining("c"), table.joining("d")];
    const received = () => ["c", "d"].map((name) => table.machine(name).traffic.received);
    await table.until(() => Math.max(...received()) > 300 * KB);
    expect(Math.min(...received())).toBeLessThan(20 * KB);
    await table.network.run(Promise.all([first, second]));
    expect(longestGap(b, since)).toBeLessThan(55);
    await table.expectInSync();
  });

  test("takes a long, slow download for no stall, and takes the snapshot after it", async () => {
    const table = await hosted({ content: { big: noise(5500 * KB) }, uploadBytesPerSecond: 80 * KB });
    const snapshot = watchSnapshot();
    let snapshotTurn: number | undefined;
    const b = await table.join("b", { onProgress: () => (snapshotTurn ??= snapshot.turn()) });
    snapshot.stop();
    expect(b.tick).toBeGreaterThan(1000);
    expect(b.tick - snapshotTurn!).toBeLessThan(100);
  });

  test("frees the slot of a download that stalls", async () => {
    const table = await hosted({ content: { big: noise(600 * KB) }, uploadSlots: 1 });
    const stalled = table.joining("b").catch((error) => error);
    await table.until(() => table.machine("b").traffic.received > 20 * KB);
    // Acknowledgements and pings still pass, and pieces do not.
    table.machine("b", { mtu: 100 });
    await table.join("c");
    table.machine("b", { mtu: 1500 });
    expect(await table.network.run(stalled)).toMatchObject(failure("timed-out", "stalled"));
  });

  test("drops an order that is repeated, out of order or for no file", async () => {
    const table = await hosted();
    const { verdicts, stop } = replaceContentRequests((heard) =>
      [[2], [1, 0], [0, 0], heard.files, heard.files].map((files) => ({ ...heard, files })),
    );
    expect(await visit(table, {})).toBe(3);
    stop();
    expect(verdicts).toEqual(["M2", "M2", "M2", undefined, "M2"]);
  });

  test("goes on with a download where a broken link left it", async () => {
    const table = await hosted({ content: { big: noise(1000 * KB) }, uploadBytesPerSecond: 300 * KB });
    const fractions: number[] = [];
    const joined = table.joining("b", { onProgress: progressInto(fractions) });
    await table.until(() => table.machine("b").traffic.received > 700 * KB);
    table.machine("b").disconnect();
    await table.advance(4000);
    table.machine("b").reconnect();
    await table.network.run(joined);
    expectRising(fractions);
    expect(table.machine("b").traffic.received).toBeLessThan(1200 * KB);
    await table.expectInSync();
  });

  test("has a successor that serves the content", async () => {
    const table = new Table({}, reader);
    const [, b, c] = await table.seat(3, { content });
    table.machine("a").crash();
    await table.until(() => c!.master === 1 && c!.status === "running");
    await table.expectInSync([b!, c!, await table.join("d", {}, b)]);
  });
});
