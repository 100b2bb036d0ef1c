import { host, join } from "lockstride";
import { checkDeterminism, createNetwork, simulate } from "lockstride/testing";
import { expect, test } from "vitest";
import game from "../../examples/arena/src/game.ts";
import { BREAK_TICKS, RESPAWN_TICKS } from "../../examples/arena/src/rules/rounds.ts";
import { RING_RADIUS } from "../../examples/arena/src/rules/state.ts";

/** Two ships without shields, side by side on a line that has no bumper. */
function duel(options = {}) {
  const world = simulate(game, { seed: 1, players: 2, options });
  const [ada, bo] = [...world.state.ships.values()];
  Object.assign(ada, { x: -100, y: 0 }).timers.shield = 0;
  Object.assign(bo, { x: 0, y: 0 }).timers.shield = 0;
  function tap(seat: number, input: object): void {
    world.as(seat).setInput(input);
    world.step();
    world.as(seat).setInput({ x: 0, y: 0, fire: false, dash: false });
  }
  return { world, ada, bo, tap };
}

test("a hit throws a damaged ship further, and a shielded one not at all", () => {
  function throwOf(damage: number, shield: number): number {
    const { world, bo, tap } = duel();
    Object.assign(bo, { damage }).timers.shield = shield;
    tap(0, { fire: true });
    world.step(90);
    return bo.x;
  }
  expect(throwOf(0, 60)).toBe(0);
  expect(throwOf(0, 0)).toBeGreaterThan(30);
  expect(throwOf(100, 0)).toBeGreaterThan(2 * throwOf(0, 0));
});

test("a dash turns a shot against its sender", () => {
  const { world, ada, bo, tap } = duel();
  ada.x = -300;
  tap(0, { fire: true });
  world.step(7);
  tap(1, { x: -1, dash: true });
  world.step(30);
  expect(world.events.map(({ kind }) => kind)).toEqual(["shot", "dash", "parry", "hit"]);
  expect([ada.damage, bo.damage]).toEqual([10, 0]);
});

test("a dash rams, and has to recharge", () => {
  const { world, bo } = duel();
  world.as(0).setInput({ dash: true });
  world.step(60);
  expect(world.events.map(({ kind }) => kind)).toEqual(["dash", "hit"]);
  expect(bo).toMatchObject({ damage: 20, pushedBy: 0 });
});

test("ships on the same spot part", () => {
  const { world, ada, bo } = duel();
  ada.x = 0;
  world.step(60);
  expect(Math.abs(ada.x - bo.x)).toBeGreaterThan(50);
});

test("the star repairs a ship and triples its shots", () => {
  const { world, ada, tap } = duel();
  ada.damage = 80;
  world.state.star = { x: ada.x, y: ada.y };
  world.step();
  tap(0, { fire: true });
  expect([ada.damage, world.state.star, world.state.shots.length]).toEqual([0, null, 3]);
});

test("a ship that flies out by itself gives no point, and comes back repaired", () => {
  const { world, ada, bo } = duel();
  Object.assign(bo, { x: RING_RADIUS + 1, damage: 50 });
  world.step(1 + RESPAWN_TICKS);
  expect(world.events.map(({ kind }) => kind)).toEqual(["out", "spawn"]);
  expect([ada.points, bo.damage, Math.hypot(bo.x, bo.y) < RING_RADIUS]).toEqual([0, 0, true]);
});

test("a round has one winner, even one who leaves, and the next begins from nothing", () => {
  const { world, ada, bo } = duel({ pointsToWin: 1 });
  Object.assign(ada, { x: -RING_RADIUS - 1, pushedBy: 1 });
  Object.assign(bo, { x: RING_RADIUS + 1, pushedBy: 0 });
  world.step();
  expect([world.state.winner?.seat, ada.points, bo.points]).toEqual([1, 0, 1]);
  world.leave(1);
  world.step(BREAK_TICKS);
  expect(world.state).toMatchObject({ round: 2, winner: null });
});

test("a newcomer gets the colour that is free", () => {
  const world = simulate(game, { players: 8 });
  world.leave(3);
  world.join();
  expect([...world.state.ships.values()].map(({ colour }) => colour)).toEqual([0, 1, 2, 4, 5, 6, 7, 3]);
});

test("one player's shots do not change how another's scatter", () => {
  function shotOfAda(bosInput: object) {
    const { world, bo, tap } = duel();
    bo.x = 300;
    tap(1, bosInput);
    Object.assign(bo, { x: 300, vx: 0 });
    tap(0, { fire: true });
    return world.state.shots.find(({ seat }) => seat === 0)!;
  }
  expect(shotOfAda({ fire: true })).toEqual(shotOfAda({}));
});

test.each([2, 8])("%i computer players finish a round within three minutes", (count) => {
  const world = simulate(game, { seed: 1, players: Array.from({ length: count }, () => ({ computer: true })) });
  while (world.state.round === 1 && world.tick < 180 * 60) world.step(60);
  expect(world.state.round).toBe(2);
});

test("a silent player's ship is marked, and cannot be hit", async () => {
  const network = createNetwork({ seed: 1, latency: 20 });
  const ada = await network.run(host(game, { seed: 1, platform: network.machine("a") }));
  await network.run(join(game, `a:${ada.port}`, { platform: network.machine("b") }));
  network.machine("b").crash();
  await network.advance(5000);
  ada.addComputer();
  await network.advance(20_000);
  expect([...ada.state.ships.values()].map(({ isAway }) => isAway)).toEqual([false, true, false]);
  expect(ada.state.ships.get(1)).toMatchObject({ damage: 0, pushedBy: null });
});

test("the rules are deterministic", async () => {
  expect((await checkDeterminism(game, { ticks: 700 })).findings).toEqual([]);
});
