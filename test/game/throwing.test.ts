import { defineGame, host, openReplay, t } from "lockstride";
import { checkDeterminism, simulate } from "lockstride/testing";
import { describe, expect, test } from "vitest";
import { diary, diaryGame, notesOf, range, Table } from "../match/harness.ts";

/** Uses all that a rule can act through. */
function spoil(state, ctx) {
  state.notes.push({ seat: -1, n: ctx.random.int(0, 9), tick: ctx.tick });
  state.spoiled = true;
  ctx.trace("spoiled");
  ctx.emit("spoiled");
  ctx.end({ winner: -1 });
}

function explode(): never {
  throw new Error("Broken");
}

function brittleGame(changes = {}, isBroken = (n) => n === 13) {
  return diaryGame({
    ownerOf: (state, id) => (id === 13 ? explode() : diary.ownerOf(state, id)),
    commands: (command) => ({
      ...diary.commands(command),
      inRun: command({ run: (state, _, ctx) => [spoil(state, ctx), explode()] }),
      inCheck: command({ check: (state, _, ctx) => [spoil(state, ctx), explode()], run() {} }),
      inOwnerOf: command({ args: { id: t.entity().default(13) }, run() {} }),
      nested: command({ run: (_, __, ctx) => [ctx.run(0, "note", { n: 99 }), ctx.run(0, "inRun")] }),
      promise: command({ run: (state, _, ctx) => Promise.resolve(spoil(state, ctx)) }),
      noText: command({
        run() {
          throw Object.create(null);
        },
      }),
      unsavable: command({ run: (state, _, ctx) => [spoil(state, ctx), Object.assign(state, { onHit() {} })] }),
      badResult: command({ run: (_, __, ctx) => ctx.end({ winner() {} }) }),
      decree: command({ admin: true, run: (state, _, ctx) => [spoil(state, ctx), explode()] }),
      maybe: command({
        args: { n: t.int(0, 9999) },
        run: (_, { n }, ctx) => [ctx.run(ctx.player.seat, "note", { n }), isBroken(n) && explode()],
      }),
      idle: command({ run: () => isBroken(0) && explode() }),
    }),
    ...changes,
  });
}

const brittle = brittleGame();
const undoneOn = (table, name) => table.machine(name).warnings.filter((line) => line.includes("was undone"));
const replayOf = async (table, match, game = table.game) => openReplay(game, await table.network.run(match.replay()));

/** The generator's numbers show in `luck`, so this also tells whether an undone command drew from it. */
function luckAt(tick) {
  const world = simulate(diary, { seed: 1 });
  world.step(tick);
  return world.state.luck;
}

