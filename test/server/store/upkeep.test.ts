import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { decodeFile } from "../../../src/files/container.ts";
import { decodeSave } from "../../../src/files/save-file.ts";
import { rulebookOf } from "../../../src/game/rulebook.ts";
import { ReplayFiles } from "../../../src/replay/replay-files.ts";
import { KeyframeSpacing } from "../../../src/replay/spacing.ts";
import { decodeJournal } from "../../../src/server/store/journal-format.ts";
import { openWorldStore } from "../../../src/server/store/open.ts";
import { emptyFolder } from "../../cli/processes.ts";
import { diary, Table } from "../../match/harness.ts";
import { memoryLog, Site } from "./rig.ts";

const journalOf = (site) => decodeJournal(readFileSync(site.journal));

function savedTicks({ folder }) {
  const tickOf = (name) => decodeSave(readFileSync(`${folder}/saves/${name}`), rulebookOf(diary)).game.simulation.tick;
  return Object.fromEntries(readdirSync(`${folder}/saves`).map((name) => [Number.parseInt(name, 10), tickOf(name)]));
}

describe("compaction", () => {
  test("comes once a minute, and loses none of the turns that are sealed meanwhile", async () => {
    const site = new Site();
    await site.start();
    await site.play(59_500);
    expect(journalOf(site).turns.length).toBeGreaterThan(1100);
    await site.until(() => site.store.writing);
    await site.advance(150);
    await site.play(1000);
    expect(journalOf(site).turns.length).toBeLessThan(30);
    const { tick, checksum } = site.server;
    await site.kill();
    expect(await site.start()).toMatchObject({ tick, checksum });
  });

  test("comes sooner for a slow game, which bounds a restart", async () => {
    const site = new Site();
    await site.start({ game: site.slowGame("server", 20) });
    await site.play(20_000);
    expect(journalOf(site).turns.length * 20).toBeLessThan(2500);
  });

  test("follows a load", async () => {
    const site = new Site();
    await site.start();
    await site.network.run(site.server.save(1));
    await site.play(5000);
    await site.network.run(site.server.load(1));
    await site.play(1000);
    expect(journalOf(site).head.tick).toBeGreaterThan(0);
    expect(journalOf(site).head.tick).toBeLessThan(20);
  });

  test("and autosaves write nothing while an empty server is paused, and its first player is not lost", async () => {
    const site = new Site();
    const options = { house: { pausesWhenEmpty: true }, autosaveMs: 1000 };
    await site.start(options);
    await site.play(2000);
    const before = site.files();
    await site.play(130_000);
    expect(site.files()).toEqual(before);
    site.store.autosaveMs = 0;
    await site.enter("a");
    const { tick, checksum } = site.server;
    await site.kill();
    expect(await site.start(options)).toMatchObject({ tick, checksum, players: [{ name: "a" }] });
  });
});

describe("autosaves", () => {
  test("take free slots and then the oldest, also across restarts, and the last is made at the stop", async () => {
    const site = new Site();
    await site.start({ autosaveMs: 1000 });
    await site.play(3200);
    // A restart goes by the files' times, which are coarse.
    await sleep(20);
    await site.play(1000);
    const first = savedTicks(site);
    expect(Object.keys(first).sort((a, b) => first[a] - first[b])).toEqual(["902", "903", "901"]);
    await site.stop();
    expect(savedTicks(site)).toEqual({ ...first, 902: site.server.tick });
    const second = savedTicks(site);
    await site.start({ autosaveMs: 1000 });
    await site.play(1200);
    expect(savedTicks(site)).toEqual({ ...second, 903: expect.toSatisfy((tick) => tick > second[902]) });
  });

  test("are not made again of a world that has not changed since the stop", async () => {
    const site = new Site();
    const options = { house: { pausesWhenEmpty: true }, autosaveMs: 1000 };
    for (let start = 0; start < 3; start++) {
      await site.start(options);
      await site.play(3000);
      await site.stop();
    }
    expect(Object.keys(savedTicks(site))).toEqual(["901"]);
  });

  test("that fail are logged once and show as a fault, until one succeeds", async () => {
    const site = new Site();
    writeFileSync(`${site.folder}/saves`, "in the way");
    await site.start({ autosaveMs: 1000 });
    await site.play(4000);
    expect(site.store.fault).toMatch(/autosave cannot be written/);
    expect(site.log.lines).toHaveLength(1);
    rmSync(`${site.folder}/saves`);
    await site.play(1500);
    expect(site.store.fault).toBeUndefined();
    expect(site.said).toMatch(/being written again/);
  });
});

describe("a data folder", () => {
  const open = (dataDir) => openWorldStore({ game: diary, dataDir, log: memoryLog(), autosaveMs: 0, autosaveSlots: 1 });

  test.each(["short", "long".repeat(40)])("takes one server at a time, under any name", async (name) => {
    const parent = emptyFolder();
    const folder = `${parent}/${name}`;
    const outcomes = await Promise.allSettled([open(folder), open(folder), open(folder)]);
    const stores = outcomes.flatMap(({ value }) => value ?? []);
    expect(stores).toHaveLength(1);
    symlinkSync(folder, `${parent}/alias`);
    await expect(open(`${parent}/alias`)).rejects.toThrow(`Another server (process ${process.pid}) is already using`);
    await stores[0].close();
    expect(readdirSync(folder)).toEqual([]);
    await (await open(folder)).close();
  });

  test("that is a file is refused by name", async () => {
    const path = `${emptyFolder()}/file`;
    writeFileSync(path, "");
    await expect(open(path)).rejects.toThrow(`Cannot use the data folder ${path}`);
  });

  test("loses what killed writers left, and nothing else", async () => {
    const site = new Site();
    mkdirSync(`${site.folder}/saves`);
    for (const name of ["world.journal", "saves/901.save"])
      writeFileSync(`${site.folder}/${name}.${randomUUID()}.unfinished`, "");
    writeFileSync(`${site.folder}/notes.unfinished`, "");
    await site.start();
    expect(Object.keys(site.files())).toEqual(["notes.unfinished", "world.journal"]);
    expect(statSync(site.journal).mode & 0o077).toBe(0);
  });
});

describe("replays of a long run", () => {
  test("are written again after a disk fault, in a new file", async () => {
    const table = new Table();
    const platform = table.machine("a");
    const disk = platform.openStorage("data");
    let isFull = true;
    const replayFiles = new ReplayFiles(
      { platform, self: { incarnation: 1 } },
      { ...disk, append: (...args) => (isFull ? Promise.reject(new Error("full")) : disk.append(...args)) },
    );
    const { records } = decodeFile("replay", readFileSync("test/fixtures/v1/herd.replay"));
    replayFiles.begin(records.slice(0, 2));
    for (const waitMs of [1000, 300_000, 1000]) {
      for (const record of records.slice(2, -1)) replayFiles.add(record);
      await table.advance(waitMs);
      isFull = false;
    }
    await table.network.run(replayFiles.end());
    const names = await disk.list("replays");
    expect(names).toHaveLength(2);
    expect(decodeFile("replay", await disk.read(`replays/${names[1]}`)).records).toEqual(records);
    expect(platform.warnings).toHaveLength(1);
  });

  test("let go of the commands of a long pause", () => {
    const spacing = new KeyframeSpacing();
    spacing.noteStored(2 ** 21);
    spacing.noteTurn(2 ** 20);
    expect(spacing.isDue).toBe(false);
    spacing.noteTurn(2 ** 20);
    expect(spacing.isDue).toBe(true);
  });
});
