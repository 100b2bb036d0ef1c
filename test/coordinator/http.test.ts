import { once } from "node:events";
import { type CoordinatorOptions, startCoordinator, startRelay } from "lockstride/server";
import { describe, expect, test } from "vitest";
import { WebSocket } from "ws";
import { type Listing, parseCoordinatorUrl } from "../../src/connect/coordinator-client.ts";
import { fetchListings, type ListingQuery } from "../../src/connect/listings.ts";
import { clientHostOf } from "../../src/coordinator/http.ts";
import { AddressCount, networkOf } from "../../src/coordinator/limits.ts";
import { nodePlatform } from "../../src/platform/node/platform.ts";
import { matcherFor, searchTextOf } from "../../src/wire/search.ts";
import { coordinator, LISTING, Machine, until } from "./rig.ts";

const QUERY = { game: "farm", version: "1", scenario: 7 };

function list(service: { url: string }, query: Partial<ListingQuery> = {}) {
  return fetchListings(nodePlatform, parseCoordinatorUrl(service.url), { ...QUERY, ...query });
}

async function listed(service: { url: string }, listing: Partial<Listing>): Promise<Machine> {
  const machine = new Machine(service);
  await machine.register({ listing: { ...LISTING, ...listing } });
  return machine;
}

describe("the list", () => {
  test("shows one game's public matches, compatible ones first, while their hosts last", async () => {
    let now = 0;
    const service = await coordinator({}, { now: () => now });
    await listed(service, { title: "old", version: "0" });
    await listed(service, { title: "modded", scenario: 8 });
    await listed(service, { isPublic: false });
    await listed(service, { game: "war" });
    const shown = { description: "all welcome", tags: ["Co-op"], players: ["Ada", "Bo"], hasPassword: true };
    const host = await listed(service, { ...shown, title: "new\u001b\n", elapsedMs: 60_000, isRunning: true });
    now = 30_000;
    const [first, ...rest] = await list(service);
    const { code: invite } = host;
    expect(first).toMatchObject({ ...shown, title: "new ", invite, game: "farm", version: "1", compatible: true });
    expect(first!.elapsedMs).toBeGreaterThanOrEqual(90_000);
    expect(rest.map(({ title, compatible }) => `${title} ${compatible}`)).toEqual(["old false", "modded false"]);
    expect(await list(service, { search: "WELCOME néw", tags: ["co-op"] })).toEqual([first]);
    expect(await list(service, { tags: ["co"] })).toEqual([]);
    host.client.close();
    await until(async () => (await list(service)).length === 2);
  });

  test("is followed over pages, which end early when games are large", async () => {
    const service = await coordinator();
    const players = Array(1000).fill("x".repeat(40));
    for (let game = 0; game < 10; game++) await listed(service, { title: `${game}`, players, version: `${game % 2}` });
    const page = await (await fetch(`${service.url}/v1/games?game=farm`)).json();
    expect(page.games.length).toBeLessThan(10);
    expect((await list(service)).map(({ title }) => title).join("")).toBe("1357902468");
    expect(await list(service, { limit: 3 })).toHaveLength(3);
  });

  test.each([
    ["Café Łódź", "cafe lodz", true],
    ["Straße", "STRASSE", true],
    ["İstanbul ılık", "istanbul ilik", true],
    ["Οδυσσεύς", "ΟΔΥΣΣΕΥΣ", true],
    ["Ёлка", "елка", true],
    ["Đà Nẵng", "da nang", true],
    ["مَدْرَسَة", "مدرسة", true],
    ["שָׁלוֹם", "שלום", true],
    ["ﾌｧｰﾑ 初心者歓迎", "ファーム 歓迎", true],
    ["한국어", "국", true],
    ["한국어", "구", false],
    ["किला", "केला", false],
    ["a farm", ".*", false],
  ])("%s is searched with %s: %s", (title, search, isFound) => {
    expect(matcherFor(search, [])(searchTextOf({ ...LISTING, title }))).toBe(isFound);
  });

  test.each([
    [200, "<html>", "unreachable"],
    [200, '{"games":[{"invite":"0000-0000-0000"}]}', "unreachable"],
    [429, '{"message":"slow down"}', "rate-limited"],
  ])("an answer of %i %s is a clear failure", async (status, body, code) => {
    const platform = { ...nodePlatform, web: { ...nodePlatform.web!, get: async () => ({ status, body }) } };
    await expect(fetchListings(platform, new URL("http://127.0.0.1:1/"), QUERY)).rejects.toMatchObject({ code });
  });

  test("a bad query and a stopped coordinator are clear failures", async () => {
    const service = await coordinator();
    await service.close();
    await expect(list(service, { search: "x".repeat(201) })).rejects.toMatchObject({ code: "invalid-option" });
    await expect(list(service)).rejects.toMatchObject({ code: "unreachable" });
  });
});

