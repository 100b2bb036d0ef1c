import { defineGame, describeFile, openReplay, t } from "lockstride";
import { describe, expect, test } from "vitest";
import { decodeFile } from "../../src/files/container.ts";
import { encodeFile } from "../../src/files/container-format.ts";
import { playersRecord, RecordKind } from "../../src/replay/format.ts";
import attic from "../fixtures/attic.ts";
import guestBook from "../fixtures/guest-book.ts";
import herd from "../fixtures/herd.ts";
import { Table } from "../match/harness.ts";
import { WorkerTable, workerFor } from "../worker/harness.ts";
import { fixture } from "./farm.ts";

const outline = (players) => players.map(({ seat, name, computer }) => ({ seat, name, computer }));
const badFile = (words: string) =>
  expect.objectContaining({ code: "bad-file", message: expect.stringContaining(words) });

/** What the game itself makes of the replay. */
async function expectAsPlayed(game, bytes: Uint8Array, listsPlayers = true) {
  const replay = await openReplay(game, bytes);
  replay.seek(replay.length);
  const { name, version } = game;
  const players = listsPlayers ? outline(replay.players) : null;
  expect(describeFile(bytes)).toEqual({ kind: "replay", game: name, version, tick: replay.length, players });
}

describe("files of version 1", () => {
  test.each(["save", "replay"])("a %s", (kind) => {
    const players = ["Ada", "Bo"].map((name, seat) => ({ seat, name, computer: false }));
    const expected = { kind, game: "herd", version: "1.0.0", tick: 134, players: kind === "save" ? players : null };
    expect(describeFile(fixture(`v1/herd.${kind}`))).toEqual(expected);
    expect(describeFile(fixture(`v1/herd.${kind}`).buffer)).toEqual(expected);
  });

  test.each([herd, attic, guestBook])("the replay of $name, wherever a crash cut it short", async (game) => {
    const { records } = decodeFile("replay", fixture(`v1/${game.name}.replay`));
    for (let count = 3; count <= records.length; count++) {
      await expectAsPlayed(game, encodeFile("replay", records.slice(0, count)), false);
    }
  });

  test("a save whose state has what later versions write otherwise", () => {
    expect(describeFile(fixture("v1/attic.save"))).toMatchObject({ kind: "save", game: "attic", version: "1" });
  });
});

const zeros = {
  wide: t.int(0, 2 ** 40),
  real: t.float(),
  flag: t.bool().default(true),
  more: t.float(),
  last: t.float(),
};
const mixed = { motto: t.string(300).default("Zoë says hello"), list: t.list(t.int(0, 99), 50), raw: t.bytes(99) };

test.each([
  ["no", {}, {}],
  ["one-bit", { on: t.bool() }, { on: true }],
  ["empty", zeros, {}],
  ["mixed", mixed, { list: [1, 2, 50], raw: Uint8Array.of(0, 0, 0, 1, 0, 0, 0) }],
])("a match with %s options and profiles, as players come, go and return", async (_, shape, values) => {
  const game = defineGame({ name: "any", version: "2", options: shape, profile: shape, setup: () => ({}) });
  const table = new Table({ latency: 10 }, game);
  const a = await table.host({ options: values, profile: values });
  async function check() {
    await table.advance(300);
    for (const match of table.matches.filter(({ status }) => status === "running")) {
      await expectAsPlayed(game, await table.network.run(match.replay()));
    }
    const saved = { kind: "save", game: "any", version: "2", tick: a.tick, players: outline(a.players) };
    expect(describeFile(await a.save())).toEqual(saved);
  }
  const enter = (name: string) => table.join(name, { name: `${name} 名`, identity: `key of ${name}`, profile: values });
  a.addComputer({ profile: values });
  a.addComputer({ name: "Ü" });
  const b = await enter("b");
  await check();
  await enter("c");
  await table.network.run(b.leave());
  a.removeComputer(1);
  await check();
  await enter("b");
  await check();
  await table.join("d", { spectate: true });
  await table.advance(6000);
  await check();
  expect(a.players.map(({ seat }) => seat)).toEqual([0, 2, 3, 4]);
});