describe("a command that throws", () => {
  test.each([
    ["inRun", /in the command "inRun" of seat 1: Broken/],
    ["inCheck", /in the check of the command "inCheck" of seat 1: Broken/],
    ["inOwnerOf", /in ownerOf, for the command "inOwnerOf" of seat 1: Broken/],
    ["nested", /in the command "inRun" of seat 0: Broken/],
    ["promise", /returned a promise/],
    ["noText", /"noText" of seat 1: an object/],
    ["unsavable", /"unsavable" of seat 1 left a state that cannot be saved: .*onHit/],
    ["badResult", /"badResult" of seat 1 left a state that cannot be saved: .*winner/],
  ])("(%s) is undone on every machine, and its neighbours run once", async (name, reason) => {
    const table = new Table({}, brittle);
    const [, b] = await table.seat(2);
    await table.join("c", { spectate: true });
    b.send("note", { n: 1 });
    await table.advance(500);
    for (const match of table.matches) match.heard.reset.length = 0;
    b.send("note", { n: 2 });
    b.send(name);
    b.send("note", { n: 3 });
    await table.expectInSync();

    for (const match of table.matches) {
      expect(match.status).toBe("running");
      expect(match.state.notes.map(({ n }) => n)).toEqual([1, 2, 3]);
      expect([match.state.spoiled, match.state.luck]).toEqual([undefined, luckAt(match.tick)]);
      expect(match.heard).toMatchObject({ event: ["note 1", "note 2", "note 3"], reset: [undefined], desync: [] });
      expect(match.heard.rejected).toMatchObject(match === b ? [{ name, reason: expect.stringMatching(reason) }] : []);
      expect(undoneOn(table, match.machineName)).toEqual([expect.stringMatching(reason)]);
      expect(match.stats.dropped.C9).toBe(1);
    }
    expect(b.pending).toEqual([]);
  });

  test("is logged with the error that it threw", async () => {
    const table = new Table({}, brittle);
    const causes = [];
    table.machine("a").warn = (_, cause) => causes.push(cause);
    (await table.host()).send("inRun");
    await table.advance(500);
    expect(causes).toMatchObject([{ stack: expect.stringMatching(/Broken\n.*explode/) }]);
  });

  test("is undone at the console, also in a pause", async () => {
    const table = new Table({}, brittle);
    const [a, b] = await table.seat(2);
    a.pause();
    await table.advance(60_000);
    expect(await table.network.run(a.console("/decree").catch(String))).toMatch("Broken");
    a.resume();
    await table.expectInSync();
    expect([b.state.spoiled, b.state.luck, b.heard.event]).toEqual([undefined, luckAt(b.tick), []]);
  });

  test("is undone when step gives it, and ctx.run says that it did not run", async () => {
    function step(state, ctx) {
      diary.step(state, ctx);
      if (ctx.tick === 50) state.ran = [1, 13, 2].map((n) => ctx.run(0, "maybe", { n }));
    }
    const table = new Table({}, brittleGame({ step }));
    await table.seat(2);
    await table.advance(2000);
    await table.expectInSync();
    for (const match of table.matches)
      expect([match.state.ran, notesOf(match, 0)]).toEqual([
        [true, false, true],
        [1, 2],
      ]);
  });

  test("is undone by a machine that catches up, and in a replay wherever it seeks", async () => {
    const table = new Table({}, brittle);
    const [a, , c] = await table.seat(3);
    table.machine("c").disconnect();
    for (let n = 0; n < 4; n++) {
      a.send("maybe", { n: 13 });
      a.send("maybe", { n });
      await table.advance(n === 1 ? 6000 : 200);
    }
    table.machine("c").reconnect();
    await table.expectInSync();
    expect([notesOf(c, 0), undoneOn(table, "c").length, c.heard.desync]).toEqual([[0, 1, 2, 3], 4, []]);

    const replay = await replayOf(table, a);
    const heard = { event: [], reset: [] };
    for (const name of ["event", "reset"]) replay.on(name, (value) => heard[name].push(value));
    while (replay.step());
    expect([heard.event, heard.reset.length]).toEqual([["note 0", "note 1", "note 2", "note 3"], 4]);
    for (let tick = replay.length; tick > 5; tick -= 7) {
      replay.seek(tick);
      expect([replay.checksum, replay.state.luck]).toEqual([a.ticks.get(tick).checksum, luckAt(tick)]);
    }
  });

  test.each([
    ["c", "maybe"],
    ["a", "maybe"],
    ["c", "idle"],
  ])("on machine %s alone (%s) is a desync, and is repaired", async (name, command) => {
    let isBroken = false;
    const odd = brittleGame({}, () => isBroken);
    const table = new Table({}, name === "a" ? odd : brittle);
    const a = await table.host();
    table.game = brittle;
    const b = await table.join("b");
    const c = await table.join("c", {}, a, name === "c" ? odd : brittle);
    await table.advance(10_000);
    // This one throws too when it is run again.
    b.send("maybe", { n: 1 });
    await table.advance(200);
    isBroken = true;
    b.send(command, command === "maybe" ? { n: 2 } : undefined);
    await table.until(() => undoneOn(table, name).length > 0);
    isBroken = false;
    await table.until(() => b.heard.desync.length > 0);
    await table.expectInSync();
    for (const match of [a, b, c]) expect(notesOf(match, 1)).toEqual(command === "maybe" ? [1, 2] : [1]);
  });

  test("still fails simulate and the check", async () => {
    const world = simulate(brittle);
    world.as(0).send("inRun");
    expect(() => world.step()).toThrow(/"inRun" of seat 0: Broken/);
    const commands = (command) => ({ bad: command({ run: explode }) });
    const { findings } = await checkDeterminism(defineGame({ name: "g", version: "1", setup: () => ({}), commands }));
    expect(findings).toMatchObject([{ kind: "game-error" }]);
  });
});

