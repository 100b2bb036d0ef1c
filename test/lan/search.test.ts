import { browse, join } from "lockstride";
import { describe, expect, test } from "vitest";
import type { Listing } from "../../src/connect/coordinator-client.ts";
import { LanResponder, searchLan } from "../../src/connect/lan.ts";
import { hashString } from "../../src/state/hash.ts";
import { decodeAnswer, encodeAnswer, encodeQuestion, LAN_PORT } from "../../src/wire/lan.ts";
import { diary, diaryGame, range, Table } from "../match/harness.ts";

const look = (table: Table, options = {}, game = diary) =>
  table.network.run(browse(game, { lan: true, platform: table.machine("seeker"), ...options }));
const addressesOf = (entries: { address?: string }[]) => entries.map(({ address }) => address);

describe("browse", () => {
  test("describes a match, whose entry can be joined", async () => {
    const table = new Table();
    const listing = { title: "Delta\u001b[2J", description: "No rush", tags: ["co-op"], maxPlayers: 4, password: "x" };
    const a = await table.host(listing);
    await table.advance(3000);
    const entries = await look(table);
    expect(entries).toEqual([
      {
        title: "Delta[2J",
        description: "No rush",
        tags: ["co-op"],
        players: ["a"],
        maxPlayers: 4,
        elapsed: expect.closeTo(3200, -3),
        hasPassword: true,
        version: "1.0.0",
        compatible: true,
        friends: [],
        address: "a:7340",
      },
    ]);
    await table.network.run(join(diary, entries[0]!, { platform: table.machine("seeker"), password: "x" }));
    expect(a.players).toHaveLength(2);
  });

  test("finds each host of its game on a computer, compatible ones first, until they leave", async () => {
    const table = new Table();
    const games = [
      diaryGame({ version: "2" }),
      diaryGame({ constants: { edited: true } }),
      diary,
      diaryGame({ name: "other" }),
    ];
    for (const [index, game] of games.entries()) {
      table.game = game;
      await table.host({ port: 1000 + index });
    }
    await table.host({ visibility: "offline" });
    const found = (await look(table)).map(({ address, compatible }) => [address, compatible]);
    expect(found).toEqual([
      ["a:1002", true],
      ["a:1000", false],
      ["a:1001", false],
    ]);
    await table.network.run(table.matches[0]!.leave());
    expect(addressesOf(await look(table))).toEqual(["a:1002", "a:1001"]);
  });

  test("searches without regard to case and accents, and by tags", async () => {
    const table = new Table();
    await table.host({ title: "Château Øst", tags: ["Coöp", "new"] }, "a");
    await table.host({ title: "Plain", description: "chateau", tags: ["new"] }, "b");
    expect(addressesOf(await look(table, { search: "CHATEAU" }))).toEqual(["a:7340", "b:7340"]);
    expect(addressesOf(await look(table, { search: "ost chât" }))).toEqual(["a:7340"]);
    expect(addressesOf(await look(table, { tags: ["new", "COOP"] }))).toEqual(["a:7340"]);
    expect(await look(table, { search: "absent" })).toEqual([]);
  });

  test("finds the successor after a takeover, and no other player", async () => {
    const table = new Table();
    const [, b] = await table.seat(3);
    expect(addressesOf(await look(table))).toEqual(["a:7340"]);
    table.machine("a").crash();
    await table.advance(4000);
    expect(addressesOf(await look(table))).toEqual([`b:${b!.port}`]);
  });

  test("keeps to its own computer on loopback, at either end", async () => {
    const table = new Table();
    await table.host({ bind: "127.0.0.1" }, "a");
    await table.host({}, "b");
    expect(addressesOf(await look(table))).toEqual(["b:7340"]);
    expect(addressesOf(await look(table, { platform: table.machine("a"), bind: "127.0.0.1" }))).toEqual(["a:7340"]);
  });

  test("a host that cannot get the port warns once, plays, and is found when the port is free", async () => {
    const table = new Table();
    const squatter = await table.machine("a").openSocket({ port: LAN_PORT });
    await table.seat(2);
    await table.advance(11_000);
    expect(await look(table)).toEqual([]);
    await squatter.close();
    await table.advance(5000);
    expect(await look(table)).toHaveLength(1);
    expect(table.warnings()).toEqual([expect.stringContaining(`port ${LAN_PORT}`)]);
  });

  test("lists the LAN when the coordinator cannot be reached, and says so", async () => {
    const table = new Table();
    const coordinator = "http://127.0.0.1:1";
    await table.host();
    expect(await look(table, { coordinator })).toHaveLength(1);
    expect(table.warnings()).toEqual([expect.stringContaining("Only matches on the LAN")]);
    await expect(look(table, { coordinator, lan: false })).rejects.toMatchObject({ code: "unreachable" });
  });

  test.each([{ lan: false }, { lan: "yes" }, { tags: "new" }, { search: 1 }, { serach: "" }, { coordinator: "?" }])(
    "refuses %o",
    async (options) => {
      await expect(look(new Table(), options)).rejects.toMatchObject({ code: "invalid-option" });
    },
  );

  test("tells a platform without broadcasts what to do instead", async () => {
    const table = new Table();
    const platform = { ...table.machine("page").currentProcess(), lan: undefined };
    await expect(look(table, { platform })).rejects.toThrow("A browser cannot search the LAN");
  });
});

