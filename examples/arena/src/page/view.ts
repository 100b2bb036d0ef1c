// What the page shows of a match: the predicted game, or with the switch off the confirmed one.
import type { Match } from "lockstride";
import type game from "../game.ts";
import type { GameEvent, Point, Ship, Shot, State } from "../rules/state.ts";
import { Motion, type Places } from "./motion.ts";

export type ArenaMatch = Match<typeof game>;

export class View {
  /** Shows an event, and returns a function that takes it back. */
  onEvent: ((event: GameEvent) => () => void) | undefined;
  readonly motion = new Motion();
  private isPredicted = true;
  private hasGame = false;
  private readonly cancels = new Map<number, () => void>();

  constructor(readonly match: ArenaMatch) {
    const { predicted } = match;
    predicted.on("tick", () => this.isPredicted && this.motion.tick(this.places()));
    predicted.on("corrected", () => this.isPredicted && this.motion.correct(this.places()));
    predicted.on("event", (event, id) => this.isPredicted && this.showPredicted(event, id));
    predicted.on("cancelled", (_event, id) => this.cancels.get(id)?.());

    // A game that always predicts needs neither of these.
    match.on("tick", () => this.isPredicted || this.motion.tick(this.places()));
    match.on("event", (event) => this.isPredicted || this.onEvent?.(event));
  }

  /** Nothing in the lobby, where there is no game. Read it anew each time: a rollback replaces its objects. */
  get state(): State | undefined {
    const { status } = this.match;
    if (status === "lobby" || status === "closed") this.hasGame = false;
    if (status === "running" || status === "paused") this.hasGame = true;
    return this.hasGame ? this.source.state : undefined;
  }

  /** Between ticks, for animations that should stop in a pause. */
  get time(): number {
    return this.source.tick + this.source.alpha;
  }

  placeOf(thing: Ship | Shot): Point {
    return this.motion.at(idOf(thing), this.source.alpha) ?? thing;
  }

  setPredicted(isPredicted: boolean): void {
    this.isPredicted = isPredicted;
    this.motion.correct(this.places());
  }

  private get source(): Pick<ArenaMatch, "state" | "tick" | "alpha"> {
    return this.isPredicted ? this.match.predicted : this.match;
  }

  private places(): Places {
    const { state } = this;
    return state ? [...state.ships.values(), ...state.shots].map((thing) => [idOf(thing), thing] as const) : [];
  }

  private showPredicted(event: GameEvent, id: number): void {
    if (!this.onEvent) return;
    this.cancels.set(id, this.onEvent(event));
    // By then the effect is over.
    setTimeout(() => this.cancels.delete(id), 2000);
  }
}

function idOf(thing: Ship | Shot): string {
  return "id" in thing ? thing.id : `${thing.seat}`;
}
