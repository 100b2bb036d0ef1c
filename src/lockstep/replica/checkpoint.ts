// Rules change the state in place, so what they did before they threw cannot be taken back. The world is restored from
// an encoded copy instead, and the turns since are run again. A turn that does not throw is only noted.

import { NO_BYTES } from "../../base/bytes.ts";
import { LockstrideError } from "../../base/errors.ts";
import type { Inspection } from "../../state/inspection.ts";
import type { Probe, Undone } from "./attempt.ts";
import type { Note } from "./replica.ts";
import type { TraceEntry } from "./traces.ts";
import type { World } from "./world.ts";

/** Past either, the checkpoint moves up by itself. */
const MOST_TURNS = 4096;
const MOST_TURN_BYTES = 8 * 2 ** 20;
/** How often one run of a turn looks at the state, in the search for the command that made it unsavable. */
const PROBES_PER_RUN = 16;

interface Turn {
  readonly bytes: Uint8Array;
  /** Absent while nothing has thrown, since thousands of turns are kept. */
  undone?: Undone;
  /** Known once it has run, which saves hashing the state when it runs again. */
  checksum?: number;
  /** Above 1 for a row of empty turns in which the game stood still. */
  times: number;
}

export interface TurnResult {
  readonly isTick: boolean;
  readonly notes: readonly Note[];
  readonly traces: readonly TraceEntry[];
  /** What the commands threw that were left out. If there is any, the game's state is a new object. */
  readonly undone: readonly LockstrideError[];
}

/** Runs turns on a world so that each happens whole or not at all. The `World` object stays; its contents may not. */
export class Checkpoint {
  private read: (() => Uint8Array) | undefined;
  private turns: Turn[] = [];
  private isLastIdle = false;
  private isRewound = false;
  /** Where it is to move up to, oldest first. Each `mark` stands among the turns. */
  private proposals: { bytes: Uint8Array; inspection: Inspection; mark: Turn }[] = [];
  /** Since the last try to move up. */
  private usage = { turns: 0, bytes: 0 };

  constructor(readonly world: World) {}

  /** Moves up to the present, and returns the encoded world for others to use too. Throws `invalid-state`. */
  take(): Uint8Array {
    this.usage = { turns: 0, bytes: 0 };
    const bytes = this.world.encode();
    this.adopt(() => bytes);
    return bytes;
  }

  /** False if the state cannot be saved. The checkpoint then stays where it is. */
  private tryTake(): boolean {
    return !failureOf(() => this.take());
  }

  /** Moves up to the present, for a caller that has the world's encoding already. */
  adopt(read: () => Uint8Array): void {
    this.read = read;
    this.proposals = [];
    this.turns = [];
    this.isLastIdle = false;
    this.usage = { turns: 0, bytes: 0 };
  }

  /** Moves up to the present once the inspection has shown that `bytes` are its exact encoding. */
  propose(bytes: Uint8Array, inspection: Inspection): void {
    const mark = { bytes: NO_BYTES, times: 0 };
    this.proposals.push({ bytes, inspection, mark });
    this.turns.push(mark);
    this.isLastIdle = false;
    this.usage = { turns: 0, bytes: 0 };
  }

  /** Does a slice of the inspections. False once there is nothing left to do. */
  inspect(): boolean {
    const [first] = this.proposals;
    const isExact = first?.inspection.step();
    if (first && isExact !== undefined) this.proposals.shift();
    if (first && isExact) {
      this.read = () => first.bytes;
      this.turns = this.turns.slice(this.turns.indexOf(first.mark) + 1);
    }
    return this.proposals.length > 0;
  }

  /**
   * Like `World.apply`, but without the commands that throw. If anything else throws, so does this, with the world back
   * at its last whole tick.
   */
  apply(bytes: Uint8Array): TurnResult {
    const { world, usage } = this;
    this.isRewound = false;
    if (!this.read || usage.turns >= MOST_TURNS || usage.bytes >= MOST_TURN_BYTES) this.tryTake();
    const isIdle = bytes.length === 0 && !world.session.isStepping;
    const turn: Turn = { bytes, times: 1 };
    let isTick = false;
    try {
      for (;;) {
        const error = failureOf(() => {
          isTick = this.run(turn);
        });
        if (!error) break;
        if (!this.read || !this.prepareRetry(turn, error)) throw error;
      }
    } catch (error) {
      this.rewind();
      throw error;
    }
    turn.checksum = world.checksum;
    this.keep(turn, isIdle);
    const { notes, traces } = world.attempt;
    return { isTick, notes, traces, undone: [...(turn.undone?.values() ?? [])] };
  }

