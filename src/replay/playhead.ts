import { LockstrideError, MalformedError } from "../base/errors.ts";
import { reading } from "../files/container.ts";
import type { Rulebook } from "../game/rulebook.ts";
import type { Simulation } from "../game/simulation.ts";
import { Checkpoint } from "../lockstep/replica/checkpoint.ts";
import type { GameContext } from "../lockstep/replica/game-engine.ts";
import type { Note } from "../lockstep/replica/replica.ts";
import { World } from "../lockstep/replica/world.ts";
import { CommandCodec } from "../wire/commands.ts";
import { decodeTurns, type RecordedTurn, worldOf } from "./format.ts";
import type { Segment, Timeline } from "./timeline.ts";

/** One of the game's commands that ran. */
export interface RanCommand {
  readonly tick: number;
  readonly seat: number;
  readonly name: string;
  readonly args: unknown;
  /** How many of the step's events came before it. */
  readonly eventCount: number;
}

export interface Step {
  /** A keyframe was loaded, and no tick ran. */
  readonly jumped: boolean;
  readonly events: readonly unknown[];
  readonly commands: readonly RanCommand[];
  /** What the commands that were undone threw. */
  readonly undone: readonly LockstrideError[];
  /** The tick's checksum is not the recorded one, which is that of a machine about to be repaired. */
  readonly excused: boolean;
}

/** A place in a timeline, and the world at that place. */
export class Playhead {
  /** Why the world cannot be played on from here. Loading a keyframe ends that. */
  failure: unknown;
  private readonly context: GameContext;
  private checkpoint: Checkpoint;
  private events: unknown[] = [];
  private commands: RanCommand[] = [];
  private undone: LockstrideError[] = [];
  /** The turn that stopped the match has run without throwing, as it does once the rules are fixed. */
  private isPastFailure = false;
  /** A damaged replay's turn may replace the game. The one before is still shown. */
  private replaced: Simulation | undefined;
  private index = 0;
  private turns: RecordedTurn[] = [];
  private nextTurn = 0;

  constructor(
    rules: Rulebook,
    readonly timeline: Timeline,
  ) {
    this.context = { rules, codec: new CommandCodec(rules), content: timeline.content };
    this.checkpoint = this.checkpointAt(0);
    this.enter(0);
  }

  get world(): World {
    return this.checkpoint.world;
  }

  get simulation(): Simulation {
    return this.replaced ?? this.world.simulation!;
  }

  /** A turn that stopped the match counts as one more tick. */
  get lastTick(): number {
    return this.lastWholeTick + (this.timeline.failedTurn ? 1 : 0);
  }

  get isAtEnd(): boolean {
    return !this.failure && (this.isPastFailure || this.simulation.tick >= this.lastTick);
  }

  /** Loads the best keyframe for reaching a tick, unless playing on is quicker. Says whether it did. */
  approach(tick: number): boolean {
    const { segments } = this.timeline;
    let index = segments.findIndex(({ lastTick }) => lastTick >= Math.min(tick, this.lastWholeTick));
    while (segments[index]!.isSuspect) index--;
    const isOnTheWay = this.index >= index && this.simulation.tick <= Math.max(tick, segments[index]!.keyframe.tick);
    if (isOnTheWay && !this.failure) return false;
    this.load(index);
    return true;
  }

  /** Goes to the next recorded tick. Not for a playhead that `isAtEnd`. */
  step(): Step {
    if (this.failure) throw this.failure;
    this.events = [];
    this.commands = [];
    this.undone = [];
    try {
      return reading("replay", () => this.advance());
    } catch (error) {
      this.failure = error;
      throw error;
    }
  }

  private get lastWholeTick(): number {
    return this.timeline.segments.at(-1)!.lastTick;
  }

  private get segment(): Segment {
    return this.timeline.segments[this.index]!;
  }

