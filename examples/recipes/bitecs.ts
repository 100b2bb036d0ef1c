// bitecs. Its world hides functions and caches under a symbol, so the state holds a class that can rebuild one.
// Relations are refused: what their wildcards match, and the ids that their removal frees, depend on the world's history.
// Keep the other entity's id in a component instead.

import { addEntity, createEntityIndex, createWorld, getEntityComponents, query, removeEntity } from "bitecs";
import { defineGame, t } from "lockstride";

/** Each world has arrays of its own, since a machine holds several worlds at once. */
const makeComponents = () => ({ Position: { x: [] as number[] }, Fuse: { ticks: [] as number[] } });

// The glue

class Ecs {
  readonly world;
  constructor(
    readonly index = createEntityIndex(),
    readonly components = makeComponents(),
  ) {
    this.world = createWorld(index);
  }
  /** The order of bitecs's own results depends on the world's history, which a joiner lacks. */
  query(...components: object[]): number[] {
    return [...query(this.world, components)].sort((a, b) => a - b);
  }
}

function save({ world, index, components }: Ecs) {
  const all: object[] = Object.values(components);
  const ids = index.dense.slice(0, index.aliveCount);
  const entities = ids.map((id) => getEntityComponents(world, id).map((one) => all.indexOf(one)));
  if (entities.flat().includes(-1)) throw new Error("Relations, prefabs and unlisted components cannot be saved.");
  return { index, components, entities };
}

function load({ index, components, entities }: ReturnType<typeof save>): Ecs {
  // With none alive, the index hands out the same ids again, in their order.
  const ecs = new Ecs({ ...index, aliveCount: 0 }, components);
  const all = Object.values(components);
  for (const places of entities) addEntity(ecs.world, ...places.map((place) => all[place]));
  return ecs;
}

const classes = { Ecs: { class: Ecs, save, load } };

// The game: sparks drift with the players' wind until they burn out.

export default defineGame({
  name: "bitecs-sparks",
  version: "1.0.0",
  classes,
  input: { wind: t.int(-1, 1) },
  setup: () => ({ ecs: new Ecs() }),
  step({ ecs }, { players, random }) {
    const { Position, Fuse } = ecs.components;
    const wind = players.reduce((sum, { input }) => sum + input.wind, 0);
    for (const id of ecs.query(Position)) Position.x[id]! += wind + random.float();
    for (const id of ecs.query(Fuse)) if (--Fuse.ticks[id]! === 0) removeEntity(ecs.world, id);
  },
  commands: (command) => ({
    spawn: command({
      run({ ecs }, _, { random }) {
        const { Position, Fuse } = ecs.components;
        const id = addEntity(ecs.world, Position, Fuse);
        Position.x[id] = 0;
        Fuse.ticks[id] = random.int(10, 60);
      },
    }),
  }),
});
