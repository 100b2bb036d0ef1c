import { t } from "lockstride";
import { describe, expect, test } from "vitest";
import { Pen } from "../fixtures/herd.ts";
import { failure } from "./failure.ts";
import { differingTicks, Farm, fixture, variant, watch } from "./farm.ts";

const seats = (match: { players: readonly { seat: number; name: string }[] }) =>
  match.players.map(({ seat, name }) => `${seat} ${name}`);

/** Ada and Bo have lasting identities, and Cy has not. */
async function saveOfThree(): Promise<Uint8Array> {
  const farm = new Farm();
  const ada = await farm.host("Ada", { identity: "secret of Ada", options: { size: 7 } });
  await farm.join("Bo", { identity: "secret of Bo", profile: { colour: "blue" } });
  await farm.join("Cy");
  await farm.advance(1000);
  return farm.run(ada.save());
}

describe("a save", () => {
  test("has the same future as its match, with its content and options", async () => {
    const first = new Farm();
    const options = { identity: "secret of Ada", options: { size: 7 }, content: { map: Uint8Array.of(9) } };
    const original = await first.host("Ada", options);
    original.send("feed", { unit: 0, amount: 4 });
    await first.advance(2000);
    const save = await first.run(original.save());
    const future = watch(original);
    await first.advance(4000);

    const second = new Farm();
    const loaded = await second.host("Ada", { identity: "secret of Ada", save, seed: 2 });
    const replayed = watch(loaded);
    await second.advance(3000);
    expect(replayed.size).toBeGreaterThan(50);
    expect(differingTicks(replayed, future)).toEqual([]);
    expect(loaded.options.size).toBe(7);
    expect(loaded.state.pen).toBeInstanceOf(Pen);
  });

  test("gives seats back by identity, and never by name", async () => {
    const farm = new Farm();
    const bo = await farm.host("Robert", { identity: "secret of Bo", save: await saveOfThree() });
    const impostor = await farm.join("Ada");
    const cy = await farm.join("elsewhere", { name: "Cy" });
    const ada = await farm.join("Lovelace", { identity: "secret of Ada" });
    await farm.advance(500);
    expect([ada.seat, bo.seat, cy.seat, impostor.seat]).toEqual([0, 1, 4, 3]);
    expect(bo.players[1]!.profile.colour).toBe("blue");
    expect(bo.state.units.map(({ owner }) => owner)).toEqual([0, 1, 2, 3, 4]);
  });

  test("holds an absent player's seat, then removes it, and takes the player back later", async () => {
    const farm = new Farm();
    const ada = await farm.host("Ada", { identity: "secret of Ada", save: await saveOfThree(), seatHoldMs: 5000 });
    ada.start();
    await farm.advance(2000);
    expect(ada.players.map(({ connected }) => connected)).toEqual([true, false, false]);
    expect(ada.status).toBe("running");
    await farm.advance(5000);
    expect(seats(ada)).toEqual(["0 Ada"]);
    expect((await farm.join("Bo", { identity: "secret of Bo" })).seat).toBe(1);
    expect(ada.state.diary.at(-1)).toMatch(/^back 1/);
  });

  test("can wait in a lobby, where its players have their old seats", async () => {
    const farm = new Farm();
    const bo = await farm.host("Bo", { identity: "secret of Bo", save: await saveOfThree(), lobby: true });
    const others = [
      await farm.join("Di"),
      await farm.join("Cy"),
      await farm.join("Ada", { identity: "secret of Ada" }),
    ];
    expect([bo.status, bo.options.size]).toEqual(["lobby", 7]);
    expect(others.map(({ seat }) => seat)).toEqual([3, 2, 0]);
    for (const match of others) match.ready();
    await farm.advance(500);
    bo.start();
    await farm.advance(1000);
    expect(seats(others[0]!)).toEqual(["0 Ada", "1 Bo", "2 Cy", "3 Di"]);
    expect(others[0]!.state.units.map(({ owner }) => owner)).toEqual([0, 1, 2, 3]);
  });

  test("may be a Buffer inside a larger one, or an ArrayBuffer", async () => {
    const bytes = await saveOfThree();
    for (const save of [Buffer.concat([Buffer.alloc(3), bytes]).subarray(3), bytes.slice().buffer]) {
      expect((await new Farm().host("Ada", { save: save as Uint8Array })).options.size).toBe(7);
    }
  });

  test.each<[string, (save: Uint8Array) => Uint8Array, string, RegExp]>([
    ["empty", () => new Uint8Array(0), "bad-file", /empty/],
    ["cut", (save) => save.subarray(0, -1), "bad-file", /cut short/],
    ["damaged", (save) => save.map((byte, at) => byte ^ Number(at === 40)), "bad-file", /integrity check/],
    ["too long", (save) => Uint8Array.of(...save, 1), "bad-file", /past its end/],
    ["foreign", () => new TextEncoder().encode('{"units":[]}'), "bad-file", /not a Lockstride save/],
    ["a replay", () => fixture("v1/herd.replay"), "bad-file", /a replay, not a save.*openReplay/],
    ["newer", (save) => save.map((byte, at) => (at === 8 ? byte + 1 : byte)), "incompatible", /version 3.*Update/],
  ])("is refused with the cause when it is %s", async (_, spoil, code, message) => {
    const save = spoil(await saveOfThree());
    await expect(new Farm().host("Ada", { save })).rejects.toEqual(failure(code, message));
  });
});

