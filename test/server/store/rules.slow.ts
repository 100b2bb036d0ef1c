import { describe, expect, test } from "vitest";
import { diary, diaryGame, notesOf } from "../../match/harness.ts";
import { Site } from "./rig.ts";

describe("rules that throw", () => {
  const failOn = (isBad) =>
    diaryGame({
      step(state, ctx) {
        diary.step(state, ctx);
        if (isBad(state, ctx)) throw new Error("Broken");
      },
    });

  async function failed(site) {
    await site.until(() => site.server.status === "closed");
    await site.stop();
  }

  test("in step, because of a command, lose that turn alone", async () => {
    const site = new Site(
      {},
      failOn(({ notes }) => notes.length === 2),
    );
    await site.start();
    const a = await site.enter("a");
    a.send("note", { n: 1 });
    await site.advance(300);
    a.send("note", { n: 2 });
    await failed(site);
    const { tick } = site.server;
    expect((await site.start()).tick).toBe(tick);
    expect(site.said).toMatch(/error: The journal's last turn is left out.*Broken/);
    await site.advance(5000);
    expect(site.server.status).toBe("running");
    expect(notesOf(site.server, 0)).toEqual([1]);
  });

  test("in a command stop nothing, and the journal's turns come out the same after a kill", async () => {
    const commands = (command) => ({
      ...diary.commands(command),
      spoil: command({
        run(state, _args, ctx) {
          state.luck = ctx.random.int(0, 9);
          state.notes.push({ seat: 0, n: -1 });
          throw new Error("Broken");
        },
      }),
    });
    const site = new Site({}, diaryGame({ commands }));
    await site.start();
    const a = await site.enter("a");
    for (let n = 0; n < 8; n++) {
      a.send("spoil");
      a.send("note", { n });
      await site.advance(200);
    }
    await site.until(() => a.heard.rejected.length === 8);
    const { tick, checksum } = site.server;
    await site.kill();
    expect(await site.start()).toMatchObject({ tick, checksum });
    expect(site.said).not.toMatch(/left out|not run/);
    a.send("spoil");
    await site.until(() => a.heard.rejected.length === 9);
    expect(notesOf(site.server, 0)).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
  });

  test("on a state that was spoiled between two checksums go back to the last tick that can be saved", async () => {
    const step = (state, { tick }) => Object.assign(state, { luck: tick < 30 ? tick : () => {} });
    // Large, so that its snapshot is seldom tried.
    const setup = () => ({ luck: 0, ground: new Uint8Array(200_000) });
    const site = new Site({}, diaryGame({ checksumEvery: 100, setup, step }));
    await site.start();
    await site.until(() => site.server.tick === 34);
    await site.kill();
    await site.start();
    await site.advance(1000);
    expect(site.server).toMatchObject({ status: "paused", tick: 29, state: { luck: 29 } });
  });

  test("whatever the players do leave the world paused, until a fixed game plays on", async () => {
    const site = new Site(
      {},
      failOn((_, { tick }) => tick === 30),
    );
    await site.start();
    await failed(site);
    for (let start = 0; start < 2; start++) {
      await site.start();
      await site.advance(1000);
      expect(site.server).toMatchObject({ status: "paused", tick: 29 });
      await site.kill();
    }
    await site.start({ game: diary });
    site.server.resume();
    await site.until(() => site.server.tick > 40);
  });

  test("when a seat's hold runs out refuse the start, since no pause would help", async () => {
    const site = new Site({}, diaryGame({ onLeave: () => JSON.parse("{") }));
    await site.start({ seatHoldMs: 2000 });
    await site.enter("a");
    site.machine("a").crash();
    await failed(site);
    await expect(site.start()).rejects.toThrow(/in onLeave.*Fix the game/);
    expect((await site.start({ game: diary })).players).toEqual([]);
  });
});
