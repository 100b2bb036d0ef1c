import { Container, Sprite, Text } from "pixi.js";
import { constants } from "../rules/constants.ts";
import { basePosition, type Point } from "../rules/geometry.ts";
import type { Shot, Unit } from "../rules/state.ts";
import type { Art } from "./art.ts";
import { Blasts } from "./blasts.ts";
import { Figure, ShotFigure, UnitFigure } from "./figures.ts";
import { colourOf, type Skirmish } from "./match.ts";
import type { Stage } from "./stage.ts";

/** Keeps one figure for each thing of a kind in the state. */
class Layer<Thing extends Point & { id: number }, F extends Figure> extends Container {
  readonly figures = new Map<number, F>();

  constructor(private readonly create: (thing: Thing) => F) {
    super();
  }

  mirror(things: Iterable<Thing>): void {
    const gone = new Set(this.figures.keys());
    for (const thing of things) {
      if (gone.delete(thing.id)) this.figures.get(thing.id)!.follow(thing);
      else this.figures.set(thing.id, this.addChild(this.create(thing)));
    }
    for (const id of gone) {
      this.figures.get(id)!.destroy({ children: true });
      this.figures.delete(id);
    }
  }
}

/** Draws the match. It only ever reads the state. */
export class View {
  private readonly bases: Layer<Point & { id: number }, Figure>;
  private readonly units: Layer<Unit, UnitFigure>;
  private readonly shots: Layer<Shot, ShotFigure>;
  private readonly blasts: Blasts;

  constructor(
    { map, art }: Stage,
    private readonly match: Skirmish,
  ) {
    this.bases = map.addChild(new Layer((base) => this.createBase(base, art)));
    this.units = map.addChild(new Layer((unit: Unit) => new UnitFigure(unit, art, colourOf(match, unit.owner))));
    this.shots = map.addChild(new Layer((shot: Shot) => new ShotFigure(shot, art, colourOf(match, shot.owner))));
    this.blasts = map.addChild(new Blasts(art.glow));
    match.on("event", (blast) => this.blasts.add(blast));
    match.on("tick", () => this.mirror());
    // After a snapshot an id may stand for something else, so no figure can be kept.
    match.on("reset", () => {
      for (const layer of [this.bases, this.units, this.shots]) layer.mirror([]);
      this.mirror();
    });
    this.mirror();
  }

  draw(elapsedMs: number, selection: ReadonlySet<number>): void {
    const { alpha, state } = this.match;
    for (const layer of [this.bases, this.units, this.shots]) {
      for (const figure of layer.figures.values()) figure.glide(alpha);
    }
    for (const unit of state.units.values()) {
      const aim = unit.aim === null ? undefined : state.units.get(unit.aim);
      this.units.figures.get(unit.id)?.show(unit, aim, selection.has(unit.id), elapsedMs);
    }
    this.blasts.burn(elapsedMs);
  }

  private mirror(): void {
    const { armies, units, shots } = this.match.state;
    this.bases.mirror([...armies].map(([seat, army]) => ({ id: seat, ...basePosition(army.base) })));
    this.units.mirror(units.values());
    this.shots.mirror(shots);
  }

  private createBase(base: Point & { id: number }, art: Art): Figure {
    const tint = colourOf(this.match, base.id);
    const name = this.match.players.find((player) => player.seat === base.id)?.name ?? "";
    const text = base.id === this.match.seat ? "You" : name;
    const style = { fill: tint, fontFamily: "system-ui, sans-serif", fontSize: 20, fontWeight: "600" } as const;
    const figure = new Figure(base);
    figure.addChild(new Sprite({ texture: art.base, anchor: 0.5, tint }));
    figure.addChild(new Text({ text, style, anchor: 0.5, y: constants.baseRadius + 16 }));
    return figure;
  }
}
