// Where a computer player sends its troops.
import { areAllies, foesOf, isAmong, offers } from "../alliances.ts";
import { chargedUplink, isSpireOpen } from "../buildings.ts";
import { isLandmark, RULES, SECOND, UNITS, WEAPONS } from "../catalogue.ts";
import { CENTRE, cheapest, distance, nearest, type Point, towards } from "../geometry.ts";
import { type Building, NONE, type Unit } from "../state.ts";
import { idsOf, type Order, type Outlook, spot } from "./outlook.ts";

const THREAT_RANGE = 380;
const NEAR = 260;
const SECONDS_BETWEEN_RAIDS = 45;

export function* wageWar(outlook: Outlook): Generator<Order> {
  const troops = outlook.units.filter((unit) => UNITS[unit.kind].weapon && unit.mission === null);
  const goal = objective(outlook, troops);
  const isHeadedThere = (unit: Unit) => unit.task !== "idle" && distance({ x: unit.goalX, y: unit.goalY }, goal) < NEAR;
  const movers = troops.filter((unit) => unit.target === NONE && distance(unit, goal) > NEAR && !isHeadedThere(unit));
  if (movers.length > 0) yield ["move", { units: idsOf(movers), ...spot(goal), fighting: true }];
  yield* raid(outlook, troops);
  yield* capture(outlook);
  yield* strike(outlook);
  yield* answerOffers(outlook);
}

/** Parties that grow from one to the next, so that the first minutes have fights that a new player can win. */
function* raid({ skill, seconds }: Outlook, troops: Unit[]): Generator<Order> {
  if (seconds >= skill.peaceSeconds || seconds % SECONDS_BETWEEN_RAIDS !== 0) return;
  const size = 1 + Math.floor((skill.raiders * seconds) / SECONDS_BETWEEN_RAIDS);
  const atRest = troops.filter((unit) => unit.task === "idle" && unit.target === NONE);
  const party = atRest.sort((a, b) => UNITS[a.kind].cost - UNITS[b.kind].cost).slice(0, size);
  if (party.length > 0) yield ["mission", { units: idsOf(party), mission: "hunt" }];
}

function objective(outlook: Outlook, troops: Unit[]): Point {
  const { state, army, base, skill, tick, seconds, enemyUnits, enemyBuildings } = outlook;
  const own = base.filter(({ kind }) => !isLandmark(kind));
  const threatens = (unit: Unit) => own.some((building) => distance(building, unit) < THREAT_RANGE);
  const intruder = nearest(enemyUnits, army.home);
  if (intruder && threatens(intruder)) return intruder;

  const muster = towards(army.home, CENTRE, 300);
  const afield = troops.filter((unit) => distance(unit, muster) > 2 * NEAR);
  // A wave that has set out keeps going until half of it is lost.
  const isStrong = troops.length >= skill.wave || afield.length >= skill.wave / 2;
  const spire = [...state.buildings.values()].find(({ kind }) => kind === "spire")!;
  const isContested = isSpireOpen(state, tick + 20 * SECOND) && isUpForGrabs(spire, foesOf(state, army));
  if (isContested) return isStrong || troops.length >= skill.wave * 0.7 ? towards(CENTRE, army.home, 30) : muster;
  if (seconds < skill.peaceSeconds) return spire.owner === null ? muster : CENTRE;
  if (!isStrong) return muster;

  const front = afield[0] ?? muster;
  const prey = nearest(enemyBuildings, front, ({ kind }) => !isLandmark(kind));
  const shouldHold = spire.owner !== null && troops.length < skill.wave * 1.5 && distance(front, CENTRE) < 2 * NEAR;
  return prey && !shouldHold ? prey : CENTRE;
}

const isUpForGrabs = (building: Building, foes: number): boolean => building.owner === null || isAmong(foes, building);

function* capture({ state, army, units, tick, enemyUnits }: Outlook): Generator<Order> {
  const engineer = units.find((unit) => unit.kind === "engineer");
  if (!engineer || engineer.work > 0) return;
  const foes = foesOf(state, army);
  const around = (at: Point, all: Unit[]) => all.filter((it) => UNITS[it.kind].weapon && distance(it, at) < 350).length;
  const prize = cheapest(state.buildings.values(), (building) => {
    const isShut = building.kind === "spire" && !isSpireOpen(state, tick + 15 * SECOND);
    const isWorthIt = isLandmark(building.kind) && !isShut && isUpForGrabs(building, foes);
    if (!isWorthIt || around(building, enemyUnits) > around(building, units)) return Number.POSITIVE_INFINITY;
    return building.kind === "spire" ? 0 : distance(building, engineer);
  });
  if (prize && prize.id !== engineer.target) yield ["attack", { units: [engineer.id], target: prize.id }];
}

function* strike({ state, army, skill, seconds, enemyBuildings }: Outlook): Generator<Order> {
  // A full base begins with the charge, and losing its reactors in the first seconds is no fun.
  const isTooEarly = seconds < Math.max(skill.peaceSeconds, 120);
  if (isTooEarly || !skill.usesUplink || !chargedUplink(state, army.seat)) return;
  const targets = enemyBuildings.filter(({ kind }) => !isLandmark(kind));
  const best = cheapest(targets, (at) => -targets.filter((it) => distance(it, at) < WEAPONS.lance.splash).length);
  if (best) yield ["fire", spot(best)];
}

/** It accepts one ally, as long as that leaves both an enemy, and returns a broken alliance in kind. */
function* answerOffers({ state, army }: Outlook): Generator<Order> {
  const others = [...state.armies.values()].filter((other) => other !== army);
  for (const other of others) {
    if (offers(army, other) && !offers(other, army)) yield ["ally", { player: other.seat, on: false }];
  }
  const suitor = others.find((other) => offers(other, army));
  if (!suitor || others.some((other) => areAllies(army, other)) || army.heldTicks > RULES.holdToWin / 2) return;
  const hasCommonEnemy = others.some((other) => !areAllies(suitor, other));
  if (hasCommonEnemy) yield ["ally", { player: suitor.seat, on: true }];
}
