import type { Random } from "lockstride";
import { constants } from "./constants.ts";
import type { State } from "./state.ts";

const MEAN_TICKS_BETWEEN_ORDERS = 20;

/** Gives about one order a second, as a busy player does. */
export function testBot(state: State, seat: number, random: Random) {
  if (random.int(1, MEAN_TICKS_BETWEEN_ORDERS) > 1) return undefined;
  const everyone = [...state.units.values()];
  const units = everyone.filter((unit) => unit.owner === seat && random.int(0, 3) > 0).map((unit) => unit.id);
  const enemies = everyone.filter((unit) => unit.owner !== seat);
  if (units.length === 0) return undefined;
  const roll = random.int(1, 10);
  if (roll === 1) return ["stop", { units }] as const;
  if (roll > 4 && enemies.length > 0) return ["attack", { units, target: random.pick(enemies).id }] as const;
  return ["move", { units, x: random.int(0, constants.width), y: random.int(0, constants.height) }] as const;
}
