// matter-js. An engine is plain data, so the state holds it as it is. Listeners are functions, so read collisions from
// `engine.pairs` after an update, and not through `Events.on`.

import { defineGame, t } from "lockstride";
import Matter from "matter-js";

const { Bodies, Body, Common, Composite, Engine } = Matter;

// The glue

/** matter-js keeps these in its modules, where a joiner would not get them and a rollback would not undo them. */
const firstCounters = () => ({
  common: { _nextId: 0, _seed: 0 },
  body: { _nextCollidingGroupId: 1, _nextNonCollidingGroupId: -1, _nextCategory: 1 },
});

/** Put around all that makes a body, a constraint, a composite or a collision group. */
function withCounters<T>(counters: ReturnType<typeof firstCounters>, make: () => T): T {
  Object.assign(Common, counters.common);
  Object.assign(Body, counters.body);
  const made = make();
  for (const key of Object.keys(counters.common)) Reflect.set(counters.common, key, Reflect.get(Common, key));
  for (const key of Object.keys(counters.body)) Reflect.set(counters.body, key, Reflect.get(Body, key));
  return made;
}

// It calls Math.sin and its kin, and times its own updates.
const deterministicGlobals = true;

// The game: crates fall on a floor, and the players' wind blows them about.

const TICK_RATE = 60;
const MAX_CRATES = 6;

export default defineGame({
  name: "matter-crates",
  version: "1.0.0",
  tickRate: TICK_RATE,
  deterministicGlobals,
  input: { wind: t.int(-1, 1) },
  setup() {
    const counters = firstCounters();
    const engine = withCounters(counters, () => Engine.create());
    const floor = withCounters(counters, () => Bodies.rectangle(0, 100, 2000, 40, { isStatic: true }));
    Composite.add(engine.world, floor);
    return { engine, counters };
  },
  step({ engine }, { players }) {
    engine.gravity.x = players.reduce((sum, { input }) => sum + input.wind, 0) / 10;
    Engine.update(engine, 1000 / TICK_RATE);
  },
  commands: (command) => ({
    spawn: command({
      run({ engine: { world }, counters }, _, { random }) {
        const [, ...crates] = world.bodies;
        if (crates.length === MAX_CRATES) Composite.remove(world, crates[0]!);
        const make = () => Bodies.rectangle(random.int(-30, 30), 0, 30, 30, { angle: random.float() });
        Composite.add(world, withCounters(counters, make));
      },
    }),
  }),
});
