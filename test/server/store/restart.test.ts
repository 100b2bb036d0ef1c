import { readFileSync, statSync, truncateSync, utimesSync } from "node:fs";
import { openReplay } from "lockstride";
import { describe, expect, test } from "vitest";
import { diary, diaryGame, notesOf, range } from "../../match/harness.ts";
import { probe } from "../../support/probe.ts";
import { Site } from "./rig.ts";

const isBack = (match) => match.status === "running" && match.players.every(({ connected }) => connected);

async function expectSameWorld(site, matches) {
  const checksums = new Map();
  site.server.on("tick", (tick) => checksums.set(tick, site.server.checksum));
  await site.until(() => matches.every((match) => checksums.has(match.tick - 5)));
  expect(matches.map((match) => match.checksum)).toEqual(matches.map((match) => checksums.get(match.tick)));
}

describe("after a crash", () => {
  test.each(["flow", "strict"])("players and spectators return by turns, in %s pacing", async (pacing) => {
    const site = new Site();
    const options = { pacing, password: "open sesame" };
    await site.start(options);
    const { password } = options;
    const all = [
      await site.enter("a", { password }),
      await site.enter("b", { password, identity: undefined }),
      await site.enter("c", { password, spectate: true }),
    ];
    const [a] = all;
    for (const n of range(30)) {
      a.send("note", { n });
      await site.advance(70);
      if (n !== 10) continue;
      const { tick, checksum } = site.server;
      await site.kill();
      await site.start(options);
      expect(site.server).toMatchObject({ tick, checksum });
    }
    await site.until(() => notesOf(a, 0).length === 30 && all.every(isBack));
    await expectSameWorld(site, all);
    expect(notesOf(site.server, 0)).toEqual(range(30));
    expect(all.flatMap(({ heard }) => [...heard.reset, ...heard.rejected, ...heard.desync])).toEqual([]);
    expect(site.server.state.comings).toHaveLength(2);
    expect(site.epoch).toBe(2);
  });

  test("those who ran past the journal return by snapshot, and their undone commands run again, once", async () => {
    const site = new Site();
    await site.start();
    const all = [await site.enter("a"), await site.enter("b", { spectate: true })];
    const [a] = all;
    const send = async (notes) => {
      for (const n of notes) a.send("note", { n });
      await site.advance(400);
    };
    await send([0, 1]);
    const { size } = statSync(site.journal);
    await send([2, 3]);
    await site.kill();
    truncateSync(site.journal, size);
    await send([4, 5]);
    await site.start();
    const truth = new Map();
    site.server.on("tick", (tick) => truth.set(tick, site.server.checksum));
    await site.until(() => notesOf(site.server, 0).includes(5));
    await expectSameWorld(site, all);
    expect(notesOf(a, 0)).toEqual(range(6));
    expect(a.heard.rejected).toEqual([]);
    expect(all.map(({ heard }) => heard.reset.length)).toEqual([1, 1]);

    const replay = await openReplay(diary, await site.network.run(a.replay()));
    replay.seek(Math.min(...a.ticks.keys()));
    while (replay.step()) expect(replay.checksum).toBe(truth.get(replay.tick) ?? a.ticks.get(replay.tick).checksum);
  });

  test("each start has a new epoch, also one that is killed at once", async () => {
    const site = new Site();
    for (const epoch of [1, 2, 3]) {
      await site.start();
      expect(site.epoch).toBe(epoch);
      await site.kill();
    }
  });

  test("the new start's settings hold for everyone", async () => {
    const site = new Site();
    await site.start({ pacing: "strict", sendPeriod: 3, maxPlayers: 5 });
    const a = await site.enter("a");
    await site.kill();
    await site.start({ controls: "everyone", maxPlayers: 1 });
    await site.until(() => a.heard.reset.length > 0 && isBack(a));
    a.setSpeed("fast");
    await site.until(() => site.server.speed === "fast");
    await expectSameWorld(site, [a]);
    expect(probe(a).period()).toBe(1);
    await expect(site.enter("b")).rejects.toMatchObject({ code: "full" });
  });

  test("an absence longer than the hold closes the players' matches, and their seats are held afresh", async () => {
    const site = new Site();
    const options = { seatHoldMs: 3000 };
    await site.start(options);
    const all = [await site.enter("a"), await site.enter("b", { identity: undefined }), await site.enter("c")];
    await site.kill();
    await site.advance(14_000);
    expect(all.map(({ closedWith }) => closedWith)).toEqual(["unreachable", "unreachable", "unreachable"]);
    const then = new Date(Date.now() - 14_000);
    utimesSync(site.journal, then, then);
    await site.start(options);
    expect((await site.enter("b", { identity: undefined })).seat).toBe(3);
    expect((await site.enter("a")).seat).toBe(0);
    expect(site.server.players).toHaveLength(4);
    await site.advance(3000);
    expect(site.server.state.comings.slice(4)).toEqual(
      [1, 2].map((seat) => expect.stringMatching(`^timed out ${seat}`)),
    );
    expect((await site.enter("c")).seat).toBe(2);
  });

  test("nobody takes the seat of a player who is still waiting, by bringing its name", async () => {
    const site = new Site();
    await site.start();
    await site.enter("a", { identity: undefined });
    site.machine("a").disconnect();
    await site.kill();
    await site.start();
    expect((await site.enter("b", { name: "a" })).seat).toBe(1);
  });

  test("a lobby goes on, and still plays the save that it was opened for", async () => {
    const site = new Site();
    await site.start();
    await site.advance(1000);
    const save = await site.server.save();
    await site.stop();
    await site.start({ save, lobby: true });
    const a = await site.enter("a");
    await site.enter("b");
    a.ready();
    await site.advance(300);
    await site.kill();
    await site.start({ lobby: true });
    expect(site.server).toMatchObject({ status: "lobby", players: [{ name: "a", ready: true }, { ready: false }] });
    await site.network.run(site.server.console("/start"));
    expect(site.server.tick).toBeGreaterThanOrEqual(20);
  });

  test("a first start that never left its lobby begins play", async () => {
    const site = new Site();
    await site.start({ lobby: true });
    await site.kill();
    expect((await site.start()).status).toBe("running");
  });

  test("a world keeps its content", async () => {
    const site = new Site();
    const game = { step: (state, { content }) => Object.assign(state, { luck: content.map[0] }) };
    site.game = diaryGame(game);
    await site.start({ content: { map: Uint8Array.of(7) } });
    await site.advance(500);
    await site.kill();
    await site.start({ content: { map: Uint8Array.of(8) } });
    const a = await site.enter("a");
    await site.advance(200);
    expect([site.server.state.luck, a.state.luck]).toEqual([7, 7]);
    expect(site.said).toMatch(/keeps the content that it has/);
  });
});

