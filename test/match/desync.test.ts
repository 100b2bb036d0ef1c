import { openReplay } from "lockstride";
import { describe, expect, test } from "vitest";
import { bigWorld, diary, diaryGame, longestGap, notesOf, PROBATION_MS, range, Table } from "./harness.ts";

/** Returns the first tick that is run on the changed state. */
function corrupt(match, hp = 41) {
  match.state.units[0].hp = hp;
  return match.tick + 1;
}

/** Changes the state within the rules, where the machine cannot know that it is the one in the wrong. */
function flawedGame(isDue, hp = 41) {
  return diaryGame({
    step(state, ctx) {
      diary.step(state, ctx);
      if (isDue(ctx.tick)) state.units[0].hp = hp;
    },
  });
}

async function playToEnd(table, match) {
  const { checksum, tick } = match;
  const replay = await openReplay(diary, await table.network.run(match.replay()));
  while (replay.step());
  expect([replay.tick, replay.checksum]).toEqual([tick, checksum]);
  return replay;
}

const resetsOf = (matches) => matches.map((match) => match.heard.reset.length);

test.each(range(4))("an idle player's desync is found within half a second, on tick %d of four", async (offset) => {
  const table = new Table();
  const [, b] = await table.seatProven(3);
  await table.advance(50 * offset);
  corrupt(b);
  await table.until(() => b.status === "catching-up" || b.heard.desync.length > 0, 500);
  await table.expectInSync();
});

describe.each(["flow", "strict"])("a desync in %s pacing", (pacing) => {
  test.each([
    ["a player", 2],
    ["an outvoted master", 0],
  ])("of %s is explained everywhere and repaired, while the others never stop", async (_, seat) => {
    const table = new Table();
    const matches = await table.seatProven(3, { pacing });
    matches[1].send("note", { n: 1 });
    await table.advance(500);
    const since = table.network.now;
    const tick = corrupt(matches[seat]);
    for (const n of range(30)) {
      matches[seat].send("note", { n: n + 100 });
      await table.advance(50);
    }
    await table.expectInSync();
    for (const match of matches) {
      expect(match.heard.desync).toMatchObject([
        {
          tick,
          seats: [seat],
          undecided: false,
          differences: [{ path: "units[0].hp", values: [100, 41] }],
          commands: expect.arrayContaining([expect.objectContaining({ seat: 1, name: "note", args: { n: 1 } })]),
          cause: expect.stringContaining("outside"),
        },
      ]);
      expect(match.state.units[0].hp).toBe(100);
      expect(notesOf(match, seat)).toEqual(range(30).map((n) => n + 100));
      if (match.seat !== seat) expect(longestGap(match, since)).toBeLessThan(55);
    }
    expect(resetsOf(matches)).toEqual(range(3).map((it) => Number(it === seat)));
    expect(matches[0].heard.desync[0].summary).toContain("units[0].hp: 100 against 41");
  });
});

