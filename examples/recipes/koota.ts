// koota. An entity's number includes its world's, which differs between machines. So the rules go by ids of their own,
// and never store an entity. What `Added`, `Removed` and `Changed` have tracked is not saved, and neither are relations.

import { type ConfigurableTrait, createWorld, type Entity, type Trait, trait } from "koota";
import { defineGame, t } from "lockstride";

const Position = trait({ x: 0 });
const Fuse = trait({ ticks: 0 });

// The glue

const Id = trait({ id: 0 });
const TRAITS: Trait[] = [Id, Position, Fuse];

/** The order of koota's own results depends on the world's history, which a joiner lacks. */
const byId = (a: Entity, b: Entity): number => a.get(Id)!.id - b.get(Id)!.id;

class Ecs {
  readonly world = createWorld();
  constructor(public nextId = 0) {}
  spawn(...traits: ConfigurableTrait[]): Entity {
    return this.world.spawn(Id({ id: this.nextId++ }), ...traits);
  }
}

function save({ world, nextId }: Ecs) {
  const entities = [...world.query(Id).sort(byId)];
  return { nextId, rows: entities.map((entity) => TRAITS.map((one) => entity.has(one) && (entity.get(one) ?? {}))) };
}

function load({ nextId, rows }: ReturnType<typeof save>): Ecs {
  const ecs = new Ecs(nextId);
  for (const row of rows) ecs.world.spawn(...TRAITS.flatMap((one, i) => (row[i] ? [one(row[i])] : [])));
  return ecs;
}

// koota allows 16 worlds at a time.
const classes = { Ecs: { class: Ecs, save, load, free: (ecs: Ecs) => ecs.world.destroy() } };

// The game: sparks drift with the players' wind until they burn out.

export default defineGame({
  name: "koota-sparks",
  version: "1.0.0",
  classes,
  input: { wind: t.int(-1, 1) },
  setup: () => ({ ecs: new Ecs() }),
  step({ ecs }, { players, random }) {
    const wind = players.reduce((sum, { input }) => sum + input.wind, 0);
    const sparks = ecs.world.query(Position, Fuse).sort(byId);
    sparks.updateEach(([position, fuse], entity) => {
      position.x += wind + random.float();
      if (--fuse.ticks === 0) entity.destroy();
    });
  },
  commands: (command) => ({
    spawn: command({ run: ({ ecs }, _, { random }) => ecs.spawn(Position, Fuse({ ticks: random.int(10, 60) })) }),
  }),
});
