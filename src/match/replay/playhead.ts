import { LockstrideError, MalformedError } from "../../base/errors.ts";
import type { Rulebook } from "../../game/rulebook.ts";
import type { Simulation } from "../../game/simulation.ts";
import { decodeWorld } from "../../lockstep/world/snapshot.ts";
import type { World, WorldContext } from "../../lockstep/world/world.ts";
import { decompress } from "../../state/compress.ts";
import { CommandCodec } from "../../wire/commands.ts";
import { reading } from "../files/container.ts";
import { decodeTurns, type RecordedTurn } from "./format.ts";
import type { Stretch, Timeline } from "./timeline.ts";

export interface Step {
  /** The state is a new object: a keyframe was loaded, and no tick ran. */
  readonly jumped: boolean;
  readonly events: readonly unknown[];
  /** The tick's checksum is not the recorded one, which is that of a machine about to be repaired. */
  readonly excused: boolean;
}

const ignore = () => {};

/** A place in a timeline, and the world at that place. */
export class Playhead {
  world!: World;
  /** Why the world cannot be played on from here. Loading a keyframe ends that. */
  failure: unknown;
  private readonly context: WorldContext;
  private events: unknown[] = [];
  private index = 0;
  private turns: RecordedTurn[] = [];
  private nextTurn = 0;

  constructor(
    rules: Rulebook,
    readonly timeline: Timeline,
  ) {
    const event = (emitted: unknown) => void this.events.push(emitted);
    const unheard = { sealed: ignore, skipped: ignore, changed: ignore, replaced: ignore, rejected: ignore };
    const observer = { ...unheard, trace: ignore, event };
    this.context = { rules, codec: new CommandCodec(rules), content: timeline.content, observer };
    this.load(0);
  }

  get simulation(): Simulation {
    return this.world.simulation!;
  }

  get lastTick(): number {
    return this.timeline.stretches.at(-1)!.lastTick;
  }

  /** Loads the best keyframe for reaching a tick, unless playing on is quicker. Says whether it did. */
  approach(tick: number): boolean {
    const { stretches } = this.timeline;
    let index = stretches.findIndex(({ lastTick }) => lastTick >= tick);
    if (stretches[index + 1]?.keyframe.tick === tick && stretches[index]!.keyframe.tick < tick) index++;
    while (stretches[index]!.isSuspect) index--;
    const isOnTheWay = this.index >= index && this.simulation.tick <= Math.max(tick, stretches[index]!.keyframe.tick);
    if (isOnTheWay && !this.failure) return false;
    this.load(index);
    return true;
  }

  /** Goes to the next recorded tick, of which there must be one. */
  step(): Step {
    if (this.failure) throw this.failure;
    this.events = [];
    try {
      return reading("replay", () => this.advance());
    } catch (error) {
      this.failure = error;
      throw error;
    }
  }

  private get stretch(): Stretch {
    return this.timeline.stretches[this.index]!;
  }

  private advance(): Step {
    for (;;) {
      const next = this.timeline.stretches[this.index + 1];
      if (next && !next.followsOn && this.simulation.tick >= this.stretch.lastTick) {
        this.load(this.index + 1);
        return { jumped: true, events: [], excused: false };
      }
      const turn = this.turns[this.nextTurn++];
      if (!turn) this.enter(this.index + 1);
      else if (this.run(turn)) return { jumped: false, events: this.events, excused: !this.verify(turn) };
    }
  }

  private run({ bytes, checksum }: RecordedTurn): boolean {
    const { world, simulation } = this;
    this.context.codec.checkTurn(bytes);
    const isTick = world.apply(bytes);
    if (world.simulation !== simulation) {
      world.simulation = simulation;
      throw new MalformedError("a turn replaces the game");
    }
    if (isTick !== (checksum !== undefined))
      throw differs(simulation.tick + (isTick ? 0 : 1), "only one of the two ran it");
    return isTick;
  }

  private verify({ checksum }: RecordedTurn): boolean {
    if (this.world.checksum === checksum) return true;
    if (this.simulation.tick >= this.stretch.doubtedFromTick) return false;
    throw differs(this.simulation.tick, `its checksum is ${this.world.checksum} here and was ${checksum} in the match`);
  }

  private load(index: number): void {
    const { tick, compressed, world: bytes } = this.timeline.stretches[index]!.keyframe;
    this.world = reading("replay", () => {
      const world = decodeWorld(compressed ? decompress(bytes) : bytes, this.context);
      if (world.simulation?.tick === tick) return world;
      throw new MalformedError(`the keyframe of tick ${tick} holds another tick`);
    });
    this.failure = undefined;
    this.enter(index);
  }

  private enter(index: number): void {
    this.index = index;
    this.turns = this.stretch.turns.flatMap((payload) => decodeTurns(payload).turns);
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