  /** Goes back to the latest turn that can be reached and saved: the last one, unless checksums are rare. */
  rewind(): void {
    if (!this.read || this.isRewound) return;
    this.isRewound = true;
    while (this.inspect());
    let rest = this.turns;
    for (let count = rest.length; count > 0; ) {
      this.turns = rest.slice(0, count);
      if (this.restore() && this.tryTake()) rest = rest.slice(count);
      else count >>= 1;
      count = Math.min(count, rest.length);
    }
    this.adopt(this.read);
    this.restore();
  }

  private keep(turn: Turn, isIdle: boolean): void {
    if (isIdle && this.isLastIdle) {
      this.turns.at(-1)!.times++;
      return;
    }
    this.isLastIdle = isIdle;
    this.turns.push(turn);
    this.usage.turns++;
    this.usage.bytes += turn.bytes.length;
  }

  private run({ bytes, undone, checksum }: Turn, probe?: Probe): boolean {
    this.world.attempt.begin(undone, probe);
    return this.world.apply(bytes, checksum);
  }

  /** Puts the world before the turn, and marks the command to leave out. False if the error is no command's. */
  private prepareRetry(turn: Turn, error: LockstrideError): boolean {
    const { attempt, tick } = this.world;
    const { commandCount } = attempt;
    const thrower = attempt.commandThatThrew(error);
    while (this.inspect());
    if (!this.restore()) return false;
    // So that no turn is run again for the next throw too.
    const isSavable = this.turns.length === 0 || this.tryTake();
    if (thrower !== undefined) return leaveOut(turn, thrower, error);
    const spoiler = error.code === "invalid-state" && isSavable ? this.findSpoiler(turn, commandCount) : undefined;
    return spoiler !== undefined && leaveOut(turn, spoiler, attempt.blame(spoiler, tick, error));
  }

  /** The command before which the state can be saved and after which it cannot. Hashing after each would be slow. */
  private findSpoiler(turn: Turn, commandCount: number): number | undefined {
    const { world } = this;
    let good = -1;
    let bad = 2 * commandCount;
    for (let stride = bad + 1; stride > 1; ) {
      stride = Math.ceil(stride / PROBES_PER_RUN);
      const probe: Probe = (point) => {
        if (point >= bad || point - good < stride) return;
        if (failureOf(() => world.simulation!.requireSavable())) bad = point;
        else good = point;
      };
      failureOf(() => this.run(turn, probe));
      this.restore();
    }
    return bad % 2 === 1 ? bad >> 1 : undefined;
  }

  /** False if the turns since the checkpoint cannot be run again, which takes rules that are not deterministic. */
  private restore(): boolean {
    const { world } = this;
    world.restore(this.read!());
    for (const turn of this.turns) {
      const error = failureOf(() => {
        for (let left = turn.times; left > 0; left--) this.run(turn);
      });
      if (!error) continue;
      // A command that throws only this time puts the peer out of sync, and that can be repaired.
      const thrower = world.attempt.commandThatThrew(error);
      return thrower !== undefined && leaveOut(turn, thrower, error) && this.restore();
    }
    return true;
  }
}

/** Later commands get another try, since they meet another state. */
function leaveOut(turn: Turn, command: number, error: LockstrideError): true {
  turn.undone = new Map([...(turn.undone ?? [])].filter(([other]) => other <= command)).set(command, error);
  return true;
}

/** Any other error is the library's own, or a damaged file's, and passes. */
export function failureOf(work: () => unknown): LockstrideError | undefined {
  try {
    work();
    return undefined;
  } catch (error) {
    if (error instanceof LockstrideError) return error;
    throw error;
  }
}
