// koota. An entity's number includes its world's, which differs between machines. So the rules go by ids of their own,
// and never store an entity.

import {
  $internal,
  type ConfigurableTrait,
  createWorld,
  type Entity,
  IsExcluded,
  type Relation,
  relation,
  type Trait,
  trait,
} from "koota";
import { defineGame, t } from "lockstride";

const Position = trait({ x: 0 });
const Fuse = trait({ ticks: 0 });
const Follows = relation({ store: { pull: 0 } });

// The glue

const Id = trait({ id: 0 });
const TRAITS: Trait[] = [Id, Position, Fuse];
const RELATIONS: Relation[] = [Follows];
const KNOWN: Trait[] = [IsExcluded, ...TRAITS, ...RELATIONS.map((one) => one[$internal].trait)];

/** The order of koota's own results depends on the world's history, which a joiner lacks. */
const byId = (a: Entity, b: Entity): number => a.get(Id)!.id - b.get(Id)!.id;
const targets = (entity: Entity, one: Relation): Entity[] => entity.targetsFor(one).sort(byId);

class Ecs {
  readonly world = createWorld();
  constructor(public nextId = 0) {}
  spawn(...traits: ConfigurableTrait[]): Entity {
    return this.world.spawn(Id({ id: this.nextId++ }), ...traits);
  }
}

function save({ world, nextId }: Ecs) {
  const entities = [...world.query(Id).sort(byId)];
  if ([...world.traits].some((one) => !KNOWN.includes(one))) throw new Error("List each trait and relation.");
  // The world is an entity too.
  if (world.entities.length > entities.length + 1 || KNOWN.some((one) => one !== IsExcluded && world.has(one))) {
    throw new Error("Put traits only on entities from ecs.spawn.");
  }
  const rows = entities.map((entity) => ({
    traits: TRAITS.map((one) => entity.has(one) && (entity.get(one) ?? {})),
    pairs: RELATIONS.map((one) => targets(entity, one).map((to) => [to.get(Id)!.id, entity.get(one(to))] as const)),
  }));
  return { nextId, rows };
}

function load({ nextId, rows }: ReturnType<typeof save>): Ecs {
  const ecs = new Ecs(nextId);
  const made = rows.map(({ traits }) =>
    ecs.world.spawn(...TRAITS.flatMap((one, i) => (traits[i] ? [one(traits[i])] : []))),
  );
  const ofId = new Map(made.map((entity) => [entity.get(Id)!.id, entity]));
  for (const [at, { pairs }] of rows.entries()) {
    made[at]!.add(...RELATIONS.flatMap((one, i) => pairs[i]!.map(([id, data]) => one(ofId.get(id)!, data))));
  }
  return ecs;
}

// koota allows 16 worlds at a time.
const classes = { Ecs: { class: Ecs, save, load, free: (ecs: Ecs) => ecs.world.destroy() } };

// The game: sparks drift with the players' wind, and after the sparks before them, until they burn out.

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
      for (const leader of targets(entity, Follows)) position.x += entity.get(Follows(leader))!.pull;
      if (--fuse.ticks === 0) entity.destroy();
    });
  },
  commands: (command) => ({
    spawn: command({
      run({ ecs }, _, { random }) {
        const leaders = [...ecs.world.query(Fuse).sort(byId)].slice(-3);
        const follows = leaders.map((leader) => Follows(leader, { pull: random.float() }));
        ecs.spawn(Position, Fuse({ ticks: random.int(10, 60) }), ...follows);
      },
    }),
  }),
});
