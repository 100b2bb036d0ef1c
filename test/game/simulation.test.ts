import { expect, test } from "vitest";
import { defineGame } from "../../src/game/define.ts";
import { t } from "../../src/game/fields.ts";
import { rulebookOf } from "../../src/game/rulebook.ts";
import { Simulation, type SimulationData, type SimulationObserver } from "../../src/game/simulation.ts";
import type { Context } from "../../src/game/types.ts";
import { decodeState, encodeState } from "../../src/state/snapshot.ts";

const player = { seat: 0, name: "Ada", admin: false, computer: true, profile: { picks: [1] } };
const surroundings = { options: { sizes: [1] }, content: { map: Uint8Array.of(1) }, players: [player] };
const silent: SimulationObserver = { event() {}, rejected() {}, trace() {} };
const shapes = { options: { sizes: t.list(t.int(0, 9), 9) }, profile: { picks: t.list(t.int(0, 9), 9) } };
type Ctx = Context<typeof shapes>;

function start(step: (kept: unknown[], ctx: Ctx) => unknown, observer: Partial<SimulationObserver> = {}) {
  const rulebook = rulebookOf(
    defineGame({
      name: "test",
      version: "1",
      ...shapes,
      setup: (ctx) => ({ map: ctx.content.map!.fill(7), kept: [] as unknown[] }),
      onJoin: (_, { name }, ctx) => ctx.trace(name),
      step: (state, ctx) => step(state.kept, ctx),
      commands: (command) => ({
        note: command({
          args: { n: t.int(0, 9) },
          check: (_, { n }) => n > 0 || "zero",
          run: (state, { n }, ctx) => state.kept.push([ctx.player.seat, n]),
        }),
        loop: command({ run: (_, __, ctx) => ctx.run(0, "loop") }),
      }),
    }),
  );
  return { rulebook, simulation: Simulation.setup(rulebook, 1, surroundings, { ...silent, ...observer }) };
}

function tick(simulation: Simulation): number[] {
  simulation.advance();
  simulation.step();
  return [simulation.hashState(), simulation.takeActivityHash()];
}

test("a restored simulation has the same future, even if the game stores and changes what ctx gave it", () => {
  const { rulebook, simulation } = start((kept, ctx) => {
    ctx.options.sizes.push(ctx.random.int(0, 9));
    ctx.players[0]!.profile.picks.push(ctx.tick);
    kept.push(ctx.options, ctx.players, ctx.players[0]);
  });
  tick(simulation);
  simulation.join(player, false);
  const data = decodeState(encodeState(simulation.data(), rulebook.classes), rulebook.classes);
  expect(Simulation.isData(data)).toBe(true);
  const restored = Simulation.restore(rulebook, data as SimulationData, surroundings, silent);
  for (let round = 0; round < 3; round++) expect(tick(restored)).toEqual(tick(simulation));
  expect(restored.state).toEqual(simulation.state);
  expect(surroundings).toMatchObject({
    options: { sizes: [1] },
    content: { map: Uint8Array.of(1) },
    players: [{ profile: { picks: [1] } }],
  });
});

test.each([{ tick: -1 }, { tick: 0.5 }, { state: 1 }, { random: [0, 0, 0, 0] }, { random: [1, 2, 3] }, { ended: 1 }])(
  "data with %o is not taken",
  (change) => {
    expect(Simulation.isData({ ...start(() => {}).simulation.data(), ...change })).toBe(false);
  },
);

test("the activity hash covers draws, traces and the result, for one tick", () => {
  const steps: ((ctx: Ctx) => unknown)[] = [
    () => {},
    (ctx) => ctx.random.float(),
    (ctx) => ctx.trace(),
    (ctx) => ctx.trace(1, 2),
    (ctx) => ctx.trace(2, 1),
    (ctx) => ctx.trace({ hp: 1 }),
    (ctx) => ctx.end(),
    (ctx) => ctx.end("won"),
  ];
  const simulations = steps.map((step) => start((_, ctx) => ctx.tick === 1 && step(ctx)).simulation);
  expect(new Set(simulations.map((simulation) => tick(simulation)[1])).size).toBe(steps.length);
  expect(tick(simulations[3]!)).toEqual(tick(simulations[0]!));
});

test("ctx.run goes through the checks at once", () => {
  const refusals: unknown[] = [];
  const { simulation } = start(
    (kept, ctx) => kept.push(ctx.run(0, "note", { n: 1 }), ctx.run(0, "note", { n: 0 }), ctx.run(1, "note", { n: 1 })),
    { rejected: (seat, name, args, { rule }) => refusals.push([seat, name, args, rule]) },
  );
  tick(simulation);
  expect(simulation.state).toMatchObject({ kept: [[0, 1], true, false, false] });
  expect(refusals).toEqual([
    [0, "note", { n: 0 }, "C4"],
    [1, "note", { n: 1 }, "C1"],
  ]);
});

test.each<[(ctx: Ctx) => unknown, RegExp]>([
  [() => JSON.parse("{"), /^The game failed at tick 1 in step: /],
  [(ctx) => ctx.run(0, "note", { n: 10 }), /in step: ctx.run of "note": n must be/],
  [(ctx) => ctx.run(0, "loop"), /^The game failed at tick 1 in the command "loop" of seat 0: ctx.run is nested more/],
  [() => Promise.reject(new Error("late")), /in step: it returned a promise/],
])("a failure in the rules names its tick and place (%#)", (step, message) => {
  const { simulation } = start((_, ctx) => step(ctx));
  expect(() => tick(simulation)).toThrow(
    expect.objectContaining({ code: "game-error", message: expect.stringMatching(message), cause: expect.any(Error) }),
  );
});

test("a kept ctx is of no use to drawing code, not even in a listener", () => {
  let kept!: Ctx;
  let attempts = 0;
  function draw(): void {
    const { random, run, emit, end, trace } = kept;
    const uses = [() => random.int(0, 9), random.float, () => random.pick([1, 2]), () => random.shuffle([1, 2])];
    for (const use of [...uses, () => run(0, "note", { n: 1 }), () => emit(1), end, trace]) {
      expect(use).toThrow("outside the game's rules");
      attempts++;
    }
  }
  const { simulation } = start(
    (_, ctx) => {
      kept = ctx;
      ctx.emit("boom");
    },
    { event: draw },
  );
  const untouched = start(() => {}).simulation;
  expect(tick(simulation)).toEqual(tick(untouched));
  draw();
  expect(simulation.data()).toEqual(untouched.data());
  expect(attempts).toBe(16);
});