describe("a player who repeats it", () => {
  test("causes five undos and then one every five seconds, and no tick runs more than twice", async () => {
    const runs = new Map();
    const step = (_, { tick }) => runs.set(tick, (runs.get(tick) ?? 0) + 1);
    const table = new Table({}, brittleGame({ step }));
    const a = await table.host();
    await table.advance(1000);
    for (let n = 0; n < 420; n++) {
      for (let copy = 0; copy < 30; copy++) a.send("inRun");
      a.send("note", { n });
      await table.advance(50);
    }
    await table.advance(500);
    expect([undoneOn(table, "a").length, a.heard.rejected.length]).toEqual([5 + 4, 420 * 30]);
    expect(a.heard.rejected.at(-1).reason).toMatch("held back");
    expect(notesOf(a, 0)).toEqual(range(420));
    expect(Math.max(...runs.values())).toBe(2);
  });

  test.each(["inRun", "unsavable"])("gains nothing from 4,096 commands (%s) that wait in a pause", async (name) => {
    const table = new Table({}, brittle);
    const [a, b] = await table.seat(2);
    a.pause();
    await table.advance(500);
    for (let n = 0; n < 2048; n++) {
      b.send("hurt", { units: [1] });
      b.send(name);
    }
    await table.advance(15_000);
    a.resume();
    await table.expectInSync();
    expect([undoneOn(table, "a").length, b.heard.rejected.length]).toEqual([5, 2048]);
    expect(a.state.units[1].hp).toBe(100 - 2048);
  });

  test("is held back alike by a machine that joins later, and under a new master", async () => {
    const table = new Table({}, brittle);
    const [a, b] = await table.seat(2);
    for (let count = 0; count < 5; count++) b.send("maybe", { n: 13 });
    await table.advance(300);
    const c = await table.join("c");
    await table.network.run(a.leave());
    b.send("maybe", { n: 1 });
    c.send("maybe", { n: 2 });
    await table.expectInSync([b, c]);
    expect([b.heard.rejected.length, notesOf(c, 1), notesOf(c, 2), c.heard.desync]).toEqual([6, [], [2], []]);
    await table.advance(5000);
    b.send("maybe", { n: 3 });
    await table.until(() => notesOf(c, 1).length === 1);
  });

  test("gains nothing by coming back as someone else", async () => {
    const table = new Table({}, brittle);
    const a = await table.host();
    for (const name of ["b", "c", "d"]) {
      const guest = await table.join(name);
      for (let count = 0; count < 5; count++) guest.send("inRun");
      await table.until(() => guest.heard.rejected.length === 5);
      await table.network.run(guest.leave());
      await table.until(() => a.players.length === 1);
    }
    expect([a.tick < 100, undoneOn(table, "a").length]).toEqual([true, 5]);
  });

  test("now and then loses no command that works", async () => {
    const table = new Table({}, brittle);
    const a = await table.host();
    for (let n = 0; n < 12; n++) {
      for (const sent of [13, 13, n]) a.send("maybe", { n: sent });
      await table.advance(10_000);
    }
    expect(notesOf(a, 0)).toEqual(range(12));
  });
});