describe("numbered saves", () => {
  test.each([undefined, "data"])("load in mid-match for everyone, with dataDir %s", async (dataDir) => {
    const farm = new Farm();
    const ada = await farm.host("Ada", { dataDir });
    const bo = await farm.join("Bo");
    const eve = await farm.join("Eve", { spectate: true });
    await farm.advance(1000);
    const savedTick = ada.tick;
    (await farm.run(ada.save(999))).fill(0);
    bo.send("feed", { unit: 1, amount: 9 });
    const cy = await farm.join("Cy");
    await farm.advance(5000);
    expect(bo.state.units[1]!.hp).toBe(109);

    await farm.run(ada.load(999));
    await farm.advance(500);
    bo.send("feed", { unit: 1, amount: 1 });
    const [truth, ...others] = [ada, bo, cy, eve].map(watch);
    await farm.advance(1000);
    expect(ada.tick - savedTick).toBeLessThan(35);
    for (const moments of others) expect(differingTicks(new Map([...moments].slice(5)), truth!)).toEqual([]);
    expect(cy.state.units.map(({ hp }) => hp)).toEqual([100, 101, 100]);
    expect([...(await farm.files("Ada", "saves")).keys()]).toEqual(dataDir ? ["999.save"] : []);
  });

  test("outlive the process in a data folder", async () => {
    const farm = new Farm();
    const first = await farm.host("Ada", { dataDir: "data" });
    first.send("feed", { unit: 0, amount: 3 });
    await farm.advance(500);
    await farm.run(first.save(0));
    farm.network.machine("Ada").crash();
    const second = await farm.host("Ada", { dataDir: "data" });
    await farm.run(second.load(0));
    await farm.advance(500);
    expect(second.state.units).toEqual([{ owner: 0, hp: 103 }]);
  });

  test("refuse other numbers, a missing save, and a load by anyone but the master", async () => {
    const farm = new Farm();
    const ada = await farm.host("Ada");
    const bo = await farm.join("Bo");
    for (const number of [-1, 1000, 1.5, Number.NaN, "../identity" as never]) {
      await expect(farm.run(ada.save(number))).rejects.toEqual(failure("invalid-option", /0 to 999/));
      await expect(farm.run(ada.load(number))).rejects.toEqual(failure("invalid-option", /0 to 999/));
    }
    await expect(farm.run(ada.load(4))).rejects.toEqual(failure("bad-file", /no save 4/));
    await farm.run(bo.save(1));
    await expect(farm.run(bo.load(1))).rejects.toEqual(failure("not-allowed", /master/));
  });
});

describe("another version's save", () => {
  const load = (changes: object, save = fixture("v1/herd.save")) =>
    new Farm(variant(changes)).host("Ada", { identity: "secret of Ada", save });

  test("reaches migrate although options, profile and classes have changed", async () => {
    const given: unknown[] = [];
    const farm = new Farm(
      variant({
        version: "2.0.0",
        options: {
          fog: t.bool().default(true),
          size: t.int(1, 9),
          weather: t.object({ rain: t.enum(["none", "hail"]) }),
        },
        profile: { colour: t.enum(["pink", "red"]), team: t.int(0, 9) },
        classes: {},
        migrate(old: { pen: object }, fromVersion: string) {
          given.push(fromVersion, old.pen);
          return { ...old, pen: { gates: 2 } };
        },
      }),
    );
    const ada = await farm.host("Ada", { identity: "secret of Ada", save: fixture("v1/herd.save") });
    const truth = watch(ada);
    const bo = await farm.join("Bo");
    const moments = watch(bo);
    await farm.advance(1000);
    expect(given).toStrictEqual(["1.0.0", { gates: 1 }]);
    expect(bo.options).toEqual({ fog: true, size: 5, weather: { rain: "none" } });
    expect(bo.players[1]).toMatchObject({ seat: bo.seat, profile: { colour: "pink", team: 2 } });
    expect(bo.state.pen).toEqual({ gates: 2 });
    expect(differingTicks(moments, truth)).toEqual([]);
  });

  test("hands migrate what a foreign class saved, when today's cannot load it", async () => {
    const classes = { Pen: { class: Pen, save: (pen: Pen) => [pen.gates], load: () => new Pen() } };
    const farm = new Farm(variant({ classes }));
    const old = await farm.host("Ada");
    await farm.advance(200);
    const save = await farm.run(old.save());
    const migrate = (state: { pen: unknown }) => ({ ...state, map: state.pen, pen: null });
    const choosy = { Pen: { ...classes.Pen, load: () => JSON.parse("") } };
    for (const today of [{}, choosy]) {
      expect((await load({ version: "2", classes: today, migrate }, save)).state.map).toEqual({ saved: [1] });
    }
  });

  test.each<[string, object, RegExp]>([
    ["is of another game", { name: "flock" }, /"herd", not of "flock"/],
    ["has no migrate", { version: "2" }, /herd 1\.0\.0.*migrate/],
    ["makes migrate throw", { version: "2", migrate: () => JSON.parse("") }, /migrate failed.*1\.0\.0.*JSON/],
    ["gets nothing from migrate", { version: "2", migrate() {} }, /migrate failed.*Return the new state/],
    ["gets a function from migrate", { version: "2", migrate: () => ({ on() {} }) }, /state\.on is a function/],
    ["holds a class that went without a new version", { classes: {} }, /class "Pen".*new version/],
  ])("is incompatible when it %s", async (_, changes, message) => {
    await expect(load(changes)).rejects.toEqual(failure("incompatible", message));
  });
});