test("options that hold the very bits of a seat do not pass for one", async () => {
  const options = { count: t.int(0, 15).default(3), seat: t.int(0, 2 ** 24 - 1), name: t.string(32).default("Eve") };
  const game = defineGame({ name: "any", version: "2", options, setup: () => ({}) });
  const table = new Table({}, game);
  const a = await table.host({ name: "Ada" });
  await table.advance(300);
  expect(describeFile(await table.network.run(a.replay())).players).toEqual([
    { seat: 0, name: "Ada", computer: false },
  ]);
});

test.each([10, 5000])(
  "a replay of a state of %i bytes, with a pause and a repair, wherever it is cut",
  async (size) => {
    const game = defineGame({ name: "any", version: "2", setup: () => ({ cells: new Uint8Array(size) }) });
    const table = new Table({ latency: 10 }, game);
    const a = await table.host();
    const b = await table.join("b", { dataDir: "data" });
    const c = await table.join("c");
    await table.advance(6000);
    b.state.cells[0] = 1;
    await table.advance(1500);
    expect(b.state.cells[0]).toBe(0);
    a.pause();
    await table.advance(300);
    await table.network.run(c.leave());
    await table.join("d");
    await expectAsPlayed(game, await table.network.run(b.replay()));
    a.resume();
    await table.advance(1500);
    a.addComputer();
    await table.advance(1500);

    const { records } = decodeFile("replay", await table.network.run(b.replay()));
    // A file that ends before the repair has the wrong checksums, and does not play to its end.
    const hosts = await openReplay(game, await table.network.run(a.replay()));
    const lists = new Set<string>();
    for (let count = 3; count <= records.length; count++) {
      const bytes = encodeFile("replay", records.slice(0, count));
      const { tick, players } = describeFile(bytes);
      expect(tick).toBe((await openReplay(game, bytes)).length);
      hosts.seek(tick);
      if (!players && records[count - 1]!.kind === RecordKind.keyframe) continue;
      expect(players).toEqual(outline(hosts.players));
      lists.add(players!.map(({ seat }) => seat).join());
    }
    expect([...lists].slice(-3)).toEqual(["0,1,2", "0,1,3", "0,1,3,4"]);
  },
);

test("the replay of a machine whose rules run in a worker", async () => {
  const table = new WorkerTable({}, herd);
  const a = await table.host({ worker: workerFor(herd) });
  await table.join("b");
  await table.advance(300);
  const bytes = await table.network.run(a.replay());
  await expectAsPlayed(herd, bytes);
  expect(describeFile(bytes).players).toHaveLength(2);
});

test("a dedicated server's files, with nobody in them", async () => {
  const table = new Table({}, herd);
  const server = await table.host({ dedicated: true });
  await table.advance(7000);
  await expectAsPlayed(herd, await table.network.run(server.replay()));
  expect(describeFile(await server.save())).toMatchObject({ tick: server.tick, players: [] });
});

describe("anything else is a bad file", () => {
  const save = fixture("v1/herd.save");
  const replay = fixture("v1/herd.replay");
  const endingIn = (record) => encodeFile("replay", decodeFile("replay", replay).records.with(-1, record));

  test.each([
    ["must be bytes", "herd.save"],
    ["is empty", new Uint8Array()],
    ["not a Lockstride save or replay", fixture("v1/desync60_p0.txt")],
    ["a journal, not a save or a replay", fixture("v1/world.journal")],
    ["a desync report, not a save or a replay", fixture("v1/desync60.report")],
    ["save is cut short", save.subarray(0, -1)],
    ["replay is cut short", replay.subarray(0, 40)],
    ["integrity check fails", save.with(60, save[60]! ^ 1)],
    ["format version 9", replay.with(8, 9)],
    ["players of tick 3 are out of place", endingIn(playersRecord({ tick: 3, players: [] }))],
    ["replay is damaged", endingIn({ kind: RecordKind.players, payload: new Uint8Array(9).fill(255) })],
  ])("%s", (words, bytes) => {
    expect(() => describeFile(bytes)).toThrow(badFile(words));
  });
});