  private advance(): Step {
    for (;;) {
      const next = this.timeline.segments[this.index + 1];
      if (next && !next.followsOn && this.simulation.tick >= this.segment.lastTick) return this.jump();
      const turn = this.turns[this.nextTurn++];
      if (!turn && !next) return this.runFailedTurn();
      if (!turn) {
        this.enter(this.index + 1);
        this.moveCheckpoint();
        continue;
      }
      const tick = this.simulation.tick + 1;
      const isTick = this.run(turn.bytes);
      if (isTick !== (turn.checksum !== undefined)) {
        if (tick >= this.segment.doubtedFromTick) return this.jump();
        throw differs(tick, "the game has ended in only one of the two");
      }
      if (isTick) return this.ran(!this.verify(turn));
    }
  }

  private runFailedTurn(): Step {
    this.apply(this.timeline.failedTurn!);
    // It may have begun another game, which is no part of this replay.
    if (this.replaced) {
      this.load(this.index);
      while (this.simulation.tick < this.lastWholeTick) this.advance();
      this.events = [];
      this.commands = [];
    }
    this.isPastFailure = true;
    return this.ran(false);
  }

  /** To the keyframe just reached, unless that may be of a machine that was out of sync. */
  private moveCheckpoint(): void {
    const { keyframe, doubtedFromTick } = this.segment;
    if (keyframe.tick >= doubtedFromTick) return;
    this.checkpoint.adopt(() => worldOf(keyframe));
  }

  private ran(excused: boolean): Step {
    return { jumped: false, events: this.events, commands: this.commands, undone: this.undone, excused };
  }

  /** To the next snapshot that the recording machine took. */
  private jump(): Step {
    this.load(this.timeline.segments.findIndex(({ followsOn }, index) => index > this.index && !followsOn));
    return { jumped: true, events: [], commands: [], undone: [], excused: false };
  }

  private run(turn: Uint8Array): boolean {
    const isTick = this.apply(turn);
    if (this.replaced) throw new MalformedError("a turn replaces the game");
    return isTick;
  }

  private apply(turn: Uint8Array): boolean {
    const { simulation } = this;
    this.context.codec.checkTurn(turn);
    const { isTick, notes, undone } = this.checkpoint.apply(turn);
    this.takeNotes(notes);
    this.undone.push(...undone);
    if (!this.world.simulation || notes.some(({ kind }) => kind === "loaded")) this.replaced = simulation;
    return isTick;
  }

  private takeNotes(notes: readonly Note[]): void {
    const { codec, rules } = this.context;
    for (const [at, note] of notes.entries()) {
      if (note.kind === "event") this.events.push(note.event);
      if (note.kind !== "executed" || note.wasRefused) continue;
      const command = codec.decode(note.bytes);
      if (command.kind !== "game") continue;
      const ownEvents = notes.slice(at - note.noteCount, at).filter(({ kind }) => kind === "event");
      this.commands.push({
        tick: this.world.tick,
        seat: note.seat,
        name: rules.commands[command.index]!.name,
        args: command.args,
        eventCount: this.events.length - ownEvents.length,
      });
    }
  }

  private verify({ checksum }: RecordedTurn): boolean {
    if (this.world.checksum === checksum) return true;
    if (this.simulation.tick >= this.segment.doubtedFromTick) return false;
    throw differs(this.simulation.tick, `its checksum is ${this.world.checksum} here and was ${checksum} in the match`);
  }

  private load(index: number): void {
    const { world } = this;
    this.checkpoint = this.checkpointAt(index);
    world.free();
    this.failure = this.replaced = undefined;
    this.isPastFailure = false;
    this.enter(index);
  }

  private checkpointAt(index: number): Checkpoint {
    const { keyframe } = this.timeline.segments[index]!;
    return reading("replay", () => {
      const checkpoint = new Checkpoint(World.decode(worldOf(keyframe), this.context));
      checkpoint.adopt(() => worldOf(keyframe));
      if (checkpoint.world.simulation?.tick === keyframe.tick) return checkpoint;
      throw new MalformedError(`the keyframe of tick ${keyframe.tick} holds another tick`);
    });
  }

  private enter(index: number): void {
    this.index = index;
    this.turns = this.segment.turns.flatMap((payload) => decodeTurns(payload).turns);
    this.nextTurn = 0;
  }
}

function differs(tick: number, how: string): LockstrideError {
  return new LockstrideError(
    "out-of-sync",
    `The replay differs from the match at tick ${tick}: ${how}. Either the rules were edited since, or they are not ` +
      "deterministic, or the state was changed from outside them.",
  );
}
