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
      if (next && !next.followsOn && this.simulation.tick >= this.stretch.lastTick) return this.jump();
      const turn = this.turns[this.nextTurn++];
      if (!turn) {
        this.enter(this.index + 1);
        continue;
      }
      const tick = this.simulation.tick + 1;
      const isTick = this.run(turn.bytes);
      if (isTick !== (turn.checksum !== undefined)) {
        if (tick >= this.stretch.doubtedFromTick) return this.jump();
        throw differs(tick, "the game has ended in only one of the two");
      }
      if (isTick) return { jumped: false, events: this.events, excused: !this.verify(turn) };
    }
  }

  /** To the next snapshot that the recording machine took. */
  private jump(): Step {
    this.load(this.timeline.stretches.findIndex(({ followsOn }, index) => index > this.index && !followsOn));
    return { jumped: true, events: [], excused: false };
  }

  private run(turn: Uint8Array): boolean {
    const { world, simulation } = this;
    this.context.codec.checkTurn(turn);
    const isTick = world.apply(turn);
    if (world.simulation === simulation) return isTick;
    world.simulation = simulation;
    throw new MalformedError("a turn replaces the game");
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
