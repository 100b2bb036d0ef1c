import { openReplay } from "lockstride";
import { describe, expect, test } from "vitest";
import { decodeFile } from "../../src/files/container.ts";
import { ReplayBuffer } from "../../src/replay/replay-buffer.ts";
import { ReplayFiles } from "../../src/replay/replay-files.ts";
import herd from "../fixtures/herd.ts";
import edited from "../fixtures/herd-edited.ts";
import { failure } from "./failure.ts";
import { differingTicks, Farm, fixture, moment, playThrough, variant, watch } from "./farm.ts";

describe("a replay", () => {
  test("has every tick as host, late joiner and spectator saw it, and a leave on the same tick", async () => {
    const farm = new Farm();
    const ada = await farm.host("Ada", { content: { map: Uint8Array.of(3) } });
    const truth = watch(ada);
    const cy = await farm.join("Cy");
    await farm.advance(7000);
    const bo = await farm.join("Bo");
    const eve = await farm.join("Eve", { spectate: true });
    const seen = [watch(bo), watch(eve)];
    bo.send("feed", { unit: 2, amount: 5 });
    await farm.run(cy.leave());
    await farm.advance(7000);

    expect(eve.state.diary.at(-1)).toMatch(/^left 1 at/);
    for (const moments of seen) expect(differingTicks(moments, truth)).toEqual([]);
    for (const match of [ada, bo, eve, cy]) {
      const replay = await farm.replayOf(match);
      expect([replay.start > 100, replay.length]).toEqual([match === bo || match === eve, match.tick]);
      const moments = playThrough(replay);
      expect(moments.size).toBe(replay.length - replay.start);
      expect(differingTicks(moments, truth)).toEqual([]);
    }
  });

  test("seeks back and forth, redoing at most 100 ticks, and keeps events for steps", async () => {
    const farm = new Farm();
    const ada = await farm.host("Ada");
    const truth = watch(ada);
    await farm.advance(30_000);
    ada.send("feed", { unit: 0, amount: 1 });
    await farm.advance(1000);
    const replay = await farm.replayOf(ada);
    const heard = { tick: 0, reset: 0, event: 0 };
    for (const name of ["tick", "reset", "event"] as const) replay.on(name, () => heard[name]++);
    for (const tick of [replay.length, 1, 100, 101, 99, 350, 350, 351, 200]) {
      heard.tick = 0;
      replay.seek(tick);
      expect([replay.tick, moment(replay)]).toEqual([tick, truth.get(tick)]);
      expect(heard.tick).toBeLessThanOrEqual(100);
    }
    expect(heard).toMatchObject({ reset: 6, event: 0 });
    playThrough(replay);
    expect(heard).toMatchObject({ reset: 6, event: 1 });
    for (const tick of [-1, 0.5, replay.length + 1]) {
      expect(() => replay.seek(tick)).toThrow(failure("invalid-option", /whole number from 0/));
    }
  });

  test("has keyframes closer together where ticks take long", async () => {
    let isLive = true;
    const farm: Farm = new Farm(variant({ step: () => isLive && farm.network.machine("Ada").spend(35) }));
    const ada = await farm.host("Ada");
    await farm.advance(10_000);
    isLive = false;
    const replay = await farm.replayOf(ada);
    let redone = 0;
    replay.on("tick", () => redone++);
    for (let tick = replay.length; tick > 0; tick--) {
      redone = 0;
      replay.seek(tick);
      expect(redone * 35).toBeLessThan(1000);
    }
  });

  test("is whole at any moment while a large keyframe is being compressed", async () => {
    const terrain = new Uint16Array(150_000).map((_, index) => index % 1000);
    const farm = new Farm(variant({ checksumEvery: 50, setup: (ctx: never) => ({ ...herd.setup(ctx), terrain }) }));
    const ada = await farm.host("Ada", { dataDir: "data" });
    const checksums = new Map<number, number>();
    ada.on("tick", (tick) => checksums.set(tick, ada.checksum));
    for (const waitMs of [100, 2350, 3000]) {
      await farm.advance(waitMs);
      const replay = await farm.replayOf(ada);
      replay.seek(replay.length);
      expect([replay.tick, replay.checksum]).toEqual([...checksums].at(-1));
    }
    expect((await farm.run(ada.replay())).length).toBeLessThan(terrain.byteLength / 3);
  });

  test("spends nothing on a pause, and keeps what happened during it", async () => {
    const farm = new Farm();
    const ada = await farm.host("Ada", { dataDir: "data" });
    const truth = watch(ada);
    await farm.advance(1000);
    ada.pause();
    await farm.advance(500);
    const bo = await farm.join("Bo");
    bo.send("feed", { unit: 1, amount: 2 });
    await farm.advance(2000);
    const { length } = await farm.run(ada.replay());
    await farm.advance(120_000);
    expect(await farm.run(ada.replay())).toHaveLength(length);
    ada.resume();
    await farm.advance(1000);
    expect(ada.state.units[1]!.hp).toBe(102);
    expect(playThrough(await farm.replayOf(ada))).toEqual(truth);
    expect(differingTicks(playThrough(await farm.replayOf(bo)), truth)).toEqual([]);
  });

  test.each(["Cy", "Ada"])("shows the true match although %s, who recorded it, was repaired", async (name) => {
    const farm = new Farm();
    const ada = await farm.host("Ada");
    const bo = await farm.join("Bo");
    const cy = await farm.join("Cy");
    const truth = watch(bo);
    const wrong = name === "Ada" ? ada : cy;
    // Just before a keyframe, which then holds the wrong state.
    const wrongTick = (await farm.replayOf(wrong)).start + 198;
    const stop = wrong.on("tick", (tick) => {
      if (tick < wrongTick) return;
      wrong.state.units[0]!.hp = 41;
      stop();
    });
    await farm.advance(13_000);
    const replay = await farm.replayOf(wrong);
    await farm.advance(500);
    expect(wrong.state.units[0]!.hp).toBe(100);
    replay.seek(50);
    expect(differingTicks(playThrough(replay), truth)).toEqual([]);
    for (let tick = wrongTick + 20; tick > wrongTick; tick--) {
      replay.seek(tick);
      expect(moment(replay)).toBe(truth.get(replay.tick));
    }
  });

  test("leaves out what a deposed master played alone, and steps over the gap", async () => {
    const farm = new Farm();
    const ada = await farm.host("Ada");
    const bo = await farm.join("Bo");
    await farm.join("Cy");
    const truth = watch(bo);
    await farm.advance(2000);
    const partedAtTick = ada.tick;
    farm.network.partition(["Ada"], ["Bo", "Cy"]);
    ada.send("feed", { unit: 0, amount: 9 });
    await farm.advance(12_000);
    expect(ada.state.units[0]!.hp).toBe(109);
    farm.network.heal();
    await farm.advance(8000);
    // The order has run again, and once.
    expect([ada.master, ada.state.units[0]!.hp]).toEqual([1, 109]);

    const replay = await farm.replayOf(ada);
    await farm.advance(500);
    replay.seek(partedAtTick - 10);
    expect(differingTicks(playThrough(replay), truth)).toEqual([]);
    replay.seek(partedAtTick + 50);
    expect(replay.tick).toBeGreaterThan(partedAtTick + 150);
    expect(moment(replay)).toBe(truth.get(replay.tick));
  });

  test("begins anew with each game, and stays available in the lobby between two", async () => {
    const farm = new Farm();
    const ada = await farm.host("Ada", { lobby: true, dataDir: "data" });
    await expect(farm.run(ada.replay())).rejects.toEqual(failure("not-allowed", /no replay yet/));
    ada.start();
    await farm.advance(1000);
    const savedTick = ada.tick;
    await farm.run(ada.save(1));
    await farm.advance(3000);
    await farm.run(ada.load(1));
    await farm.advance(500);
    const truth = watch(ada);
    await farm.advance(500);
    ada.rematch();
    await farm.advance(1000);
    const loaded = await farm.replayOf(ada);
    expect([ada.status, loaded.start]).toEqual(["lobby", savedTick]);
    loaded.seek(Math.min(...truth.keys()) - 1);
    expect(playThrough(loaded)).toEqual(truth);

    ada.start();
    await farm.advance(500);
    expect(await farm.replayOf(ada)).toMatchObject({ start: 0, length: ada.tick });
    const files = [...(await farm.files("Ada", "replays")).values()];
    const replays = await Promise.all(files.map((bytes) => openReplay(herd, bytes)));
    expect(replays.map(({ start }) => start)).toEqual([0, savedTick, 0]);
  });

  test("throws at the first tick that differs, and can seek back from there", async () => {
    const replay = await openReplay(edited, fixture("v1/herd.replay"));
    expect(() => playThrough(replay)).toThrow(failure("out-of-sync", /at tick 30:/));
    expect(() => replay.step()).toThrow(failure("out-of-sync", /at tick 30:/));
    replay.seek(29);
    expect(replay.state.pen.gates).toBe(1);
  });

  test.each<[object, RegExp]>([
    [{ name: "flock" }, /"herd", not of "flock"/],
    [{ version: "2" }, /herd 1\.0\.0, and this is 2/],
    [{ constants: { speed: 2 } }, /constants\.speed/],
  ])("is incompatible with a game that has %j", async (changes, message) => {
    const opening = openReplay(variant(changes), fixture("v1/herd.replay"));
    await expect(opening).rejects.toEqual(failure("incompatible", message));
  });

  test("names what it was given instead", async () => {
    await expect(openReplay(herd, fixture("v1/herd.save"))).rejects.toEqual(
      failure("bad-file", /a save, not a replay/),
    );
    await expect(openReplay(herd, "a.replay" as never)).rejects.toEqual(failure("bad-file", /must be bytes/));
  });

  test("lets its oldest keyframes go past its limit in memory", async () => {
    const farm = new Farm();
    const ada = await farm.host("Ada");
    await farm.advance(60_000);
    const truth = await farm.replayOf(ada);
    const { records } = decodeFile("replay", await farm.run(ada.replay()));
    const buffer = new ReplayBuffer(records.slice(0, 2), 4000);
    for (const record of records.slice(2, -1)) buffer.add(record);
    const bytes = buffer.freeze()();
    const kept = await openReplay(herd, bytes);
    expect(bytes.length).toBeLessThan(4000);
    expect([kept.start > 800, kept.length]).toEqual([true, truth.length]);
    truth.seek(kept.start);
    expect(playThrough(kept)).toEqual(playThrough(truth));
  });
});

