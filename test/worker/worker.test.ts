import { defineGame, openReplay } from "lockstride";
import { runRules } from "lockstride/worker";
import { expect, test } from "vitest";
import { diary, diaryGame, PROBATION_MS } from "../match/harness.ts";
import { afterTicks, runner } from "../prediction/harness.ts";
import { WorkerTable, workerFor } from "./harness.ts";

/** The page's copy of the rules, which counts how often it steps. */
function pageCopy(game) {
  const counts = { steps: 0 };
  const step = (state, ctx) => {
    counts.steps++;
    game.step(state, ctx);
  };
  return { counts, game: defineGame({ ...game, step }) };
}

test("a host and a joiner play with their rules in workers, beside a player without one", async () => {
  const { game, counts } = pageCopy(diary);
  const view = (state, seat) => ({ seat, notes: state.notes.map(({ n }) => n), luck: state.luck });
  const table = new WorkerTable({}, game);
  const a = await table.host({ worker: workerFor(diary, { view }) });
  const b = await table.join("b", { worker: workerFor(diary, { view }) });
  const c = await table.join("c", {}, a, diary);
  const luck = new Map();
  c.on("tick", (tick) => luck.set(tick, c.state.luck));
  const seen = new Map();
  b.on("tick", (tick) => seen.set(tick, b.view.luck));
  b.send("note", { n: 7 });
  expect(b.pending).toHaveLength(1);
  await table.expectInSync();
  expect([a.view, b.predicted.view]).toMatchObject([0, 1].map((seat) => ({ seat, notes: [7] })));
  expect([b.heard.event, b.pending, b.players.length, counts.steps]).toEqual([["note 7"], [], 3, 0]);
  expect(seen.get(b.tick - 5)).toBe(luck.get(b.tick - 5));
  expect(() => b.state).toThrow("The state is in the worker");
  expect(() => b.predicted.state).toThrow("The state is in the worker");
  expect(c.view).toBe(c.state);
});

test("a lobby, a pause, the end and a rematch show as they do without a worker", async () => {
  const table = new WorkerTable({}, diary);
  const a = await table.host({ worker: workerFor(diary), lobby: true });
  expect(() => a.view).toThrow("no state in the lobby");
  a.start();
  await table.until(() => a.status === "running");
  a.pause();
  await table.until(() => a.status === "paused");
  a.send("win");
  await table.advance(300);
  expect(a.pending).toEqual([{ name: "win", args: {} }]);
  a.resume();
  await table.until(() => a.status === "ended");
  expect([a.result, a.pending]).toEqual([{ winner: 0 }, []]);
  a.rematch();
  await table.until(() => a.status === "lobby");
  a.start();
  await table.until(() => a.status === "running");
  expect([a.result, a.view.comings]).toEqual([undefined, ["join 0 at 0"]]);
});

test("saves, loads and replays work, and no step runs on the page for them", async () => {
  const { game, counts } = pageCopy(diary);
  const table = new WorkerTable({}, game);
  const a = await table.host({ worker: workerFor(diary) });
  a.send("note", { n: 1 });
  await table.advance(8000);
  await table.network.run(a.save(1));
  const replay = await openReplay(diary, await table.network.run(a.replay()));
  while (replay.step());
  expect(a.ticks.get(replay.tick).checksum).toBe(replay.checksum);
  expect(replay.tick).toBeGreaterThan(150);
  a.send("note", { n: 2 });
  await table.advance(300);
  await table.network.run(a.load(1));
  expect([a.view.notes.map(({ n }) => n), counts.steps]).toEqual([[1], 0]);
});

test("a player with a worker takes over, and gives a newcomer the game", async () => {
  const table = new WorkerTable({}, diary);
  const a = await table.host();
  const b = await table.join("b", { worker: workerFor(diary) });
  await table.advance(1500);
  await table.network.run(a.leave());
  await table.until(() => b.master === 1 && b.status === "running");
  const c = await table.join("c", {}, b);
  await table.expectInSync([b, c]);
});

