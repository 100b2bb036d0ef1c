import { simulate } from "lockstride/testing";
import { expect, test } from "vitest";
import herd from "../fixtures/herd.ts";
import { Farm, fixture, variant } from "./farm.ts";

const save = fixture("v1/herd.save");
const failure = (code: string, words: string) =>
  expect.objectContaining({ code, message: expect.stringContaining(words) });

test("simulate goes on from a save as its match does", async () => {
  const farm = new Farm();
  const ada = await farm.host("Ada", { content: { map: Uint8Array.of(7) }, options: { size: 5 } });
  ada.addComputer({ profile: { team: 2 } });
  await farm.join("Bo");
  await farm.advance(500);
  const world = simulate(herd, { save: await ada.save() });
  expect([world.tick, world.state]).toStrictEqual([ada.tick, ada.state]);
  expect(ada.players).toMatchObject(world.players);
  await farm.advance(1000);
  world.step(ada.tick - world.tick);
  expect(world.state).toStrictEqual(ada.state);
});

test("with its seats: former players can return, and newcomers get new numbers", () => {
  const world = simulate(herd, { save });
  expect(world.players.map(({ seat, name, admin }) => [seat, name, admin])).toEqual([
    [0, "Ada", true],
    [1, "Bo", false],
  ]);
  world.rejoin(2);
  expect(world.join()).toBe(3);
  world.as(2).send("feed", { unit: 2, amount: 4 });
  world.step();
  expect(world.state.diary.slice(4)).toEqual(["back 2 at 134", "join 3 at 134"]);
  expect(world.state.units[2]!.hp).toBe(104);
});

test("of another version through migrate, with its options", () => {
  const step = (state, ctx) => Object.assign(state, { size: ctx.options.size });
  expect(() => simulate(variant({ version: "2" }), { save })).toThrow(failure("incompatible", "add migrate"));
  const world = simulate(variant({ version: "2", step, migrate: (old, from) => ({ ...old, from }) }), { save });
  world.step();
  expect(world.state).toMatchObject({ from: "1.0.0", size: 5, map: 7 });
});

test.each([{ seed: 1 }, { players: 2 }, { options: {} }, { content: {} }])("a save conflicts with %o", (given) => {
  const [key] = Object.keys(given);
  expect(() => simulate(herd, { save, ...given })).toThrow(failure("invalid-option", `A save has its own ${key}`));
});

test("a seed beside a save decides what the bots do", () => {
  const game = variant({ testBot: (_state, seat, random) => ["feed", { unit: seat, amount: random.int(1, 9) }] });
  const [one, other] = [1, 2].map((seed) => simulate(game, { save, seed, bots: true }));
  for (const world of [one, other]) world!.step(20);
  expect(one!.state.luck).toBe(other!.state.luck);
  expect(one!.state.units).not.toEqual(other!.state.units);
});

test("what is no save is refused by its cause", () => {
  expect(() => simulate(herd, { save: fixture("v1/herd.replay") })).toThrow(
    failure("bad-file", "a replay, not a save"),
  );
  expect(() => simulate(herd, { save: "herd.save" as never })).toThrow(failure("bad-file", "must be bytes"));
});
