// A start under other rules than those that wrote the journal.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { t } from "lockstride";
import { describe, expect, test } from "vitest";
import { diary, diaryGame, notesOf } from "../../match/harness.ts";
import { Site } from "./rig.ts";

const migrate = (old, fromVersion) => ({ ...old, fromVersion });
const withCommands = (more) => ({ commands: (command) => ({ ...diary.commands(command), ...more(command) }) });

/** A snapshot at tick 20, then 40 ticks with two commands. */
async function crashed(options = {}, meanwhile = async (_site) => {}) {
  const site = new Site();
  await site.start(options);
  await site.until(() => site.server.tick === 20);
  await site.stop();
  await site.start(options);
  const a = await site.enter("a");
  a.send("note", { n: 1 });
  await site.until(() => site.server.tick === 50);
  await meanwhile(site);
  a.send("note", { n: 2 });
  await site.until(() => site.server.tick === 60);
  await site.kill();
  return site;
}

describe("after a crash", () => {
  test.each([
    ["another version", { version: "2.0.0", migrate }, /of version 1.0.0, and the game is now 2.0.0/],
    ["other constants", { constants: { gravity: 9 } }, /changed in .*constants/],
    ["other options", { options: { size: t.int(1, 99).default(3) } }, /changed in the options/],
    ["an edited step", { step: (state) => void state.luck++ }, /tick 21 comes out differently/],
    ["a command that renumbers the others", withCommands((command) => ({ aaa: command({ run() {} }) })), /"aaa"/],
  ])("the commands run under %s, and the old build has a way back", async (_, changes, cause) => {
    const site = await crashed();
    const [old, { checksum }, [a]] = [readFileSync(site.journal), site.server, site.matches];
    const server = await site.start({ game: diaryGame(changes) });
    expect([server.tick, notesOf(server, 0)]).toEqual([60, [1, 2]]);
    expect(server.state.fromVersion).toBe(changes.migrate && "1.0.0");
    expect(site.said).toMatch(cause);
    expect(site.said).toMatch("with 2 of the players' commands. The world goes on at tick 60.");
    expect(site.aside()).toEqual([old]);
    expect(await site.until(() => a.closedWith)).toBeLessThan(4000);
    expect(a.closedWith).toBe(changes.step ? "closed" : "incompatible");
    await site.stop();
    expect(await site.start({ restore: 1 })).toMatchObject({ tick: 60, checksum });
  });

  test("a command whose arguments changed is left out, never misread", async () => {
    const site = await crashed();
    const run = (state, { n }) => void state.notes.push({ seat: 0, n });
    const game = diaryGame(withCommands((command) => ({ note: command({ args: { n: t.int(5, 1_000_005) }, run }) })));
    expect((await site.start({ game })).state.notes).toEqual([]);
    expect(site.said).toMatch("of which 2 were refused or no longer fit");
  });

  test("rules that throw on the turns go on from the latest save among them", async () => {
    const site = await crashed({}, async ({ folder, server }) => {
      mkdirSync(`${folder}/saves`, { recursive: true });
      await sleep(20);
      writeFileSync(`${folder}/saves/4.save`, await server.save());
    });
    const old = readFileSync(site.journal);
    await site.start({ game: diaryGame({ onJoin: () => JSON.parse("{") }) });
    expect(site.said).toMatch("from save 4, at tick 50. The new rules cannot run the 10 ticks after it, with 1 of");
    expect([notesOf(site.server, 0), site.aside()]).toEqual([[1], [old]]);
  });

  test.each([
    ["without migrate", { version: "2.0.0" }, /add migrate/],
    ["if migrate throws", { version: "2.0.0", migrate: () => JSON.parse("{") }, /migrate failed/],
    ["for another game", { name: "other" }, /of the game "diary"/],
  ])("a named folder refuses the start %s, with nothing touched", async (_, changes, cause) => {
    const site = await crashed();
    const before = site.files();
    await expect(site.start({ game: diaryGame(changes) })).rejects.toMatchObject({
      code: "incompatible",
      message: expect.stringMatching(cause),
    });
    expect(site.files()).toEqual(before);
    expect((await site.start()).tick).toBe(60);
  });
});

test("after a clean stop nothing is lost", async () => {
  const site = new Site();
  await site.start();
  await site.advance(1000);
  await site.stop();
  const { tick } = site.server;
  expect((await site.start({ game: diaryGame({ version: "2.0.0", migrate }) })).tick).toBe(tick);
  expect(site.said).toMatch("No tick is lost.");
});

describe("in a default folder", () => {
  const isDefault = true;

  test.each([
    ["another version without migrate", { version: "2.0.0" }, /add migrate/],
    ["a new field in setup", { setup: (ctx) => ({ ...diary.setup(ctx), gold: 5 }) }, /setup makes state.gold/],
    [
      "a step that throws on the old units",
      { step: (state) => state.units.map((unit) => unit.path.length) },
      /throws on it/,
    ],
  ])("%s begins a new world, and the old one is kept", async (_, changes, cause) => {
    const site = await crashed({ isDefault });
    if (changes.step) await site.start({ isDefault }).then(() => site.stop());
    await site.start({ isDefault, game: diaryGame(changes) });
    expect(site.said).toMatch(cause);
    expect(site.server).toMatchObject({ tick: 0, status: "running" });
    await site.stop();
    expect(notesOf(await site.start({ isDefault, restore: 1 }), 0)).toEqual([1, 2]);
  });

  test("a game that has ended gives way to a new one", async () => {
    const site = new Site();
    await site.start({ isDefault });
    (await site.enter("a")).send("win");
    await site.until(() => site.server.status === "ended");
    await site.stop();
    expect((await site.start({ isDefault })).status).toBe("running");
    expect(site.aside()).toHaveLength(1);
  });

  test("a game that deletes a field of its state, or makes random ones, goes on", async () => {
    const setup = () => ({ intro: true, [`k${Math.random().toString(36).slice(2)}`]: 1 });
    const site = new Site({}, diaryGame({ setup, step: (state) => void delete state.intro }));
    await site.start({ isDefault });
    await site.advance(500);
    await site.stop();
    expect((await site.start({ isDefault })).tick).toBeGreaterThan(5);
  });
});