test("a desync in a worker is reported with its traces, and repaired", async () => {
  let drift = 0;
  const withDrift = (isOff) =>
    diaryGame({
      step(state, ctx) {
        state.size += isOff ? drift : 0;
        drift = isOff ? 0 : drift;
        ctx.trace("size", { size: state.size });
      },
    });
  const table = new WorkerTable({}, withDrift(false));
  const a = await table.host({ worker: workerFor(withDrift(false)) });
  const b = await table.join("b", { worker: workerFor(withDrift(true)) });
  await table.advance(PROBATION_MS);
  drift = 1;
  await table.until(() => b.heard.desync.length > 0 && b.heard.reset.length > 0);
  expect(b.heard.desync[0]).toMatchObject({
    differences: [{ path: "size" }],
    trace: { lines: ["size { size: 3 }", "size { size: 4 }"] },
  });
  await table.expectInSync([a, b]);
});

test("prediction runs in the worker: a hold is exact, and events come once or are cancelled", async () => {
  const { game, counts } = pageCopy(runner);
  const table = new WorkerTable({}, game);
  const a = await table.host({ worker: workerFor(runner) });
  const view = (state, seat) => ({ x: state.heroes.get(seat)?.x });
  const b = await table.join("b", { worker: workerFor(runner, { view }), predict: true });
  const heard = { event: [], cancelled: [] };
  for (const name of Object.keys(heard)) b.predicted.on(name, ({ seat }) => heard[name].push(seat));
  await table.advance(2000);
  let shown = [];
  afterTicks(b, 1, () => b.setInput({ x: 1 }));
  afterTicks(b, 2, () => (shown = [b.predicted.view.x, b.view.x]));
  afterTicks(b, 7, () => b.setInput({ x: 0 }));
  await table.advance(500);
  b.send("grab");
  a.send("grab");
  await table.advance(500);
  expect([shown, a.view.heroes.get(1).x, heard, counts.steps]).toEqual([
    [1, 0],
    6,
    { event: [1, 0], cancelled: [1] },
    0,
  ]);

  b.setInput({ fire: true });
  await table.until(() => heard.event.length > 2);
  await table.network.run(b.leave());
  expect(heard.cancelled).toHaveLength(heard.event.length - 1);
});

test('predict: "commands" shows a command before it is confirmed', async () => {
  const table = new WorkerTable({}, diary);
  await table.host();
  const b = await table.join("b", { worker: workerFor(diary), predict: "commands" });
  b.send("note", { n: 1 });
  await table.advance(12);
  expect([b.predicted.view.notes.length, b.view.notes.length]).toEqual([1, 0]);
  await table.advance(500);
  expect([b.predicted.view, b.view.notes.length]).toEqual([b.view, 1]);
});

test("typed arrays that the view makes are handed over, and those of the state are copied", async () => {
  const game = diaryGame({
    setup: () => ({ comings: [], units: [], cells: new Map([["main", new Int32Array(4)]]) }),
    step: (state) => state.cells.get("main")[0]++,
  });
  const made = [];
  const view = ({ cells }) => {
    made.push(cells.get("main").slice());
    return { fresh: [made.at(-1)], own: cells.get("main").subarray(0, 1) };
  };
  const table = new WorkerTable({}, game);
  const a = await table.host({ worker: workerFor(game, { view }) });
  await table.advance(1000);
  expect([a.view.fresh[0][0], a.view.own[0], new Set(made.map(({ byteLength }) => byteLength))]).toEqual([
    a.tick,
    a.tick,
    new Set([0]),
  ]);
});

test("a spectator's view has no seat and no classes, and is not made for the ticks that it catches up on", async () => {
  class Shown {}
  let views = 0;
  const view = (_state, seat) => Object.assign(new Shown(), { seat, count: ++views });
  const table = new WorkerTable({}, diary);
  await table.host();
  const b = await table.join("b", { worker: workerFor(diary, { view }), spectate: true });
  await table.advance(500);
  const [tick, count] = [b.tick, views];
  expect(b.view).toStrictEqual({ seat: null, count });
  const shown = [];
  b.on("tick", () => shown.push(b.view.count));
  table.network.machine("b").freeze(5000);
  await table.advance(7000);
  expect(shown).toHaveLength(b.tick - tick);
  expect(views - count).toBeLessThan(shown.length);
  expect(shown.slice(-2)).toEqual([views - 1, views]);
});

test("setup runs on the page that hosts, and not in its worker", async () => {
  const places = [];
  const gameIn = (place) => diaryGame({ setup: (ctx) => places.push(place) && diary.setup(ctx) });
  await new WorkerTable({}, gameIn("page")).host({ worker: workerFor(gameIn("worker")) });
  expect(places).toEqual(["page"]);
});