describe("who is right", () => {
  test.each([0, 1])("of two players, the one whose state was not changed from outside (seat %d)", async (seat) => {
    const table = new Table();
    const matches = await table.seatProven(2);
    corrupt(matches[seat]);
    await table.advance(2000);
    await table.expectInSync();
    expect(matches[1].heard.desync).toMatchObject([{ seats: [seat], undecided: false }]);
    expect(resetsOf(matches)).toEqual([1 - seat, seat]);
    for (const match of matches) expect((await playToEnd(table, match)).state.units[0].hp).toBe(100);
  });

  test.each([0, 1])("otherwise the master, with the blame undecided (seat %d flawed)", async (seat) => {
    let flaws = 0;
    const games = [0, 1].map((it) => flawedGame(() => it === seat && flaws > 0 && flaws--));
    const table = new Table({}, games[0]);
    const matches = [await table.host(), await table.join("b", {}, undefined, games[1])];
    await table.advance(PROBATION_MS);
    flaws = 1;
    await table.advance(2000);
    await table.expectInSync();
    expect(matches[1].heard.desync).toMatchObject([{ seats: [1], undecided: true }]);
    expect(resetsOf(matches)).toEqual([0, 1]);
    for (const match of matches) expect((await playToEnd(table, match)).state.units[0].hp).toBe(seat ? 100 : 41);
  });

  test("of two equal groups without the master, the lowest seat's", async () => {
    const [first, ...games] = [7, 8, 9, 9, 8].map((hp) => flawedGame((tick) => tick === 150, hp));
    const table = new Table({}, first);
    await table.host();
    for (const [index, game] of games.entries()) await table.join("bcde"[index], {}, undefined, game);
    const { matches } = table;
    await table.until(() => matches[0].tick === 150);
    await table.advance(3000);
    await table.expectInSync();
    expect(matches[0].heard.desync).toMatchObject([
      { seats: [0, 2, 3], undecided: true, sides: [[1, 4], [2, 3], [0]], differences: [{ values: [8, 9, 7] }] },
    ]);
    expect(matches.map((match) => match.state.units[0].hp)).toEqual([8, 8, 8, 8, 8]);
  });

  test("a dedicated server, always", async () => {
    const table = new Table();
    const matches = await table.seatProven(4, { dedicated: true });
    corrupt(matches[0]);
    await table.advance(2000);
    await table.expectInSync();
    expect(matches[1].heard.desync).toMatchObject([{ seats: [0, 1, 2], undecided: false }]);
    expect(matches[3].state.units[0].hp).toBe(41);
  });

  test("spectators have no vote, and are repaired without halting anything", async () => {
    const table = new Table();
    const a = await table.host({ onDesync: "ask" });
    const watchers = [await table.join("w", { spectate: true }), await table.join("x", { spectate: true })];
    for (const watcher of watchers) corrupt(watcher);
    await table.advance(3000);
    await table.expectInSync();
    expect(resetsOf([a, ...watchers])).toEqual([0, 1, 1]);
    expect(a.heard.status).toEqual([]);
  });
});

