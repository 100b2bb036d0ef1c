// The selection, and what a click on the map means for it. Mouse, touch and minimap all end up here.
import { foesOf, isAmong } from "../../rules/alliances.ts";
import { isSpireOpen } from "../../rules/buildings.ts";
import { CATALOGUES, isLandmark, UNITS } from "../../rules/catalogue.ts";
import { cheapest, distance, keepWithin, type Point } from "../../rules/geometry.ts";
import { checkPlace, FIELD_RADIUS } from "../../rules/placement.ts";
import type { Building, Thing, Unit } from "../../rules/state.ts";
import { find, isUnit, radiusOf, unitsOf } from "../../rules/things.ts";
import { canCapture } from "../../rules/units.ts";
import type { Camera } from "../camera.ts";
import type { Effects } from "../draw/effects.ts";
import { FIGHT, GO, snapped, structureOf } from "../draw/marks.ts";
import { say } from "../hud/messages.ts";
import { play } from "../sound.ts";
import { ownArmy, type Skirmish, type Source } from "../source.ts";
import { titleOf } from "../words.ts";

/** What the next click does, in place of selecting. */
export type Tool = "raid" | "rally" | "place" | "fire" | "beacon" | "warning" | "fireworks";

const PICK_SLACK_PIXELS = 7;

/** Rising ids take the fewest bytes. */
export const idsOf = (things: readonly Thing[]): number[] => things.map(({ id }) => id).sort((a, b) => a - b);

export const isMaker = ({ kind }: Building): boolean =>
  kind !== "headquarters" && Object.values(CATALOGUES).some(({ maker }) => maker === kind);

export class Commander {
  selection = new Set<number>();
  tool: Tool | null = null;
  /** On the screen. */
  pointer: Point | null = null;
  /** On the map. */
  box: [Point, Point] | null = null;

  constructor(
    readonly source: Source,
    readonly camera: Camera,
    private readonly effects: Effects,
  ) {}

  /** Looked up afresh each time: things die, change hands, and are replaced by a snapshot's. */
  get selected(): Thing[] {
    const { state } = this.source;
    return [...this.selection].map((id) => find(state, id)).filter((thing) => thing !== undefined);
  }

  get units(): Unit[] {
    return this.selected.filter(isUnit).filter(({ owner }) => owner === this.source.seat);
  }

  get building(): Building | undefined {
    const { state, seat } = this.source;
    const building = state.buildings.get(this.selection.values().next().value!);
    return seat !== null && building?.owner === seat ? building : undefined;
  }

  readonly send: Skirmish["send"] = (name, ...args) => {
    const { match, seat } = this.source;
    if (seat === null || !match || match.status === "ended" || match.status === "closed") return;
    match.send(name, ...args);
    play("order");
  };

  thingAt(at: Point): Thing | undefined {
    const { units, buildings } = this.source.state;
    const gap = (thing: Thing) => distance(thing, at) - radiusOf(thing);
    const slack = PICK_SLACK_PIXELS / this.camera.zoom;
    return [cheapest(units.values(), gap), cheapest(buildings.values(), gap)].find((it) => it && gap(it) <= slack);
  }

  /** Leaves out what has no lasting id yet, since an order for it could reach something else. */
  select(things: readonly Thing[], adding = false): void {
    const lasting = things.filter(({ id }) => !this.source.isUnconfirmed(id));
    if (things[0] && lasting.length === 0) say(`The ${things[0].kind} takes orders once it is finished.`, "bad");
    this.selection = new Set(idsOf(adding ? [...this.units, ...lasting] : lasting));
    this.tool = null;
  }

  selectAt(at: Point, adding: boolean): void {
    const thing = this.thingAt(at);
    const canAdd = adding && thing && isUnit(thing) && thing.owner === this.source.seat;
    if (canAdd && this.selection.has(thing.id)) this.selection.delete(thing.id);
    else if (canAdd || !adding) this.select(thing ? [thing] : [], adding);
  }

