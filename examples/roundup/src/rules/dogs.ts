// The players' dogs run, bark, and scare the sheep near them.
import { type Ctx, type Entity, inOrder, length, MEADOW_RADIUS, onCircle, push, type State } from "./world.ts";

export const BARK_REACH = 8;
const BARK_EVERY = 45;
const BARK_PUSH = 0.7;
const SCARE_REACH = 5;
const SCARE_PUSH = 0.1;
const RUN_PUSH = 0.07;

export function addDog({ world }: State, seat: number): void {
  const position = onCircle(MEADOW_RADIUS - 3, Math.PI / 2 + 2.4 * seat);
  world.add({ position, velocity: { x: 0, z: 0 }, dog: { seat, score: 0, nextBarkTick: 0 } });
}

export function dogOf({ world }: State, seat: number | null): Entity | undefined {
  return world.entities.find(({ dog }) => dog?.seat === seat);
}

export function runDogs(state: State, ctx: Ctx): void {
  const flock = inOrder(state.world.with("sheep").without("penned"));
  for (const entity of inOrder(state.world.with("dog"))) {
    const { dog, position } = entity;
    const { input } = ctx.players.find(({ seat }) => seat === dog.seat)!;
    push(entity, input, RUN_PUSH);

    const isBarking = input.bark && ctx.tick >= dog.nextBarkTick;
    if (isBarking) {
      dog.nextBarkTick = ctx.tick + BARK_EVERY;
      ctx.emit({ kind: "bark", seat: dog.seat, ...position });
    }
    const [reach, strength] = isBarking ? [BARK_REACH, BARK_PUSH] : [SCARE_REACH, SCARE_PUSH];
    for (const scared of flock) {
      const away = { x: scared.position.x - position.x, z: scared.position.z - position.z };
      const nearness = 1 - length(away) / reach;
      if (nearness <= 0) continue;
      push(scared, away, strength * nearness);
      scared.sheep.herder = dog.seat;
    }
  }
}
