import { Simulation } from "../game/simulation.ts";
import { play } from "../lockstep/replica/game-engine.ts";
import type { World } from "../lockstep/replica/world.ts";
import type { StateCopier } from "../state/copy.ts";
import type { PlayCommand } from "../wire/commands.ts";
import { type Emitted, emitted } from "./event-ledger.ts";
import type { Planned } from "./plan.ts";

const ignore = (): void => {};

/** A copy of the confirmed game that runs ahead of it. Nothing that it does reaches the world. */
export class PredictedGame {
  readonly simulation: Simulation;
  /** The command that is running, or that threw. */
  command = "";
  private events: Emitted[] = [];
  private hasAsked = false;

  /** Throws `invalid-state`, and ends the last game that the copier made. */
  constructor(
    private readonly world: World,
    copier: StateCopier,
    seat: number,
  ) {
    const { context, session, simulation } = world;
    const predicting = (): { seat: number } => {
      this.hasAsked = true;
      return { seat };
    };
    const event = (event: unknown): void => {
      this.events.push(
        emitted(event, this.command, { tick: this.simulation.tick, isConfirmed: false, isQuiet: false }),
      );
    };
    this.simulation = Simulation.restore(
      context.rules,
      copier.copy(simulation!.data()),
      { options: session.controls.options, content: context.content, players: session.roster.players, predicting },
      { event, rejected: ignore, trace: ignore },
    );
  }

  /** Like the next, it throws what the rules throw, and the state is then of no use. */
  run(commands: readonly Planned[]): void {
    for (const { key, seat, bytes } of commands) {
      this.command = key;
      play(this.simulation, seat, this.world.context.codec.decode(bytes) as PlayCommand);
    }
    this.command = "";
  }

  /** False if the rules asked whether it was predicted, and so may have run it otherwise than they will. */
  runTick(commands: readonly Planned[]): boolean {
    this.hasAsked = false;
    this.simulation.advance();
    this.run(commands);
    this.simulation.step();
    return !this.hasAsked;
  }

  takeEvents(): Emitted[] {
    return this.events.splice(0);
  }
}