describe("rules that stop the match", () => {
  const at50 = (fail) => ({
    step(state, ctx) {
      diary.step(state, ctx);
      if (ctx.tick === 50) fail(state, ctx);
    },
  });
  const hook = (state, { seat }, ctx) => seat === 1 && [spoil(state, ctx), explode()];

  test.each([
    ["step", "game-error", at50((state, ctx) => [spoil(state, ctx), explode()])],
    ["the checksum", "invalid-state", at50((state, ctx) => [spoil(state, ctx), Object.assign(state, { onHit() {} })])],
    [
      "a later checksum",
      "invalid-state",
      { ...at50((state) => Object.assign(state, { spoiled() {} })), checksumEvery: 60 },
    ],
    ["onJoin", "game-error", { onJoin: hook }],
    ["onLeave", "game-error", { onLeave: hook }],
    ["onLeave in a pause", "game-error", { onLeave: hook }],
  ])("in %s leave the last whole tick, and replays that throw again", async (where, code, changes) => {
    const table = new Table({}, diaryGame(changes));
    const a = await table.host({ dataDir: "data" });
    await table.advance(1000);
    const b = await table.join("b").catch(() => undefined);
    if (where.includes("pause")) a.pause();
    await table.advance(300);
    if (changes.onLeave) void b.leave();
    await table.until(() => a.closedWith);
    await table.network.run(a.leave());

    const last = changes.step ? 49 : Math.max(...a.ticks.keys());
    const whole = { tick: last, checksum: a.ticks.get(last).checksum };
    expect(a).toMatchObject({ ...whole, closedWith: code, result: undefined, heard: { event: [] } });
    expect([a.state.spoiled, a.state.luck, a.players.length]).toEqual([undefined, luckAt(last), b ? 2 : 1]);
    const save = await table.network.run(a.save());
    const again = await table.network.run(host(diary, { save, lobby: false, platform: table.machine("z") }));
    expect([again.tick, again.state.spoiled, again.state.luck]).toEqual([last, undefined, luckAt(last)]);

    const storage = table.machine("a").openStorage("data");
    const file = await storage.read(`replays/${(await storage.list("replays"))[0]}`);
    const failure = expect.objectContaining({ code, message: a.heard.closed[0] });
    for (const replay of [await replayOf(table, a), await openReplay(table.game, file)]) {
      expect(() => {
        while (replay.step());
      }).toThrow(failure);
      expect([replay.tick, replay.checksum, replay.state.spoiled]).toEqual([last, whole.checksum, undefined]);
      replay.seek(10);
      expect(() => replay.seek(replay.length)).toThrow(failure);
    }
  });

  test("as the lobby starts leave a replay of the game before anybody joined it", async () => {
    const table = new Table({}, diaryGame({ onJoin: hook }));
    const [a, b] = await table.seat(2, { lobby: true });
    b.ready();
    await table.advance(500);
    await Promise.resolve()
      .then(() => a.start())
      .catch(() => {});
    await table.advance(1000);
    for (const match of [a, b]) {
      const replay = await replayOf(table, match);
      expect(() => replay.step()).toThrow(/at tick 0 in onJoin: Broken/);
      expect([replay.tick, replay.state.notes]).toEqual([0, []]);
    }
    const fixed = await replayOf(table, a, diary);
    expect([fixed.step(), fixed.tick]).toEqual([false, 0]);
  });

  test.each([false, true])("leave a replay that fixed rules play to its end (paused: %s)", async (isPaused) => {
    const table = new Table({}, diaryGame({ onLeave: explode }));
    const [a, b] = await table.seat(2);
    if (isPaused) a.pause();
    await table.advance(300);
    void b.leave();
    await table.until(() => a.closedWith);
    const replay = await replayOf(table, a, diary);
    replay.seek(replay.length);
    expect([replay.tick, replay.players.length, replay.step()]).toEqual([a.tick + (isPaused ? 0 : 1), 1, false]);
  });
});
