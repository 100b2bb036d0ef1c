import type { Random } from "lockstride";

/** Units of twelve numbers, four of them fractions that hardly compress. */
export function makeUnits(count: number, random: Random) {
  return Array.from({ length: count }, (_, id) => ({
    id,
    owner: id % 8,
    hp: 100,
    kind: random.int(0, 20),
    x: random.float() * 1000,
    y: random.float() * 1000,
    dx: random.float(),
    dy: random.float(),
    goalX: random.int(0, 1000),
    goalY: random.int(0, 1000),
    target: random.int(0, 9999),
    reload: random.int(0, 30),
  }));
}