describe("the HTTP API", () => {
  test("refuses each bad request with a status and a message that any page can read", async () => {
    const service = await coordinator();
    const games = "/v1/games?game=farm";
    const cases: [string, number, string?][] = [
      ["/v1/games", 400],
      [`${games}&game=war`, 400],
      [`${games}&limit=101`, 400],
      [`${games}&cursor=-1`, 400],
      [`${games}&serach=x`, 400],
      [`${games}&search=${"x".repeat(201)}`, 400],
      [games + "&tag=x".repeat(17), 400],
      ["/join/%E0", 400],
      ["//", 404],
      ["/v2/games", 404],
      [games, 405, "POST"],
      ["/v1/connect", 426],
    ];
    for (const [path, status, method = "GET"] of cases) {
      const response = await fetch(service.url + path, { method });
      expect([path, response.status, response.headers.get("access-control-allow-origin")]).toEqual([path, status, "*"]);
      expect(await response.json()).toEqual({ error: expect.any(String), message: expect.any(String) });
    }
    expect((await fetch(service.url + games, { method: "OPTIONS" })).status).toBe(204);
    expect((await fetch(`${service.url}/${"x".repeat(20_000)}`)).status).toBe(431);
    const [error] = await once(new WebSocket(`ws://127.0.0.1:${service.port}/v2/connect`), "error");
    expect(error.message).toContain("404");
  });

  test("explains a join link, or leads it to the page that shares the port", async () => {
    const plain = await coordinator();
    expect(await (await fetch(`${plain.url}/join/oooo00000000`)).text()).toContain("0000-0000-0000");
    const withPage = await coordinator({}, { fallback: (request, response) => response.end(`page ${request.url}`) });
    expect(await (await fetch(`${withPage.url}/join/oooo00000000`)).text()).toBe("page /?join=0000-0000-0000");
    expect(await (await fetch(`${withPage.url}/v1`)).json()).toMatchObject({ protocol: 2, udpPort: withPage.port });
  });

  test("limits each forwarded address on its own", async () => {
    const service = await coordinator({ trustProxy: true });
    const statusFor = async (host: string) =>
      (await fetch(`${service.url}/v1`, { method: "HEAD", headers: { "x-forwarded-for": host } })).status;
    const statuses = new Set<number>();
    for (let round = 0; round < 100 && !statuses.has(429); round++) {
      for (const status of await Promise.all(Array(50).fill("127.0.0.2").map(statusFor))) statuses.add(status);
    }
    expect([...statuses, await statusFor("127.0.0.3"), await statusFor("nobody")]).toEqual([200, 429, 200, 400]);
  });

  test.each([
    [0, "192.0.2.1", "127.0.0.1"],
    [1, undefined, "127.0.0.1"],
    [1, "192.0.2.66, 192.0.2.1", "192.0.2.1"],
    [2, "192.0.2.66, 192.0.2.1:443, 192.0.2.2", "192.0.2.1"],
    [1, "[2001:DB8:0::1]:443", "2001:db8::1"],
  ])("behind %i proxies, X-Forwarded-For %s means %s", (proxies, header, host) => {
    const request = { headers: { "x-forwarded-for": header }, socket: { remoteAddress: "::ffff:127.0.0.1" } };
    expect(clientHostOf(request as never, proxies)).toBe(host);
  });

  test("counts an IPv6 /64 as one address", () => {
    expect(networkOf("2001:db8:0:1::1")).not.toBe(networkOf("2001:db8:0:2::1"));
    const count = new AddressCount(1);
    const leave = count.enter("2001:db8::1")!;
    expect(count.enter("2001:db8::ffff:2")).toBeUndefined();
    leave();
    expect(count.enter("2001:db8::ffff:2")).toBeDefined();
  });
});

test("bad options are refused by name", async () => {
  const cases: [unknown, RegExp][] = [
    [{ login: "sometimes" }, /login must be/],
    [{ secret: "short" }, /secret must have/],
    [{ redis: "localhost:6379" }, /redis must be a URL/],
    [{ database: "mysql://localhost" }, /database must be a URL/],
    [{ steamAppId: 480 }, /needs both/],
    [{ steamApiKey: "key", steamAppId: [] }, /1 to 8 ids/],
    [{ steamApiKey: "key", steamAppId: [480, 0] }, /steamAppId must be/],
    [{ logFormat: "xml" }, /logFormat/],
    [{ port: 70_000 }, /port/],
    [{ prot: 1 }, /prot/],
    [{ trustProxy: "yes" }, /trustProxy/],
    [null, /object/],
  ];
  for (const [options, message] of cases)
    await expect(startCoordinator(options as CoordinatorOptions)).rejects.toThrow(message);
  await expect(startRelay({ relaySecret: "short" })).rejects.toMatchObject({ code: "invalid-option" });
  await expect(coordinator({ port: (await coordinator()).port })).rejects.toMatchObject({ code: "port-in-use" });
});
