// What the player has ordered, or is about to.
import { BUILDINGS, isLandmark, RULES, type Structure, WEAPONS } from "../../rules/catalogue.ts";
import type { Point } from "../../rules/geometry.ts";
import { checkPlace } from "../../rules/placement.ts";
import { readyStructure } from "../../rules/production.ts";
import { buildingsOf, find } from "../../rules/things.ts";
import type { Commander } from "../input/commander.ts";
import { ownArmy, type Source } from "../source.ts";
import type { Figures } from "./figures.ts";
import type { Frame } from "./forces.ts";
import { type Canvas, line, Pen, ring, TURN } from "./pen.ts";
import { spritesOf, stamp } from "./sprites.ts";

const MAX_LINES = 40;
const ADVICE = "#ffd98a";
export const GO = "#8dffa6";
export const FIGHT = "#ff7a6b";

export function drawOrders({ c, state, selection }: Frame, source: Source, figures: Figures): void {
  let lines = 0;
  function point(id: number, to: Point | undefined, colour: string): void {
    const from = figures.byId.get(id);
    if (!from || !to) return;
    lines++;
    line(c, from.x, from.y, to.x, to.y, colour, 1.2);
  }
  for (const id of selection) {
    const [unit, building] = [state.units.get(id), state.buildings.get(id)];
    if ((unit ?? building)?.owner !== source.seat) continue;
    if (building?.rally) drawRally(c, building, building.rally);
    if (building?.kind === "turret") ring(c, building.x, building.y, WEAPONS.laser.range, "#fff5", 1.5);
    if (unit?.task === "attack") point(id, find(state, unit.target), `${FIGHT}55`);
    else if (unit && unit.task !== "idle")
      point(id, { x: unit.goalX, y: unit.goalY }, `${unit.task === "raid" ? FIGHT : GO}30`);
    if (lines >= MAX_LINES) break;
  }
}

export function drawPointer({ c, state, camera }: Frame, source: Source, { tool, pointer, box }: Commander): void {
  if (box) {
    const [from, to] = box;
    Object.assign(c, { fillStyle: `${GO}22`, strokeStyle: GO, lineWidth: 1 / camera.zoom });
    c.fillRect(from.x, from.y, to.x - from.x, to.y - from.y);
    c.strokeRect(from.x, from.y, to.x - from.x, to.y - from.y);
  }
  const at = pointer && camera.toMap(pointer);
  if (at && tool === "fire") ring(c, at.x, at.y, WEAPONS.lance.splash, FIGHT, 3);
  const kind = structureOf(source);
  if (tool !== "place" || !kind) return;
  c.beginPath();
  for (const { x, y, kind } of buildingsOf(state, source.seat!)) {
    if (isLandmark(kind) || kind === "turret") continue;
    c.moveTo(x + RULES.buildReach, y);
    c.arc(x, y, RULES.buildReach, 0, TURN);
  }
  c.fillStyle = `${GO}24`;
  c.fill();
  const spot = at && snapped(source, kind, at);
  if (at) drawGhost(c, kind, ownArmy(source)!.colour, spot ?? at, spot ? GO : FIGHT);
}

/** A bobbing arrow, of the same size on the screen at any zoom. */
export function drawAdvised(c: Canvas, { x, y }: Point, pixel: number): void {
  const tip = y - 14 - (6 + 4 * Math.sin(performance.now() / 160)) * pixel;
  new Pen(c).shape([x, tip, x - 11 * pixel, tip - 20 * pixel, x + 11 * pixel, tip - 20 * pixel], ADVICE);
}

export function structureOf(source: Source): Structure | undefined {
  const army = ownArmy(source);
  return army && readyStructure(army);
}

/** The nearest free ground within a short way of the pointer, so that placing takes no steady hand. */
export function snapped({ state, seat }: Source, kind: Structure, at: Point): Point | undefined {
  for (let reach = 0; reach <= 60; reach += 10) {
    for (let angle = 0; angle < TURN; angle += reach === 0 ? TURN : TURN / 12) {
      const spot = { x: Math.round(at.x + Math.cos(angle) * reach), y: Math.round(at.y + Math.sin(angle) * reach) };
      if (checkPlace(state, seat!, kind, spot) === true) return spot;
    }
  }
  return undefined;
}

function drawGhost(c: Canvas, kind: Structure, team: number, { x, y }: Point, colour: string): void {
  c.globalAlpha = 0.65;
  stamp(c, spritesOf(kind, team).body, x, y);
  c.globalAlpha = 1;
  ring(c, x, y, BUILDINGS[kind].radius + 6, colour, 3);
  if (kind === "turret") ring(c, x, y, WEAPONS.laser.range, "#fff5", 1.5);
}

function drawRally(c: Canvas, from: Point, { x, y }: Point): void {
  line(c, from.x, from.y, x, y, `${GO}99`, 1.5);
  line(c, x, y, x, y - 26, "#fff", 2);
  new Pen(c).shape([x, y - 26, x + 17, y - 20, x, y - 14], GO);
}