test("a view that throws, and an event that cannot be sent, are told once, and play goes on", async () => {
  const game = diaryGame({ step: (_state, ctx) => [() => {}, "plain"].map((event) => ctx.emit(event)) });
  let calls = 0;
  const table = new WorkerTable({}, game);
  const a = await table.host({ worker: workerFor(game, { view: () => (++calls > 5 ? JSON.parse("{") : calls) }) });
  await table.advance(1000);
  expect([a.status, a.view, new Set(a.heard.event)]).toEqual(["running", 5, new Set(["plain"])]);
  expect(table.warnings()).toEqual([
    expect.stringMatching(/^An event cannot leave/),
    expect.stringMatching(/^The view threw/),
  ]);
});

test("a step that throws closes the match with its cause, and the save and the replay are whole", async () => {
  const game = diaryGame({ step: (_state, { tick }) => tick === 30 && JSON.parse("{") });
  const table = new WorkerTable({}, game);
  const a = await table.host({ worker: workerFor(game) });
  const closed = new Promise((resolve) => a.on("closed", (_reason, error) => resolve(error)));
  expect(await table.network.run(closed)).toMatchObject({
    code: "game-error",
    message: expect.stringContaining("tick 30 in step"),
    cause: { name: "SyntaxError" },
  });
  const replay = await openReplay(game, await a.replay());
  expect(() => replay.seek(30)).toThrow("tick 30 in step");
  table.game = diary;
  expect([a.tick, (await table.host({ save: await a.save(), lobby: true }, "b")).status]).toEqual([29, "lobby"]);
});

test("a worker that stops answering closes the match, and the game can still be saved", async () => {
  const worker = workerFor(diary);
  const table = new WorkerTable({}, diary);
  const a = await table.host({ worker });
  await table.advance(1000);
  a.send("note", { n: 4 });
  await table.advance(200);
  worker.end();
  const saving = a.save();
  await table.until(() => a.status === "closed", 13_000);
  expect([a.closedWith, a.heard.closed[0]]).toEqual([
    "game-error",
    expect.stringContaining("has not answered for 10 s"),
  ]);
  const again = await table.host({ save: await saving, lobby: false }, "b");
  expect([again.tick, again.checksum, again.state.notes]).toEqual([a.tick, a.checksum, a.view.notes]);
});

test("one worker serves match after match, also after a refusal, and frees each", async () => {
  const live = new Set();
  class Engine {}
  const load = () => [...live.add(new Engine())].at(-1);
  const game = diaryGame({
    classes: { Engine: { class: Engine, save: () => 0, load, free: (engine) => live.delete(engine) } },
    setup: () => ({ comings: [], units: [], engine: load() }),
  });
  const worker = workerFor(game, { view: () => 0 });
  const table = new WorkerTable({}, game);
  await table.host({ password: "right" });
  await expect(table.join("b", { worker, password: "wrong" })).rejects.toMatchObject({ code: "wrong-password" });
  for (let round = 0; round < 2; round++) {
    const b = await table.join("b", { worker, password: "right" });
    expect(live.size).toBe(2);
    await table.network.run(b.leave());
    await table.advance(200);
  }
  expect(live.size).toBe(1);
});

test("a function makes a worker for each match, which ends with the match or the refusal", async () => {
  const ended = [];
  const worker = () => {
    const index = ended.push(false) - 1;
    return Object.assign(workerFor(diary), { terminate: () => (ended[index] = true) });
  };
  const table = new WorkerTable({}, diary);
  await table.host({ password: "right" });
  await expect(table.join("b", { worker, password: "wrong" })).rejects.toMatchObject({ code: "wrong-password" });
  const b = await table.join("b", { worker, password: "right" });
  expect(ended).toEqual([true, false]);
  await table.network.run(b.leave());
  expect(ended).toEqual([true, true]);
});

test("mistakes are named", async () => {
  const table = new WorkerTable({}, diary);
  await expect(table.host({ worker: workerFor(runner) })).rejects.toThrow(
    "The worker runs another game or build than this diary 1.0.0",
  );
  await expect(table.host({ worker: "rules.js" })).rejects.toThrow("must be a Worker");
  await expect(table.host({ worker: () => {} })).rejects.toThrow("must return a Worker");
  await expect(table.host({ worker: { postMessage() {} } })).rejects.toThrow("call runRules");
  expect(() => workerFor(diary, { veiw() {} })).toThrow('Did you mean "view"?');
  expect(() => runRules(diary)).toThrow("runRules belongs in a worker's script");
});