describe("the datagrams", () => {
  const listing: Listing = {
    game: "diary",
    version: "1",
    scenario: 0,
    isPublic: false,
    title: "題".repeat(100),
    description: "述".repeat(1000),
    tags: range(16).map(() => "札".repeat(32)),
    players: range(100).map((seat) => `${seat}`.padEnd(32, "名")),
    maxPlayers: 1000,
    elapsedMs: 2 ** 40 - 1,
    isRunning: true,
    hasPassword: false,
  };
  const question = encodeQuestion({ nonce: 7, gameHash: hashString("diary"), part: 0 });

  async function scene(changes = {}, conditions = {}) {
    const table = new Table(conditions);
    new LanResponder(table.machine("a"), { port: 1, bind: undefined }, () => ({ ...listing, ...changes }));
    const sent: { from: string; bytes: Uint8Array }[] = [];
    table.network.tap((datagram) => sent.push(datagram));
    await table.advance(1000);
    expect(sent).toEqual([]);
    const answers = () => sent.filter(({ from }) => from.startsWith("a:")).map(({ bytes }) => bytes);
    async function ask(name: string, datagrams: Uint8Array[]) {
      const socket = await table.machine(name).openSocket({ port: 0 });
      for (const datagram of datagrams) socket.send(datagram, `a:${LAN_PORT}`);
    }
    const search = () => table.network.run(searchLan(table.machine("b"), "diary", undefined));
    return { table, answers, ask, search };
  }

  test("carry a long notice whole, each answer shorter than its question", async () => {
    const { answers, search } = await scene({}, { duplicate: 0.2, reorder: 0.3, loss: 0.05 });
    const { isRunning, ...notice } = listing;
    expect(await search()).toEqual([{ ...notice, address: "a:1" }]);
    expect(Math.max(...answers().map(({ length }) => length))).toBeLessThan(question.length);
  });

  test("carry the first players of a notice that is too long", async () => {
    const { search } = await scene({ players: range(1000).map((seat) => `${seat}`.padEnd(32, "名")) });
    const [found] = await search();
    expect(found!.players.slice(0, 100)).toEqual(listing.players);
  });

  test("get no answer when cut, of another version or game, or for a part that is not there", async () => {
    const { table, answers, ask } = await scene();
    await ask("b", [
      ...range(question.length).map((length) => question.subarray(0, length)),
      question.with(0, 0xf5),
      question.with(1, 1),
      question.with(2, 200),
      encodeQuestion({ nonce: 7, gameHash: hashString("other"), part: 0 }),
      encodeQuestion({ nonce: 7, gameHash: hashString("diary"), part: 15 }),
      question,
    ]);
    await table.advance(500);
    expect(answers()).toHaveLength(1);
    expect(table.warnings()).toEqual([]);
    const [answer] = answers();
    expect(range(answer!.length).filter((length) => decodeAnswer(answer!.subarray(0, length)))).toEqual([]);
    expect(decodeAnswer(encodeAnswer({ ...decodeAnswer(answer!)!, part: 2, lastPart: 1 }))).toBeUndefined();
  });

  test("are answered within a rate for each asker, and one for all", async () => {
    const { table, answers, ask, search } = await scene({ players: [] });
    const flood = range(200).map(() => question);
    await ask("loud", flood);
    await table.advance(100);
    expect(answers()).toHaveLength(100);
    expect(await search()).toHaveLength(1);
    await table.advance(5000);
    const before = answers().length;
    for (const index of range(10)) await ask(`m${index}`, flood);
    await table.advance(100);
    expect(answers().length - before).toBe(800);
  });
});
