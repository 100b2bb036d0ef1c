// One line that tells a new player what to do next, and the button or the place that it is about.
import { foesOf, isAmong } from "../../rules/alliances.ts";
import { isSpireOpen } from "../../rules/buildings.ts";
import { catalogueOf, isLandmark, type Product, RULES, SECOND, UNITS } from "../../rules/catalogue.ts";
import { countOf } from "../../rules/computer/outlook.ts";
import { CENTRE, distance, nearest, type Point } from "../../rules/geometry.ts";
import { hasPower, readyStructure } from "../../rules/production.ts";
import { type Army, NONE, type State, type Unit } from "../../rules/state.ts";
import { buildingsOf, unitsOf } from "../../rules/things.ts";
import type { Commander, Tool } from "../input/commander.ts";
import { ownArmy } from "../source.ts";
import { clock } from "../words.ts";

export interface Advice {
  readonly text: string;
  readonly button?: Product;
  readonly place?: Point;
}

export const NO_ADVICE: Advice = { text: "" };

const TOOL_HINTS: Record<Tool, string> = {
  place: "Click free ground in the green area.",
  raid: "Click where to attack.",
  rally: "Click where new units should gather.",
  fire: "Click where the Sun Lance should strike.",
  beacon: "Click the place to show your allies.",
  warning: "Click the place to warn your allies of.",
  fireworks: "Click where the fireworks go up.",
};
const HORDE_LESSON_TICKS = 60 * SECOND;
/** After that, an army matters more. */
const DERRICK_LESSON_TICKS = 90 * SECOND;
const RAID_WARNING_RANGE = 600;
const SMALL_ARMY = 25;
const FEW_HARVESTERS = 3;

export function adviceFor({ source, tool, selection }: Pick<Commander, "source" | "tool" | "selection">): Advice {
  const { state, tick, seat, match } = source;
  const army = ownArmy(source);
  if (state.outcome || match?.status !== "running") return NO_ADVICE;
  if (seat === null) return { text: "You are watching." };
  if (!army) return { text: whyNoArmy(state, seat, tick) };
  if (tool) return { text: TOOL_HINTS[tool] };
  const ready = readyStructure(army);
  if (ready) return { text: `Your ${ready} is ready: click its button, then the ground.`, button: ready };
  if (match.options.mode === "horde") {
    const isNew = tick - state.startedAt < HORDE_LESSON_TICKS;
    return isNew ? { text: "Zoom in to watch. Draw a box round troops, and right-click to send them." } : NO_ADVICE;
  }

  const units = unitsOf(state, seat);
  const lesson = isSpireOpen(state, tick)
    ? spireLesson(army, units)
    : (raidWarning(state, army, units) ?? openingLesson(state, army, units, selection));
  return mishap(state, army, units) ?? lesson ?? NO_ADVICE;
}

function whyNoArmy(state: State, seat: number, tick: number): string {
  const fellAt = state.scores.get(seat)?.fellAt ?? null;
  if (fellAt !== null && !state.endless) return "You are out, but you can watch to the end.";
  const wait = fellAt === null ? 0 : fellAt + RULES.breakTicks - tick;
  return wait > 0 ? `You get a new base in ${clock(wait)}.` : "You get a base as soon as a site is free.";
}

/** Says nothing of what is being made already. */
function suggest(army: Army, button: Product, text: string): Advice | undefined {
  return army.queues[catalogueOf(button)].types.includes(button) ? undefined : { text, button };
}

function mishap(state: State, army: Army, units: Unit[]): Advice | undefined {
  if (!hasPower(army))
    return suggest(army, "reactor", "Low power slows production and stops turrets. Build a reactor.");
  if (buildingsOf(state, army.seat, "refinery").length === 0) {
    return suggest(army, "refinery", "Build a refinery next to crystals, or you will run out of credits.");
  }
  const idler = units.find(({ kind, task, mission }) => kind === "harvester" && task === "idle" && mission === null);
  return idler && { text: "A harvester stands idle. Select it, and right-click crystals.", place: idler };
}

function raidWarning(state: State, army: Army, units: Unit[]): Advice | undefined {
  const foes = foesOf(state, army);
  const raider = nearest(state.units.values(), army.home, (it) => isAmong(foes, it) && UNITS[it.kind].weapon !== null);
  if (!raider || distance(raider, army.home) > RAID_WARNING_RANGE) return undefined;
  const troops = units.filter(({ kind }) => UNITS[kind].weapon);
  if (troops.length === 0 || troops.some(({ target }) => target !== NONE)) return undefined;
  return { text: "Raiders are near your base. Click Army, then right-click one of them.", place: raider };
}

function openingLesson(state: State, army: Army, units: Unit[], selection: Set<number>): Advice | undefined {
  const base = buildingsOf(state, army.seat);
  const has = (kind: string) => base.some((building) => building.kind === kind);
  // Whoever has got that far needs no teaching.
  if (has("uplink")) return undefined;
  if (!has("barracks")) return suggest(army, "barracks", "Start by building a barracks: click its button.");
  const factory = !has("factory") && suggest(army, "factory", "Build a factory, for tanks and more harvesters.");
  if (factory) return factory;

  const engineer = units.find(({ kind, task }) => kind === "engineer" && task === "idle");
  const derrick = nearest(state.buildings.values(), army.home, (it) => it.kind === "derrick" && it.owner === null);
  const isEarly = state.tick - state.startedAt < DERRICK_LESSON_TICKS;
  if (isEarly && engineer && derrick && !base.some(({ kind }) => isLandmark(kind))) {
    return selection.has(engineer.id)
      ? { text: "Right-click a derrick to capture it. The minimap marks one.", place: derrick }
      : { text: "Derricks pay whoever captures them. Click your engineer.", place: engineer };
  }
  const isPoor = has("factory") && countOf(units, "harvester") < FEW_HARVESTERS;
  const harvester = isPoor && suggest(army, "harvester", "Another harvester pays for itself within a minute.");
  if (harvester) return harvester;
  if (army.size >= SMALL_ARMY) return undefined;
  const tanks = has("factory") ? suggest(army, "tank", "Raiders will come. Click Tank a few times.") : undefined;
  return tanks ?? suggest(army, "rifleman", "Raise an army. Riflemen are cheap, and have a queue of their own.");
}

function spireLesson(army: Army, units: Unit[]): Advice | undefined {
  if (army.heldTicks > 0) return undefined;
  return units.some(({ kind }) => kind === "engineer")
    ? { text: "Select an engineer and an escort, and right-click the Spire.", place: CENTRE }
    : suggest(army, "engineer", "Only an engineer can capture the Spire. Train one.");
}
