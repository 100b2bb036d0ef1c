import { copyFileSync } from "node:fs";
import { defineGame, openReplay } from "lockstride";
import { simulate } from "lockstride/testing";
import { describe, expect, test } from "vitest";
import { fixture } from "../files/farm.ts";
import attic from "../fixtures/attic.ts";
import { Table } from "../match/harness.ts";
import { Site } from "../server/store/rig.ts";

/** `ballast` makes a state so large that a snapshot is tried only now and then. */
function gameWith(step, { ballast = 0, ...changes } = {}) {
  const setup = () => ({ ticks: 0, boss: { hp: 1 }, grid: [0], ballast: new Uint8Array(ballast) });
  return defineGame({
    name: "kept",
    version: "1",
    setup,
    step(state, ctx) {
      state.ticks++;
      step(state, ctx);
    },
    ...changes,
  });
}

const at = (tick, change) => (state, ctx) => ctx.tick === tick && change(state, ctx);
const addGetter = (state) => Object.defineProperty(state.boss, "hp", { get: () => 2 });
const LARGE = 100_000;

describe("what first appears in mid-game", () => {
  function decorate(state) {
    state.grid[-1] = { n: 1 };
    state.ballast.width = 2;
    state.byId = Object.assign(new Map(), { next: 4 });
    Object.defineProperty(state.boss, "max", { value: 8 });
    Object.freeze(state.boss);
  }
  const game = gameWith(
    (state, { tick }) => {
      if (tick === 3) decorate(state);
      if (tick < 3) return;
      const wasWritten = Reflect.set(state.boss, "hp", 16);
      state.sum = state.grid[-1].n + state.ballast.width + state.byId.next + state.boss.max + (wasWritten ? 16 : 0);
    },
    { ballast: LARGE },
  );

  test("reaches a joiner and a save", async () => {
    const table = new Table({}, game);
    const a = await table.host();
    await table.advance(500);
    const b = await table.join("b");
    await table.expectInSync();
    const c = await table.host({ save: await table.network.run(b.save()) }, "c");
    await table.advance(500);
    expect([a, b, c].map(({ state }) => state.sum)).toEqual([15, 15, 15]);
    expect(a.heard.desync).toEqual([]);
  });

  test.each(["stop", "kill"])("is there after a server's %s", async (end) => {
    const site = new Site({}, game);
    await site.start();
    await site.enter("a");
    await site.play(1000);
    await site[end]();
    expect((await site.start()).state).toMatchObject({ sum: 15, ballast: { width: 2 }, boss: { max: 8 } });
  });
});

