// miniplex. Its entities are plain objects, so a world is saved as their list. They may refer to each other.
// `world.id` counts on one machine only: give an entity an id of your own if a command has to name it.

import { defineGame, t } from "lockstride";
import { type Query, World } from "miniplex";

interface Entity {
  x?: number;
  fuse?: number;
}

// The glue

const classes = {
  World: {
    class: World,
    save: (world: World<Entity>) => world.entities,
    load: (entities: Entity[]) => new World(entities),
  },
};

/** A query's own order depends on its history, which a joiner lacks. The world's order is saved. */
function inOrder<E>(query: Query<E>): E[] {
  query.connect();
  return query.world.entities.filter((entity) => query.has(entity));
}

// The game: sparks drift with the players' wind, and some catch fire and burn out.

export default defineGame({
  name: "miniplex-sparks",
  version: "1.0.0",
  classes,
  input: { wind: t.int(-1, 1) },
  setup: () => ({ world: new World<Entity>() }),
  step({ world }, { players, random }) {
    const wind = players.reduce((sum, { input }) => sum + input.wind, 0);
    for (const spark of inOrder(world.with("x"))) {
      spark.x += wind + random.float();
      if (random.int(1, 10) === 1) world.addComponent(spark, "fuse", 40);
    }
    for (const spark of inOrder(world.with("fuse"))) {
      spark.fuse -= random.int(0, 2);
      if (spark.fuse <= 0) world.remove(spark);
    }
  },
  commands: (command) => ({ spawn: command({ run: ({ world }) => world.add({ x: 0 }) }) }),
});