describe("a data folder", () => {
  test("has all but the last second after a crash, also when the file ends in zeros", async () => {
    const farm = new Farm();
    const ada = await farm.host("Ada", { dataDir: "data" });
    const truth = watch(ada);
    await farm.advance(12_400);
    farm.network.machine("Ada").crash();
    const [bytes] = (await farm.files("Ada", "replays")).values();
    const replay = await openReplay(herd, bytes!);
    expect(ada.tick - replay.length).toBeLessThanOrEqual(21);
    expect(differingTicks(playThrough(replay), truth)).toEqual([]);
    expect((await openReplay(herd, Buffer.concat([bytes!, Buffer.alloc(500)]))).length).toBe(replay.length);
    expect((await openReplay(herd, bytes!.fill(0, -30))).length).toBeGreaterThan(replay.length - 22);
  });

  test("keeps the latest eight replays, each whole after leave()", async () => {
    const farm = new Farm();
    const lengths: number[] = [];
    for (let game = 1; game <= 10; game++) {
      const ada = await farm.host("Ada", { dataDir: "data" });
      await farm.advance(200 * game);
      await farm.run(ada.leave());
      lengths.push(ada.tick);
    }
    const files = [...(await farm.files("Ada", "replays")).values()];
    const replays = await Promise.all(files.map((bytes) => openReplay(herd, bytes)));
    expect(replays.map(({ length }) => length)).toEqual(lengths.slice(2));
  });

  test("goes on in a new file when one is full, and loses no tick", async () => {
    const farm = new Farm();
    const platform = farm.network.machine("Ada");
    const replayFiles = new ReplayFiles({ platform, self: { incarnation: 1 } }, platform.openStorage("data")!, 500);
    const { records } = decodeFile("replay", fixture("v1/herd.replay"));
    replayFiles.begin(records.slice(0, 2));
    for (const record of records.slice(2, -1)) replayFiles.add(record);
    await replayFiles.end();
    const files = [...(await farm.files("Ada", "replays")).values()];
    expect(await Promise.all(files.map((bytes) => openReplay(herd, bytes)))).toMatchObject([
      { start: 0, length: 100 },
      { start: 100, length: 134 },
    ]);
  });

  test("that fails gives one warning, and the match and its replay go on", async () => {
    const farm = new Farm();
    const machine = farm.network.machine("Ada");
    const process = machine.currentProcess();
    const storage = { ...process.openStorage("data")!, append: () => Promise.reject(new Error("The disk is full.")) };
    const platform = new Proxy(process, {
      get: (target, key) =>
        key === "openStorage" ? () => storage : key === "currentProcess" ? undefined : bound(target, key),
    });
    const ada = await farm.host("Ada", { dataDir: "data", platform });
    const truth = watch(ada);
    await farm.advance(10_000);
    expect(machine.warnings).toEqual([expect.stringMatching(/memory only.*disk is full/)]);
    expect(playThrough(await farm.replayOf(ada))).toEqual(truth);
  });
});

function bound(object: object, key: string | symbol): unknown {
  const value: unknown = Reflect.get(object, key);
  return typeof value === "function" ? value.bind(object) : value;
}
