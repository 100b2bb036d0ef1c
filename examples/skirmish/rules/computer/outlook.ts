// What a computer player goes by. It remembers nothing, so it can take up any position, as `testBot` has to.
import type { Command, InputsOf, Random } from "lockstride";
import { foesOf, isAmong } from "../alliances.ts";
import { RULES, SECOND } from "../catalogue.ts";
import type { orders } from "../orders.ts";
import type { Army, Building, State, Unit } from "../state.ts";
import { buildingsOf } from "../things.ts";

export interface Skill {
  /** Seconds between two looks at its base. */
  readonly ponder: number;
  readonly harvesters: number;
  readonly turrets: number;
  readonly usesUplink: boolean;
  /** The most fighting units that it keeps: `from` at first, and `perMinute` more as time passes, up to `to`. */
  readonly army: { readonly from: number; readonly perMinute: number; readonly to: number };
  /** How many of them make an assault. */
  readonly wave: number;
  /** Until then it makes no assault, and only sends raiders: `raiders` more with each party. */
  readonly peaceSeconds: number;
  readonly raiders: number;
}

export const SKILLS = {
  easy: {
    ponder: 7,
    harvesters: 2,
    turrets: 1,
    usesUplink: false,
    army: { from: 6, perMinute: 1.5, to: 12 },
    wave: 10,
    peaceSeconds: 360,
    raiders: 0.5,
  },
  normal: {
    ponder: 4,
    harvesters: 4,
    turrets: 3,
    usesUplink: true,
    army: { from: 7, perMinute: 3, to: 30 },
    wave: 16,
    peaceSeconds: 300,
    raiders: 1.5,
  },
  hard: {
    ponder: 1,
    harvesters: 6,
    turrets: 4,
    usesUplink: true,
    army: { from: RULES.maxUnits - 15, perMinute: 0, to: RULES.maxUnits - 15 },
    wave: 18,
    peaceSeconds: 0,
    raiders: 0,
  },
} satisfies Record<string, Skill>;

type Orders = ReturnType<typeof orders>;
export type Order = {
  [Name in keyof Orders]: Orders[Name] extends Command<infer Args> ? readonly [Name, InputsOf<Args>] : never;
}[keyof Orders];

export interface Outlook {
  readonly state: State;
  readonly army: Army;
  readonly skill: Skill;
  readonly random: Random;
  readonly tick: number;
  /** Whole seconds since the round began. */
  readonly seconds: number;
  readonly base: Building[];
  readonly units: Unit[];
  readonly enemyUnits: Unit[];
  readonly enemyBuildings: Building[];
}

export function lookAround(state: State, army: Army, skill: Skill, random: Random, tick: number): Outlook {
  const foes = foesOf(state, army);
  // A horde looks after itself, and thinking about each of its units would take too long.
  const isHorde = state.units.size > RULES.maxArmies * RULES.maxUnits * 2;
  const units: Unit[] = [];
  for (const unit of state.units.values()) if (!isHorde || unit.mission !== "hunt") units.push(unit);
  return {
    state,
    army,
    skill,
    random,
    tick,
    seconds: Math.floor((tick - state.startedAt) / SECOND),
    base: buildingsOf(state, army.seat),
    units: units.filter((unit) => unit.owner === army.seat),
    enemyUnits: units.filter((unit) => isAmong(foes, unit)),
    enemyBuildings: [...state.buildings.values()].filter((building) => isAmong(foes, building)),
  };
}

export const countOf = (things: readonly { kind: string }[], kind: string): number =>
  things.filter((thing) => thing.kind === kind).length;

export const idsOf = (units: readonly Unit[]): number[] => units.map((unit) => unit.id);

export const spot = ({ x, y }: { x: number; y: number }) => ({ x: Math.round(x), y: Math.round(y) });
