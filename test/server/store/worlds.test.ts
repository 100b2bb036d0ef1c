// Every way in which one world replaces another, and the way back.

import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { diaryGame, notesOf } from "../../match/harness.ts";
import { probe } from "../../support/probe.ts";
import { Site } from "./rig.ts";

const OFTEN = { autosaveMs: 500, autosaveSlots: 2 };

const savesIn = (folder) =>
  Object.fromEntries(readdirSync(`${folder}/saves`).map((name) => [name, readFileSync(`${folder}/saves/${name}`)]));

/** A world with two autosaves, and a note that is in neither. */
async function played(options = {}) {
  const site = new Site({ latency: 5 });
  await site.start({ ...OFTEN, ...options });
  await site.play(1200);
  site.store.autosaveMs = 0;
  const a = await site.enter("a");
  a.send("note", { n: 7 });
  await site.play(200);
  return { site, a };
}

describe("a world that is replaced at the start keeps its autosaves, and comes back", () => {
  test.each(["--fresh", "a save", "a missing journal", "another game"])("after %s", async (how) => {
    const { site } = await played();
    const save = readFileSync(`${site.folder}/saves/901.save`);
    await site.stop();
    const [saves, { tick }] = [savesIn(site.folder), site.server];
    if (how === "a missing journal") rmSync(site.journal);
    const options = {
      "--fresh": { fresh: true },
      "a save": { save },
      "another game": { fresh: true, game: diaryGame({ name: "x" }) },
    };
    await site.start({ ...OFTEN, ...options[how] });
    expect(site.said).toMatch("/restore 1");
    await site.play(2000);
    await site.stop();
    const later = savesIn(site.folder);
    expect(later["901.save"]).not.toEqual(saves["901.save"]);

    expect((await site.start({ restore: 1 })).tick).toBe(tick);
    expect(notesOf(site.server, 0)).toEqual([7]);
    expect(savesIn(site.folder)).toEqual(saves);
    expect(savesIn(`${site.folder}/aside/2`)).toEqual(later);
  });

  test("once, however often the same command starts the server", async () => {
    const { site } = await played();
    await site.stop();
    const { tick } = site.server;
    await site.start({ fresh: true });
    await site.stop();
    await site.start({ restore: 1 });
    await site.play(1000);
    await site.kill();
    expect((await site.start({ restore: 1 })).tick).toBeGreaterThan(tick + 10);
    await site.stop();
    expect((await site.start({ restore: 1, fresh: true })).tick).toBe(tick);
    await site.stop();
    await expect(site.start({ restore: 9 })).rejects.toThrow(
      /no world 9.*\n {2}1: .*replaced by --fresh\n {2}2: .*world 1/,
    );
  });

  test("but not by a start that fails", async () => {
    const { site } = await played();
    await site.stop();
    const before = site.files();
    const game = diaryGame({ setup: () => JSON.parse("{") });
    await expect(site.start({ fresh: true, game })).rejects.toThrow(/setup/);
    await site.store.close();
    expect(site.files()).toEqual(before);
    writeFileSync(`${site.folder}/aside`, "in the way");
    await expect(site.start({ fresh: true })).rejects.toThrow(/does not start/);
    expect(site.files()).toMatchObject(before);
  });
});

describe("a world that is replaced in play keeps its autosaves, and comes back", () => {
  test.each(["/load", "load()", "an admin's rematch"])("after %s, and a crash", async (how) => {
    const { site, a } = await played();
    const saves = savesIn(site.folder);
    await site.network.run(site.server.console("/promote a"));
    await site.play(200);
    const replace = async () => {
      await site.server.save(0);
      if (how === "/load") expect(await site.type("/load 0")).toMatch("/restore 1 brings back");
      else await site.server.load(0);
    };
    if (how.endsWith("rematch")) a.rematch();
    else await replace();
    await site.play(200);
    await site.kill();
    await site.start({ ...OFTEN, fresh: true });
    await site.play(2000);
    site.store.autosaveMs = 0;
    expect(notesOf(site.server, 0)).toEqual([]);
    const b = await site.enter("b");

    expect(await site.type("/worlds")).toMatch(/\(2\):\n {2}1: .* at tick \d+, replaced by (save 0|a rematch)\n/);
    expect(await site.type("/restore 1")).toMatch(/^Restored world 1.*\/restore 3 brings back/);
    expect(notesOf(b, 0)).toEqual([7]);
    expect(savesIn(site.folder)).toEqual(saves);
    await site.type("/restore 3");
    expect(notesOf(b, 0)).toEqual([]);
  });

  test("at a start, without the orders of those who waited in the later world", async () => {
    const { site, a } = await played();
    await site.server.save(0);
    await site.type("/load 0");
    await site.kill();
    a.send("note", { n: 8 });
    await site.start({ restore: 1 });
    await site.until(() => a.closedWith === "closed");
    expect(notesOf(site.server, 0)).toEqual([7]);
  });

  test("and a rematch that is refused sets nothing aside", async () => {
    const { site, a } = await played();
    probe(a).issue({ kind: "rematch" });
    await site.play(500);
    expect([site.server.status, existsSync(`${site.folder}/aside`)]).toEqual(["running", false]);
  });

  test("and while it cannot be set aside, nothing of it is overwritten", async () => {
    const { site } = await played();
    const saves = savesIn(site.folder);
    writeFileSync(`${site.folder}/aside`, "in the way");
    site.server.rematch();
    await site.play(200);
    await site.type("/start");
    site.store.autosaveMs = 500;
    await site.play(2000);
    expect(site.store.fault).toMatch(/cannot be written/);
    expect(await site.type("/save 1")).toMatch(/^Not before the last world is set aside/);
    expect(savesIn(site.folder)).toEqual(saves);
    rmSync(`${site.folder}/aside`);
    await site.play(3000);
    expect(site.store.fault).toBeUndefined();
    await site.type("/restore 1");
    expect(notesOf(site.server, 0)).toEqual([7]);
  });
});

test("/save takes no number that an autosave would overwrite", async () => {
  const { site } = await played();
  expect(await site.type("/save 902")).toMatch(/^An autosave would overwrite/);
});

test("a stop that could not save says so", async () => {
  const { site } = await played();
  rmSync(`${site.folder}/saves`, { recursive: true });
  writeFileSync(`${site.folder}/saves`, "in the way");
  await expect(site.store.close()).rejects.toThrow(/could not save.*The journal has the whole world/);
});
