import { defineGame, openReplay, t } from "lockstride";
import { simulate } from "lockstride/testing";
import { expect, test } from "vitest";
import { Table } from "../match/harness.ts";

/** Each call is another machine's copy of the modules. */
function load({ version = "1", kinds = ["tank", "scout"], migrate } = {}) {
  const handlers = { walk: (unit) => unit.x++, rest: () => {} };
  const types = Object.fromEntries(
    kinds.map((name) => [name, Object.freeze({ name, speed: name.length, act: handlers.walk })]),
  );
  const constants = { types, handlers, byId: new Map([[7, Object.freeze(["seven"])]]), loose: { hp: 1 } };
  const game = defineGame({
    name: "handlers",
    version,
    constants,
    migrate,
    setup: () => ({
      units: Array.from({ length: 300 }, () => ({ x: 0, act: handlers.walk })),
      type: types.tank,
      seen: new Map([[types.scout, handlers.rest]]),
      label: constants.byId.get(7),
      loose: constants.loose,
      tankTicks: 0,
    }),
    step(state) {
      for (const unit of state.units) unit.act(unit);
      if (state.type === types.tank && state.seen.get(types.scout) === handlers.rest) state.tankTicks++;
    },
    commands: (command) => ({
      rest: command({
        args: { unit: t.int(0, 299) },
        run: (state, { unit }) => (state.units[unit].act = handlers.rest),
      }),
      stray: command({ run: (state) => (state.units[0].act = () => {}) }),
    }),
  });
  return { game, constants };
}

test("functions and frozen objects are the very same after a snapshot, a rollback and a seek", async () => {
  const [host, joiner] = [load(), load()];
  const table = new Table({}, host.game);
  const a = await table.host();
  await table.advance(500);
  const b = await table.join("b", { predict: true }, a, joiner.game);
  a.send("rest", { unit: 5 });
  await table.expectInSync();
  const replay = await openReplay(joiner.game, await a.replay());
  replay.seek(replay.length);
  for (const { state, tick } of [b, b.predicted, replay]) {
    expect(state.tankTicks).toBe(tick);
    expect(state.units[5].act).toBe(joiner.constants.handlers.rest);
    expect(state.label).toBe(joiner.constants.byId.get(7));
    expect(state.loose).not.toBe(joiner.constants.loose);
  }
});

test("the checksum tells two functions apart", () => {
  const { game, constants } = load();
  const world = simulate(game);
  const before = world.checksum;
  world.state.units[299].act = constants.handlers.rest;
  expect(world.checksum).not.toBe(before);
});

test("any other function is refused, with what to do", () => {
  const world = simulate(load().game);
  world.as(0).send("stray");
  expect(() => world.step()).toThrow(
    "state.units[0].act is a function that is not in the game's `constants`. Add it there",
  );
});

test("a save finds its constants by their paths, and migrate learns of one that is gone", async () => {
  const table = new Table({}, load().game);
  const save = await (await table.host()).save();
  const open = (changes, name) => {
    const edited = load(changes);
    table.game = edited.game;
    return table.host({ save, lobby: false }, name).then((match) => ({ match, ...edited }));
  };
  const { match, constants } = await open({ kinds: ["gunship", "scout", "tank"] }, "b");
  expect(match.state.type).toBe(constants.types.tank);
  await expect(open({ kinds: ["scout"] }, "c")).rejects.toThrow(
    '"constants.types.tank" is no function or frozen object',
  );
  const migrated = await open({ version: "2", kinds: ["scout"], migrate: (old) => old }, "d");
  expect(migrated.match.state.type).toEqual({ constant: "constants.types.tank" });
});
