// Rapier. Only its `-deterministic` builds promise the same results on every machine.

import RAPIER from "@dimforge/rapier2d-deterministic-compat";
import { defineGame, t } from "lockstride";

// The glue

// Rules cannot wait, so the WebAssembly is ready before the game exists.
await RAPIER.init();

const classes = {
  World: {
    class: RAPIER.World,
    save: (world: RAPIER.World) => world.takeSnapshot(),
    load: (bytes: Uint8Array) => RAPIER.World.restoreSnapshot(bytes),
    free: (world: RAPIER.World) => world.free(),
  },
};

// The game: crates fall on a floor, and the players' wind blows them about.

const TICK_RATE = 30;
const MAX_CRATES = 6;

export default defineGame({
  name: "rapier-crates",
  version: "1.0.0",
  tickRate: TICK_RATE,
  classes,
  input: { wind: t.int(-1, 1) },
  setup() {
    const world = new RAPIER.World({ x: 0, y: -9.81 });
    world.timestep = 1 / TICK_RATE;
    world.createCollider(RAPIER.ColliderDesc.cuboid(100, 1));
    // Handles, since a body object belongs to one world, and a snapshot makes a new one.
    return { world, crates: [] as RAPIER.RigidBodyHandle[] };
  },
  step({ world, crates }, { players }) {
    const wind = players.reduce((sum, { input }) => sum + input.wind, 0);
    for (const handle of crates) world.getRigidBody(handle).applyImpulse({ x: wind / 10, y: 0 }, true);
    world.step();
  },
  commands: (command) => ({
    spawn: command({
      run({ world, crates }, _, { random }) {
        if (crates.length === MAX_CRATES) world.removeRigidBody(world.getRigidBody(crates.shift()!));
        const crate = world.createRigidBody(RAPIER.RigidBodyDesc.dynamic().setTranslation(random.float(), 3));
        world.createCollider(RAPIER.ColliderDesc.cuboid(0.5, 0.5), crate);
        crates.push(crate.handle);
      },
    }),
  }),
});