describe("diagnosis", () => {
  test("a difference that lasts one tick is noticed on that tick, whatever is lost", async () => {
    const table = new Table({ loss: 0.2 });
    const [a] = await table.seat(2, { sendPeriod: 4 });
    const flicker = (state, ctx) => {
      diary.step(state, ctx);
      state.size = ctx.tick === 301 ? -0 : 3;
    };
    await table.join("c", {}, a, diaryGame({ step: flicker }));
    await table.until(() => a.heard.desync.length > 0);
    expect(a.heard.desync).toMatchObject([{ tick: 301, seats: [2], differences: [] }]);
  });

  test("names the first trace line that differs, with the values as they were", async () => {
    const tracing = (bonus) =>
      diaryGame({
        step(state, ctx) {
          for (const unit of state.units) {
            unit.hp += 1 + (ctx.tick === 100 && unit.owner === 1 ? bonus : 0);
            ctx.trace("healed", unit);
          }
        },
      });
    const table = new Table({}, tracing(0));
    const [a] = await table.seat(2);
    await table.join("c", {}, a, tracing(1000));
    await table.until(() => a.heard.desync.length > 0);
    const [{ tick, trace, cause, files }] = a.heard.desync;
    expect([tick, trace.tick, cause]).toEqual([100, 100, undefined]);
    const joinedAt = Number(a.state.comings[1].split(" at ")[1]);
    expect(trace.lines).toEqual([201, 1201].map((hp) => `healed { owner: 1, hp: ${hp - joinedAt} }`));
    expect(files.map(({ name }) => name)).toEqual(
      expect.arrayContaining(range(3).map((seat) => `desync100_p${seat}.txt`)),
    );
  });

  test("names the random generator when only that differs", async () => {
    const table = new Table({}, diaryGame({ step() {} }));
    const [a] = await table.seat(2);
    await table.join("c", {}, a, diaryGame({ step: (_state, ctx) => ctx.tick === 100 && ctx.random.float() }));
    await table.until(() => a.heard.desync.length > 0);
    expect(a.heard.desync).toMatchObject([{ tick: 100, differences: [{ path: "ctx.random" }] }]);
  });

  test("with checksumEvery, the difference is found on the next tick that has one", async () => {
    const table = new Table({}, diaryGame({ checksumEvery: 50 }));
    const [a, , c] = await table.seat(3);
    const tick = corrupt(c);
    await table.until(() => a.heard.desync.length > 0);
    expect(a.heard.desync[0].tick).toBe(Math.ceil(tick / 50) * 50);
  });

  test("a large match has one log for each side", async () => {
    const table = new Table();
    const matches = await table.seat(10);
    corrupt(matches[7]);
    await table.until(() => matches[9].heard.desync.length > 0);
    const logs = matches[9].heard.desync[0].files.filter(({ name }) => name.endsWith(".txt"));
    expect(logs.map(({ name }) => name.split("_")[1])).toEqual(["p0.txt", "p7.txt"]);
  });

  test("drawing code that changes the state is named, even when playing alone", async () => {
    const table = new Table();
    const a = await table.host();
    a.on("tick", (tick) => tick === 7 && corrupt(a));
    await table.advance(1000);
    expect(table.machine("a").warnings).toEqual([expect.stringMatching(/after tick 7 from outside the game's rules/)]);
  });

  test.each([1, 250])("the replay of a solo game that was changed on %d ticks plays to its end", async (count) => {
    const table = new Table();
    const a = await table.host();
    a.on("tick", (tick) => tick >= 7 && tick < 7 + count && corrupt(a, 1000 + tick));
    await table.advance(14_000);
    expect((await playToEnd(table, a)).state.units[0].hp).toBe(1006 + count);
  });

  test("drawing code that uses the match's generator is stopped before it does harm", async () => {
    const kept = [];
    const table = new Table({}, diaryGame({ step: (_state, ctx) => kept.push(ctx.random) }));
    const [a, b] = await table.seat(2);
    b.on("tick", () => kept[0].float());
    await table.expectInSync();
    expect(table.machine("b").warnings[0]).toContain("outside the game's rules");
    expect(a.heard.desync).toEqual([]);
  });
});

describe("repair", () => {
  test.each([2, 0])("of 10,000 units takes under 2 s (seat %d)", async (seat) => {
    const table = new Table({}, bigWorld);
    const matches = await table.seatProven(3);
    const wrong = matches[seat];
    corrupt(wrong);
    await table.until(() => wrong.heard.reset.length === 1 && wrong.status === "running", 2000);
    await table.until(() => matches.every((match) => match.heard.desync.length === 1), 5000);
    expect(matches[1].heard.desync[0].differences).toEqual([{ path: "units[0].hp", values: [100, 41] }]);
    expect(longestGap(matches[1])).toBeLessThan(55);
  });

  test.each([2, 0])("is given up at the third in a minute, with the reason (seat %d)", async (seat) => {
    const table = new Table();
    const matches = await table.seatProven(3);
    const wrong = matches[seat];
    wrong.on("tick", () => corrupt(wrong));
    await table.until(() => wrong.status === "closed");
    expect(wrong).toMatchObject({
      closedWith: "out-of-sync",
      heard: { closed: [expect.stringContaining("three times")] },
    });
    expect(wrong.heard.desync).toHaveLength(3);
    const others = matches.filter((match) => match !== wrong);
    await table.expectInSync(others);
    expect(others[0].players).toHaveLength(2);
    expect(others[0].state.units[0].hp).toBe(100);
  });

  test("goes on for as long as the repairs are further apart", async () => {
    const table = new Table();
    const [, , c] = await table.seatProven(3);
    for (const _ of range(4)) {
      corrupt(c);
      await table.advance(31_000);
    }
    expect(c).toMatchObject({ status: "running", heard: { reset: { length: 4 } } });
  });

  test("halts instead of dropping where no side is clearly right", async () => {
    const table = new Table();
    let isFlawed = false;
    const a = await table.host();
    const b = await table.join(
      "b",
      {},
      a,
      flawedGame(() => isFlawed),
    );
    await table.advance(PROBATION_MS);
    isFlawed = true;
    await table.until(() => a.status === "out-of-sync" && b.status === "out-of-sync");
    isFlawed = false;
    await table.advance(120_000);
    expect(a.heard.desync).toHaveLength(3);
    await a.resolveDesync("repair");
    await table.expectInSync();
  });
});

describe('under "ask"', () => {
  async function halted(count, wrongSeats, options = {}) {
    const table = new Table();
    const matches = await table.seatProven(count, { onDesync: "ask", ...options });
    await table.network.run(matches[0].save(7));
    const savedTick = matches[0].tick;
    await table.advance(1000);
    for (const seat of wrongSeats) corrupt(matches[seat]);
    await table.until(() => matches.every((match) => match.status === "out-of-sync" && match.heard.desync.length > 0));
    return { table, matches, savedTick };
  }

  test("everyone halts on one tick and stays connected, until the master chooses to repair", async () => {
    const { table, matches } = await halted(3, [2], { pacing: "strict" });
    const [a, b, c] = matches;
    const { tick } = a;
    c.send("note", { n: 1 });
    await table.advance(180_000);
    for (const match of matches) {
      expect(match).toMatchObject({ tick, heard: { desync: [{ seats: [2] }], reset: [] } });
      expect(match.players.every(({ connected }) => connected)).toBe(true);
    }
    expect(() => b.resolveDesync("repair")).toThrow(expect.objectContaining({ code: "not-allowed" }));
    await a.resolveDesync("repair");
    await table.expectInSync();
    expect([resetsOf(matches), notesOf(b, 2), b.heard.desync.length]).toEqual([[0, 0, 1], [1], 1]);
  });

  test("an outvoted master repairs itself", async () => {
    const { table, matches } = await halted(3, [0]);
    await matches[0].resolveDesync("repair");
    await table.expectInSync();
    expect([resetsOf(matches), matches[0].state.units[0].hp]).toEqual([[1, 0, 0], 100]);
  });

  test('on "continue", those who disagree part ways, and each side plays on for good', async () => {
    const { table, matches } = await halted(5, [2, 4]);
    const [a, b, c, d, e] = matches;
    await a.resolveDesync("continue");
    await table.advance(90_000);
    for (const [side, hp] of [
      [[a, b, d], 100],
      [[c, e], 41],
    ]) {
      await table.expectInSync(side);
      for (const match of side) {
        expect(match).toMatchObject({ master: side[0].seat, status: "running", heard: { desync: { length: 1 } } });
        expect(match.players.map(({ seat }) => seat)).toEqual(side.map(({ seat }) => seat));
        expect(match.state.units[0].hp).toBe(hp);
      }
    }
  });

  test("a numbered save is loaded for everyone", async () => {
    const { table, matches, savedTick } = await halted(3, [1]);
    await expect(table.network.run(matches[0].resolveDesync({ load: 8 }))).rejects.toMatchObject({ code: "bad-file" });
    await table.network.run(matches[0].resolveDesync({ load: 7 }));
    await table.until(() => matches[1].heard.reset.length === 1);
    expect(matches[1].tick).toBe(savedTick);
    await table.until(() => matches.every((match) => match.status === "running"));
    await table.expectInSync();
    expect(matches.map((match) => match.heard.desync.length)).toEqual([1, 1, 1]);
  });

  test.each(["leaves", "dies"])(
    "if the master %s meanwhile, the halt carries over and its successor decides",
    async (how) => {
      const { table, matches } = await halted(4, [1]);
      const [a, ...rest] = matches;
      if (how === "dies") table.machine("a").crash();
      else void a.leave();
      await table.advance(5000);
      for (const match of rest) expect(match).toMatchObject({ master: 1, status: "out-of-sync" });
      await rest[0].resolveDesync("repair");
      await table.expectInSync(rest);
      expect(rest[0].state.units[0].hp).toBe(100);
    },
  );
});