describe("what no snapshot can hold", () => {
  const spoilers = [
    ['state.boss has the getter "hp"', addGetter],
    ["state.boss has a symbol as a key", (state) => (state.boss[Symbol()] = 1)],
    ['state.grid["-1"] is a function', (state) => (state.grid[-1] = () => 1)],
    ["state.boss.act is a function", (state) => Object.defineProperty(state.boss, "act", { value() {} })],
    ["state.boss.onHit is a function", (state) => (state.boss.onHit = () => 1)],
    ['result has the getter "hp"', (_, ctx) => ctx.end(addGetter({ boss: {} }))],
    ["result.show is a function", (_, ctx) => ctx.end({ show() {} })],
  ];
  const sizes = [
    { ballast: 0, checksumEvery: 1 },
    { ballast: 0, checksumEvery: 1_000_000 },
    { ballast: LARGE, checksumEvery: 1_000_000 },
  ];

  test.each(spoilers)("stops every machine at the last tick that can be saved: %s", async (message, spoil) => {
    for (const size of sizes) {
      const table = new Table({}, gameWith(at(60, spoil), size));
      const matches = await table.seat(2);
      await table.until(() => matches.every(({ status }) => status === "closed"));
      for (const match of matches) {
        expect(match).toMatchObject({ closedWith: "invalid-state", state: { ticks: 59 } });
        expect(match.heard.closed).toEqual([expect.stringContaining(message)]);
      }
      const lastTicks = matches.map((match) => Math.max(...match.ticks.keys()));
      expect(lastTicks).toEqual(size.ballast ? [lastTicks[0], lastTicks[0]] : [59, 59]);
      table.game = gameWith(() => {}, size);
      const next = await table.host({ save: await table.network.run(matches[1].save()) }, "c");
      expect(next.state.ticks).toBeGreaterThanOrEqual(59);
    }
  });

  test.each(spoilers)("fails in simulate: %s", (message, spoil) => {
    const refusal = expect.objectContaining({ code: "invalid-state", message: expect.stringContaining(message) });
    expect(() => simulate(gameWith(at(3, spoil), { ballast: 10_000 })).step(3)).toThrow(refusal);
    expect(() => simulate(gameWith(at(3, spoil), { ballast: LARGE })).step(260)).toThrow(refusal);
  });

  test("costs only the command that made it", async () => {
    const commands = (command) => ({ spoil: command({ run: addGetter }) });
    const table = new Table(
      {},
      gameWith(() => {}, { commands }),
    );
    const [, b] = await table.seat(2);
    b.send("spoil");
    await table.advance(500);
    await table.join("c");
    await table.expectInSync();
    expect(b.heard.rejected).toHaveLength(1);
    expect(table.matches.map(({ state }) => state.boss.hp)).toEqual([1, 1, 1]);
  });

  test("is refused before a large state rests in a pause", async () => {
    const table = new Table({}, gameWith(at(10, addGetter), { ballast: 10 * LARGE }));
    const a = await table.host();
    await table.until(() => a.tick > 20);
    a.pause();
    await table.advance(500);
    expect(a).toMatchObject({ closedWith: "invalid-state", state: { ticks: 9 } });
  });

  test("includes a state that outgrows a snapshot", () => {
    const world = simulate(gameWith(at(3, (state) => (state.map = new Uint8Array(255.5 * 2 ** 20)))));
    expect(() => world.step(5)).toThrow("state.map takes the state above the limit of 255 MiB");
    expect(world.tick).toBe(3);
  });

  test.each(["stop", "kill"])("does not keep a server from starting after a %s between two tries", async (end) => {
    const site = new Site({}, gameWith(at(20, addGetter), { ballast: 10 * LARGE }));
    const server = await site.start({ autosaveMs: 500 });
    await site.enter("a");
    await site.play(4000);
    expect([server.status, server.tick > 30]).toEqual(["running", true]);
    if (end === "kill") await site.kill();
    else await expect(site.stop()).rejects.toThrow('state.boss has the getter "hp"');
    site.machine("server").crash();
    expect(await site.start()).toMatchObject({ state: { ticks: 19 } });
  });

  test("keeps a joiner waiting while it is there for a moment, and ends nothing", async () => {
    function step(state, { tick }) {
      if (tick === 5) state.boss[Symbol.for("mark")] = 1;
      if (tick === 80) delete state.boss[Symbol.for("mark")];
    }
    const table = new Table({}, gameWith(step, { ballast: 3 * LARGE }));
    const a = await table.host();
    await table.until(() => a.tick > 10);
    const b = await table.join("b");
    expect(b.tick).toBeGreaterThanOrEqual(80);
    await table.expectInSync();
  });
});

describe("what setup returns", () => {
  test("is copied for simulate as for a match", async () => {
    const east = { dx: 1 };
    const game = gameWith((state) => (state.isEast = state.facing === east), { setup: () => ({ facing: east }) });
    const world = simulate(game);
    world.step();
    const table = new Table({}, game);
    const [a] = await table.seat(1);
    expect([world.state.isEast, a.state.isEast]).toEqual([false, false]);
  });

  test("takes none of Node's pool of Buffers to a joiner", async () => {
    function setup() {
      const pooled = [0, 1, 2].map(() => [Buffer.from("hunter2"), Buffer.from([1, 2])]);
      const [, map] = pooled.find(([secret, map]) => secret.buffer === map.buffer);
      return { map: new Uint8Array(map.buffer, map.byteOffset, map.length) };
    }
    const [, b] = await new Table(
      {},
      gameWith(() => {}, { setup }),
    ).seat(2);
    expect([...new Uint8Array(b.state.map.buffer)].filter(Boolean)).toEqual([1, 2]);
  });
});

describe("files of version 1 with hidden bytes, hidden fields and extra properties", () => {
  const TOTAL = 1332;

  test("a replay verifies", async () => {
    const replay = await openReplay(attic, fixture("v1/attic.replay"));
    while (replay.step());
    expect(replay).toMatchObject({ tick: 40, checksum: 2111990439 });
    expect(replay.state.total).toBe(TOTAL);
  });

  test("a journal is run to its end, and players can join what it leads to", async () => {
    const site = new Site({}, attic);
    copyFileSync(new URL("../fixtures/v1/attic.journal", import.meta.url), site.journal);
    const server = await site.start();
    expect([server.tick, server.state.total]).toEqual([40, TOTAL]);
    const bo = await site.enter("Bo");
    await site.play(2000);
    expect([bo.state.grid[-1], bo.state.tiles.width, bo.state.budget.max]).toEqual([3, 2, 32]);
    expect(bo.tick).toBeGreaterThan(60);
    expect(bo.heard.desync).toEqual([]);
  });

  test("a save opens, and plays on by today's rules", async () => {
    const table = new Table({}, attic);
    const a = await table.host({ save: fixture("v1/attic.save") });
    await table.advance(2000);
    expect(a.heard.closed).toEqual([expect.stringContaining("state.budget.double is a function")]);
    expect([a.tick, ...a.state.window]).toEqual([9, 12, 4]);
  });
});
