// Buildings and units.
import { BUILDINGS, RULES, specOf, UNITS } from "../../rules/catalogue.ts";
import { hasPower } from "../../rules/production.ts";
import type { Building, State, Thing } from "../../rules/state.ts";
import { find } from "../../rules/things.ts";
import type { Camera } from "../camera.ts";
import type { Source } from "../source.ts";
import { drawCrowd } from "./crowd.ts";
import type { Figure } from "./figures.ts";
import { type Canvas, circle, colourOf, INK, ring, SELECTED, TURN } from "./pen.ts";
import { spritesOf, stamp } from "./sprites.ts";

/** With more than this in view, units are drawn as a crowd. */
const MAX_DETAILED = 500;
const MIN_DETAILED_ZOOM = 0.28;
const RISE_TICKS = 10;

export interface Frame {
  readonly c: Canvas;
  readonly camera: Camera;
  readonly state: State;
  /** In ticks, with a fraction. */
  readonly time: number;
  readonly selection: ReadonlySet<number>;
}

export function drawBuildings(frame: Frame, source: Source): void {
  const { c, camera, state, time, selection } = frame;
  for (const building of state.buildings.values()) {
    if (!camera.sees(building, 90)) continue;
    const { x, y, kind } = building;
    const { radius, power } = BUILDINGS[kind];
    const { body, top } = spritesOf(kind, building.colour);
    const army = building.owner === null ? undefined : state.armies.get(building.owner);
    const isDark = !building.on || (power < 0 && army !== undefined && !hasPower(army));
    // Until its order has run, a building is built anew on every tick.
    const age = source.isUnconfirmed(building.id) ? 0 : time - building.builtAt;
    const risen = Math.min(1, (age + 1) / RISE_TICKS);
    if (selection.has(building.id)) ring(c, x, y, radius + 8, SELECTED, 2);
    if (kind === "spire" && army) pulse(c, building, time);
    c.globalAlpha = building.on ? 1 : 0.6;
    stamp(c, body, x, y, 0, 0.6 + 0.4 * risen);
    if (top) stamp(c, top, x, y - 1, aimOf(state, building, isDark ? 0 : time), risen);
    c.globalAlpha = 1;
    if (kind === "uplink") bar(c, x, y + radius + 6, radius, building.charge / RULES.chargeTicks, "#ffb23f");
    drawHealth(frame, building, x, y);
    if (time % 20 < 13 && (isDark || building.repairing))
      badge(c, x, y, isDark ? "ϟ" : "+", isDark ? "#ff6b5e" : "#7dff9a");
    if (building.primary) badge(c, x + radius * 0.7, y + radius * 0.7, "1", "#ffd23f");
  }
}

export function drawUnits(frame: Frame, figures: Iterable<Figure>): void {
  const { c, camera, time, selection } = frame;
  const visible: Figure[] = [];
  for (const figure of figures) if (camera.sees(figure, 40)) visible.push(figure);
  if (visible.length > MAX_DETAILED || camera.zoom < MIN_DETAILED_ZOOM) {
    drawCrowd(frame, visible);
    return;
  }
  const flies = (figure: Figure) => UNITS[figure.unit.kind].armour === "air";
  c.fillStyle = "#0003";
  for (const figure of visible) {
    const { radius } = UNITS[figure.unit.kind];
    const drop = flies(figure) ? 22 : 2.5;
    circle(c, figure.x + drop / 2, figure.y + drop, radius * (flies(figure) ? 0.8 : 1.05));
    c.fill();
    if (selection.has(figure.unit.id)) ring(c, figure.x, figure.y, radius + 5, SELECTED, 1.5);
  }
  for (const { unit, x, y, heading, aim } of [...visible.filter((it) => !flies(it)), ...visible.filter(flies)]) {
    const { body, top } = spritesOf(unit.kind, unit.colour);
    const isRotor = unit.kind === "gunship";
    stamp(c, body, x, y, top && !isRotor ? heading : aim);
    if (top) stamp(c, top, x, y, isRotor ? time * 0.9 : aim);
    if (unit.work > 0 && unit.kind === "harvester") {
      circle(c, x - Math.cos(aim) * 5, y - Math.sin(aim) * 5, (6 * unit.work) / RULES.fullLoad);
      c.fillStyle = "#5cf5d5";
      c.fill();
    }
  }
  for (const { unit, x, y } of visible) {
    drawHealth(frame, unit, x, y);
    if (unit.kind === "engineer" && unit.work > 0) bar(c, x, y + 14, 16, unit.work / RULES.captureTicks, "#ffe14d");
  }
}

function aimOf(state: State, building: Building, time: number): number {
  const target = find(state, building.target);
  return target ? Math.atan2(target.y - building.y, target.x - building.x) : building.id + time / 60;
}

function drawHealth({ c, selection }: Frame, thing: Thing, x: number, y: number): void {
  const { hp, radius } = specOf(thing.kind);
  const share = thing.hp / hp;
  if (share >= 1 && !selection.has(thing.id)) return;
  bar(c, x, y - radius - 9, radius + 2, share, share > 0.6 ? "#6df08a" : share > 0.3 ? "#ffd23f" : "#ff5a4f");
}

function bar(c: Canvas, x: number, y: number, half: number, share: number, colour: string): void {
  c.fillStyle = INK;
  c.fillRect(x - half - 0.7, y - 0.7, 2 * half + 1.4, 4.2);
  c.fillStyle = colour;
  c.fillRect(x - half, y, 2 * half * Math.min(1, share), 2.8);
}

function badge(c: Canvas, x: number, y: number, sign: string, colour: string): void {
  circle(c, x, y, 10);
  c.fillStyle = INK;
  c.fill();
  Object.assign(c, { fillStyle: colour, font: "bold 15px system-ui", textAlign: "center", textBaseline: "middle" });
  c.fillText(sign, x, y + 1);
}

function pulse(c: Canvas, { x, y, colour }: Building, time: number): void {
  for (const phase of [0, 0.5]) {
    const age = (time / 50 + phase) % 1;
    c.globalAlpha = Math.sin((age * TURN) / 2) * 0.7;
    ring(c, x, y, 55 + age * 90, colourOf(colour), 4);
  }
}
