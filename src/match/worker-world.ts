import { LockstrideError } from "../base/errors.ts";
import { Checkpoint } from "../lockstep/replica/checkpoint.ts";
import type { Content } from "../lockstep/replica/content.ts";
import { DeferredCommands } from "../lockstep/replica/deferred.ts";
import type { GameContext } from "../lockstep/replica/game-engine.ts";
import type { Ran } from "../lockstep/replica/replica.ts";
import type { ShownGame, ShownWorld } from "../lockstep/replica/shown.ts";
import { World } from "../lockstep/replica/world.ts";
import { applyTurn } from "../lockstep/session/apply-turn.ts";
import { NO_ENGINE } from "../lockstep/session/engine.ts";
import { decodeSnapshot, encodeSnapshot } from "../lockstep/session/format.ts";
import { Session } from "../lockstep/session/session.ts";
import type { Answer } from "./worker-protocol.ts";

/** A game of which the page has the view alone. */
export class ViewedGame implements ShownGame {
  view: unknown = undefined;
  result: unknown = undefined;

  get state(): never {
    throw new LockstrideError(
      "not-allowed",
      "The state is in the worker that runs the rules. Read view instead, and have runRules's view return what the page needs.",
    );
  }
}

/**
 * What a page knows of the world in its worker. It also keeps the worker's last snapshot and the turns since, so that
 * the game can be saved when the worker has died, or the page has no time left to ask it.
 */
export class WorkerWorld implements ShownWorld {
  session: Session;
  tick = 0;
  checksum = 0;
  readonly engine = { deferred: new DeferredCommands(), ledFromTick: 0 };
  private readonly game = new ViewedGame();
  private snapshot: Uint8Array | undefined;
  private turns: Uint8Array[] = [];

  constructor(public context: GameContext) {
    this.session = new Session(context);
  }

  get simulation(): ViewedGame | undefined {
    return this.session.hasGame ? this.game : undefined;
  }

  /** Of the present, if the page has one. */
  get freshSnapshot(): Uint8Array | undefined {
    return this.turns.length === 0 ? this.snapshot : undefined;
  }

  install(snapshot: Uint8Array, content: Content = this.context.content): void {
    this.context = { ...this.context, content };
    this.session = decodeSnapshot(snapshot, this.context).session;
    this.keep(snapshot);
  }

  run(turn: Uint8Array, { isTick }: Ran): void {
    applyTurn(this.session, turn, NO_ENGINE);
    if (isTick || turn.length > 0) this.turns.push(turn);
  }

  /** After `install` or `run`. */
  update({ output, world, deferred, snapshot, result, view }: Answer): void {
    if (output?.kind === "ran" && output.correction) {
      this.session = decodeSnapshot(output.correction.snapshot, this.context).session;
      this.session.hasEnded = output.correction.hasEnded;
    }
    if (world) {
      this.tick = world.tick;
      this.checksum = world.checksum;
      this.engine.ledFromTick = world.ledFromTick;
    }
    if (deferred) {
      this.engine.deferred.take();
      for (const command of deferred) this.engine.deferred.add(command);
    }
    this.keep(output?.kind === "snapshot" ? output.draft?.bytes : snapshot);
    if (result) this.game.result = result.value;
    if (view) this.game.view = view.value;
  }

  /** The caller frees it. */
  rebuild(): World {
    const { context, session, snapshot, turns } = this;
    if (!snapshot || !session.hasGame) return World.decode(encodeSnapshot(session), context);
    const checkpoint = new Checkpoint(World.decode(snapshot, context));
    checkpoint.adopt(() => snapshot);
    for (const turn of turns) checkpoint.apply(turn);
    return checkpoint.world;
  }

  private keep(snapshot: Uint8Array | undefined): void {
    if (!snapshot && this.session.hasGame) return;
    this.snapshot = snapshot;
    this.turns = [];
  }
}
