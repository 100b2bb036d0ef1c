import type { Simulation, SimulationData } from "../../game/simulation.ts";
import type { EncodeOptions } from "../../state/encoder.ts";
import { applyTurn } from "../session/apply-turn.ts";
import type { Game } from "../session/engine.ts";
import { decodeSnapshot, encodeSnapshot } from "../session/format.ts";
import { type Controls, Session, type SessionView } from "../session/session.ts";
import { Attempt } from "./attempt.ts";
import { type GameContext, GameEngine } from "./game-engine.ts";

/** A game ready to be played: new from `setup`, or from a save. */
export type SavedGame = Game<SimulationData>;

/** A session with its game. A snapshot of it and the turns after that reproduce it anywhere. */
export class World {
  readonly attempt = new Attempt();
  private parts: { readonly session: Session; readonly engine: GameEngine };

  /** An empty lobby. */
  constructor(readonly context: GameContext) {
    this.parts = { session: new Session(context), engine: new GameEngine(context, this.attempt) };
  }

  /** Throws `MalformedError`. */
  static decode(snapshot: Uint8Array, context: GameContext): World {
    const world = new World(context);
    world.restore(snapshot);
    return world;
  }

  /** One in which a saved game plays on, away from any match. */
  static playing(game: SavedGame, context: GameContext): World {
    const world = new World(context);
    Object.assign(world.parts.session, { seed: game.seed, roster: game.roster });
    world.override({ phase: "playing", options: game.options });
    world.replaceState(game.simulation, game.checksum);
    return world;
  }

  get session(): SessionView {
    return this.parts.session;
  }

  get engine(): Readonly<GameEngine> {
    return this.parts.engine;
  }

  get simulation(): Simulation | undefined {
    return this.parts.engine.simulation;
  }

  get tick(): number {
    return this.simulation?.tick ?? 0;
  }

  get checksum(): number {
    return this.parts.engine.checksum;
  }

  /** Shares the live state: encode it before the next turn. */
  get savedGame(): SavedGame | undefined {
    const { checksum, session, simulation } = this;
    const { seed, controls, roster } = session;
    return simulation && { seed, checksum, options: controls.options, roster, simulation: simulation.data() };
  }

  /**
   * Runs the next turn, which must decode, and says whether it was a tick. When the game's code throws, so does this,
   * in the middle of the turn; `Checkpoint` mends that. `knownChecksum` is what the turn led to when it ran before.
   */
  apply(turn: Uint8Array, knownChecksum?: number): boolean {
    const { session, engine } = this.parts;
    if (session.isStepping) engine.beginTick();
    applyTurn(session, turn, engine);
    const isTick = engine.finishTurn();
    this.noteEnd();
    engine.extendChecksum(isTick, !session.isStepping, knownChecksum);
    return isTick;
  }

  /** `state` stands in for the game's own. Throws `invalid-state`. */
  encode(state?: SimulationData, options?: EncodeOptions): Uint8Array {
    return encodeSnapshot(this.session, this.engine.save(state, options));
  }

  /** Throws `MalformedError`, and then nothing has changed. */
  restore(snapshot: Uint8Array): void {
    const { session, engine: state } = decodeSnapshot(snapshot, this.context);
    const engine = new GameEngine(this.context, this.attempt);
    engine.restore(state, session);
    this.free();
    this.parts = { session, engine };
    this.noteEnd();
  }

  /** For a world that is dropped. See `freeState`. */
  free(): void {
    this.simulation?.free();
  }

  // No turn holds the next two changes, so they are for a world that is in no match.

  replaceState(state: SimulationData, checksum: number): void {
    const { roster, controls } = this.session;
    this.engine.install({ checksum, roster, options: controls.options }, state);
    this.noteEnd();
  }

  override(controls: Partial<Controls>): void {
    Object.assign(this.parts.session.controls, controls);
  }

  private noteEnd(): void {
    this.parts.session.hasEnded = this.simulation?.ended ?? false;
  }
}
