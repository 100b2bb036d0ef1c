import RAPIER from "@dimforge/rapier2d-deterministic-compat";
import { defineGame, t } from "lockstride";

// Rules cannot wait, so the WebAssembly is ready before the game exists.
await RAPIER.init();

const TICK_RATE = 30;
export const constants = { width: 20, height: 12, ballRadius: 0.6, crateSize: 0.8, crateRows: 4, kickSpeed: 12 };

export default defineGame({
  name: "crates",
  version: "1.0.0",
  tickRate: TICK_RATE,
  constants,
  classes: {
    World: {
      class: RAPIER.World,
      save: (world: RAPIER.World) => world.takeSnapshot(),
      load: (bytes: Uint8Array) => RAPIER.World.restoreSnapshot(bytes),
      free: (world: RAPIER.World) => world.free(),
    },
  },
  // The state holds each seat's ball by its handle. A body object belongs to one world, and a snapshot makes a new one.
  setup: () => ({ world: buildYard(), balls: new Map<number, RAPIER.RigidBodyHandle>() }),
  onJoin({ world, balls }, { seat }, { random }) {
    const { width, height, ballRadius } = constants;
    const body = RAPIER.RigidBodyDesc.dynamic().setTranslation(random.int(1, width - 1), height - 1);
    const ball = world.createRigidBody(body);
    world.createCollider(RAPIER.ColliderDesc.ball(ballRadius).setRestitution(0.6), ball);
    balls.set(seat, ball.handle);
  },
  onLeave({ world, balls }, { seat }) {
    world.removeRigidBody(world.getRigidBody(balls.get(seat)!));
    balls.delete(seat);
  },
  step: ({ world }) => world.step(),
  commands: (command) => ({
    kick: command({
      args: { x: t.int(-100, 100), y: t.int(-100, 100) },
      run({ world, balls }, { x, y }, { player }) {
        const scale = constants.kickSpeed / 100;
        world.getRigidBody(balls.get(player.seat)!).setLinvel({ x: x * scale, y: y * scale }, true);
      },
    }),
  }),
  testBot: (_state, _seat, random) =>
    random.int(1, TICK_RATE) === 1 ? ["kick", { x: random.int(-100, 100), y: random.int(0, 100) }] : undefined,
});

/** Four walls around a pyramid of crates. */
function buildYard(): RAPIER.World {
  const { width, height, crateSize, crateRows } = constants;
  const world = new RAPIER.World({ x: 0, y: -9.81 });
  world.timestep = 1 / TICK_RATE;
  for (const y of [-1, height + 1])
    world.createCollider(RAPIER.ColliderDesc.cuboid(width, 1).setTranslation(width / 2, y));
  for (const x of [-1, width + 1])
    world.createCollider(RAPIER.ColliderDesc.cuboid(1, height).setTranslation(x, height / 2));
  for (let row = 0; row < crateRows; row++) {
    for (let column = 0; column < crateRows - row; column++) {
      const x = width / 2 + (column - (crateRows - row - 1) / 2) * crateSize;
      const crate = world.createRigidBody(RAPIER.RigidBodyDesc.dynamic().setTranslation(x, (row + 0.5) * crateSize));
      world.createCollider(RAPIER.ColliderDesc.cuboid(crateSize / 2, crateSize / 2), crate);
    }
  }
  return world;
}