  selectAlike(at: Point): void {
    const thing = this.thingAt(at);
    if (!thing || !isUnit(thing) || thing.owner !== this.source.seat) return;
    this.select(this.ownUnits().filter((unit) => unit.kind === thing.kind && this.camera.sees(unit)));
  }

  /** Harvesters are left to their work, unless the box holds nothing else. */
  selectBox(a: Point, b: Point, adding: boolean): void {
    const inside = this.ownUnits().filter(({ x, y }) => (x - a.x) * (x - b.x) <= 0 && (y - a.y) * (y - b.y) <= 0);
    const troops = inside.filter(({ kind }) => kind !== "harvester");
    this.select(troops.length > 0 ? troops : inside, adding);
  }

  selectArmy(): void {
    this.select(this.ownUnits().filter(({ kind }) => UNITS[kind].weapon));
  }

  /** What a right click there would go for, if not the ground. */
  targetAt(at: Point): Thing | undefined {
    const [thing, army] = [this.thingAt(at), ownArmy(this.source)];
    return thing && army && (thing.owner === null || isAmong(foesOf(this.source.state, army), thing))
      ? thing
      : undefined;
  }

  /** The right click. */
  order(point: Point, fighting = false): void {
    const { units, building } = this;
    const at = this.onIsland(point);
    const target = this.targetAt(point);
    if (building && isMaker(building)) this.send("rally", { building: building.id, ...at });
    if (units.length === 0) return;
    this.effects.click(target ?? at, target || fighting ? FIGHT : GO);
    if (target) {
      this.send("attack", { units: idsOf(units), target: target.id });
      if (!isUnit(target)) this.explainCapture(units, target);
      return;
    }
    this.send("move", { units: idsOf(units), ...at, fighting });
    const harvesters = units.filter(({ kind }) => kind === "harvester");
    const isField = this.source.state.island.fields.some((field) => distance(field, at) < FIELD_RADIUS + 20);
    if (isField && harvesters.length > 0) this.send("mission", { units: idsOf(harvesters), mission: "harvest" });
  }

  useTool(point: Point): void {
    const { tool, source } = this;
    const at = this.onIsland(point);
    this.tool = null;
    if (tool === "place") this.place(at);
    else if (tool === "fire") this.send("fire", at);
    else if (tool === "raid" || tool === "rally") this.order(point, true);
    // Fireworks have no owner, so everyone sees them. The others are for the owner's side.
    else if (tool === "fireworks") this.send("animate", { ...at, type: tool });
    else if (tool && source.seat !== null) this.send("animate", { ...at, type: tool, owner: source.seat });
  }

  private place(at: Point): void {
    const { source } = this;
    const kind = structureOf(source);
    if (!kind) return;
    const spot = snapped(source, kind, at);
    if (spot) {
      this.send("place", spot);
    } else {
      this.tool = "place";
      say(`${titleOf(`${checkPlace(source.state, source.seat!, kind, at)}`)}.`, "bad");
    }
  }

  private explainCapture(units: Unit[], target: Building): void {
    const { state, tick } = this.source;
    if (!units.some(({ kind }) => kind === "engineer")) {
      if (isLandmark(target.kind)) say("Only an engineer can capture it.");
    } else if (target.kind === "spire") {
      if (!isSpireOpen(state, tick)) say("The Spire is still shut. Your engineer will wait at the door.");
    } else if (!canCapture(state, target, tick)) {
      say("A headquarters can be captured only below half its health.");
    }
  }

  private ownUnits(): Unit[] {
    const { state, seat } = this.source;
    return seat === null ? [] : unitsOf(state, seat);
  }

  private onIsland({ x, y }: Point): Point {
    const at = { x, y };
    keepWithin(at, this.source.state.island.radius);
    return { x: Math.round(at.x), y: Math.round(at.y) };
  }
}
