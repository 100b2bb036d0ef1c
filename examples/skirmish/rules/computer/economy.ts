// What a computer player builds, and where.
import { BUILDINGS, isLandmark, type Product, RULES, type Structure, UNITS } from "../catalogue.ts";
import { CENTRE, distance, nearest, type Point, polar, towards } from "../geometry.ts";
import { checkPlace, spotNear } from "../placement.ts";
import { missingFor, readyStructure } from "../production.ts";
import { countOf, type Order, type Outlook, spot } from "./outlook.ts";

const TROOPS = {
  infantry: ["rifleman", "rifleman", "rocketeer"],
  vehicles: ["tank", "tank", "tank", "buggy", "artillery"],
  aircraft: ["gunship", "gunship", "bomber"],
} as const;

export function* manageBase(outlook: Outlook): Generator<Order> {
  const { state, army, base } = outlook;
  const ready = readyStructure(army);
  if (ready) {
    const at = spotNear(siteFor(outlook, ready), (at) => checkPlace(state, army.seat, ready, at));
    yield at ? ["place", at] : ["cancel", { type: ready }];
  }
  for (const type of [nextStructure(outlook), ...nextUnits(outlook)]) {
    if (type && !missingFor(base, type)) yield ["produce", { type }];
  }
  for (const { id, kind, hp, repairing } of base) {
    if (!repairing && hp < BUILDINGS[kind].hp * 0.7) yield ["repair", { building: id, on: true }];
  }
  yield* expand(outlook);
}

function nextStructure(outlook: Outlook): Structure | undefined {
  const { army, base, skill } = outlook;
  if (army.queues.structures.types.length > 0 || base.length >= RULES.maxBuildings) return undefined;
  const lacks = (kind: Structure, count = 1) => countOf(base, kind) < count;
  if (army.powerMade - army.powerUsed < 20) return "reactor";
  if (lacks("refinery") || unservedHeadquarters(outlook)) return "refinery";
  if (lacks("barracks")) return "barracks";
  if (lacks("factory")) return "factory";
  if (army.credits < 500) return undefined;
  if (lacks("turret", skill.turrets)) return "turret";
  if (lacks("airpad")) return "airpad";
  if (army.credits < 1500 || !skill.usesUplink) return undefined;
  if (lacks("uplink")) return army.powerMade - army.powerUsed < 150 ? "reactor" : "uplink";
  return lacks("factory", 2) ? "factory" : undefined;
}

function* nextUnits(outlook: Outlook): Generator<Product> {
  const { army, base, units, skill, random, seconds } = outlook;
  const fighters = units.filter((unit) => UNITS[unit.kind].weapon && unit.mission !== "hunt").length;
  const limit = Math.min(skill.army.from + (skill.army.perMinute * seconds) / 60, skill.army.to);
  const wantsTroops = fighters < limit && army.credits > (countOf(base, "factory") > 0 ? 250 : 1800);
  const isFree = (name: keyof typeof TROOPS) => army.queues[name].types.length === 0;
  if (isFree("infantry")) {
    if (countOf(units, "engineer") === 0) yield "engineer";
    else if (wantsTroops) yield random.pick(TROOPS.infantry);
  }
  if (isFree("vehicles")) {
    const isRunningOut = nearest(outlook.state.island.fields, army.home)!.ore < RULES.fullField / 3;
    const hasExpanded = countOf(base, "headquarters") + countOf(units, "crawler") > 1;
    if (countOf(units, "harvester") < skill.harvesters) yield "harvester";
    else if (isRunningOut && !hasExpanded && fighters >= skill.wave / 2 && freeField(outlook)) yield "crawler";
    else if (wantsTroops) yield random.pick(TROOPS.vehicles);
  }
  if (isFree("aircraft") && wantsTroops && army.credits > 800) yield random.pick(TROOPS.aircraft);
}

function siteFor(outlook: Outlook, kind: Structure): Point {
  const { state, army, random } = outlook;
  if (kind === "refinery") {
    const from = unservedHeadquarters(outlook) ?? army.home;
    return towards(from, nearest(state.island.fields, from)!, 130);
  }
  const around = kind === "turret" ? towards(army.home, CENTRE, 170) : army.home;
  return polar(around, random.float() * 2 * Math.PI, 130);
}

function unservedHeadquarters({ base }: Outlook) {
  const isServed = (at: Point) => base.some((it) => it.kind === "refinery" && distance(it, at) < 400);
  return base.find((it) => it.kind === "headquarters" && !isServed(it));
}

function freeField({ state, army }: Outlook) {
  const settled = [...state.buildings.values()].filter(({ kind }) => !isLandmark(kind));
  const isFree = (field: Point) => settled.every((building) => distance(building, field) > 300);
  return nearest(state.island.fields, army.home, (field) => field.ore > RULES.fullField / 2 && isFree(field));
}

function* expand(outlook: Outlook): Generator<Order> {
  const crawler = outlook.units.find((unit) => unit.kind === "crawler" && unit.task === "idle");
  if (!crawler) return;
  const field = freeField(outlook);
  const goal = field && towards(field, outlook.army.home, 190);
  const units = [crawler.id];
  if (goal && distance(crawler, goal) > 160) {
    yield ["move", { units, ...spot(goal) }];
  } else {
    // Should there be no room, it tries again a few steps on.
    yield ["scatter", { units }];
    yield ["deploy", { units }];
  }
}