describe("after a clean stop", () => {
  test("the world is the same, and players get their seats back", async () => {
    const site = new Site();
    await site.start({ controls: "everyone" });
    const a = await site.enter("a");
    await site.enter("b", { identity: undefined });
    a.send("note", { n: 5 });
    a.setSpeed("fast");
    await site.advance(500);
    await site.stop();
    const { tick, checksum, state } = site.server;
    await site.until(() => a.closedWith === "closed");
    await site.start();
    expect(site.server).toMatchObject({ tick, checksum, state, speed: "fast" });
    expect(site.said).toBe(`info: The world goes on at tick ${tick}.`);
    const b = await site.enter("b", { identity: undefined });
    expect(b.seat).toBe(2);
    await site.advance(3000);
    await site.network.run(site.server.console("/handover #1 #2"));
    await site.until(() => b.seat === 1);
    expect((await site.enter("a", { name: "renamed" })).seat).toBe(0);
  });
});

describe("an operator's save", () => {
  async function played(site, ms, options) {
    const server = await site.start(options);
    const began = server.tick;
    await site.advance(ms);
    const save = await server.save();
    await site.stop();
    return { began, ended: server.tick, save };
  }

  test("begins the world once, however often the same command starts the server", async () => {
    const { save, ended } = await played(new Site(), 500);
    const site = new Site();
    const first = await played(site, 500, { save });
    const second = await played(site, 500);
    const third = await played(site, 500, { save });
    expect([first.began, second.began, third.began]).toEqual([ended, first.ended, second.ended]);
    expect(site.aside()).toEqual([]);
    expect((await played(site, 0, { save, fresh: true })).began).toBe(ended);
  });

  test("that is an autosave does not count as another when the server writes over it", async () => {
    const site = new Site();
    const slot = () => readFileSync(`${site.folder}/saves/901.save`);
    await played(site, 500);
    const first = await played(site, 500, { save: slot(), autosaveSlots: 1 });
    await site.start({ save: slot() });
    await site.advance(500);
    await site.kill();
    expect((await site.start({ save: slot() })).tick).toBeGreaterThan(first.ended + 5);
  });

  test.each(["another save", "fresh"])("or %s keeps the old world aside", async (how) => {
    const other = await played(new Site(), 200);
    const site = new Site();
    await played(site, 1000);
    const old = readFileSync(site.journal);
    const { began } = await played(site, 0, how === "fresh" ? { fresh: true } : { save: other.save });
    expect(began).toBe(how === "fresh" ? 0 : other.ended);
    expect(site.aside()).toEqual([old]);
  });
});
