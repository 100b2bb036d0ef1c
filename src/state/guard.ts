import { checksumState } from "./checksum.ts";
import type { ClassRegistry } from "./classes.ts";
import { MAX_SNAPSHOT_BYTES } from "./limits.ts";
import { encodeState } from "./snapshot.ts";

/** A trial snapshot costs ten checksums or more, so the next waits a tick for each so many of its bytes. */
const BYTES_PER_TICK = 1024;
const MAX_TICKS_BETWEEN_TRIALS = 256;
/** The seats and the rest of a world travel within the same limit as the state. */
const MAX_GAME_BYTES = MAX_SNAPSHOT_BYTES - 2 ** 20;

/**
 * Hashes one game's values, and finds out what no checksum can afford to: whether a snapshot can still hold them.
 * It goes by ticks and sizes alone, so all machines refuse a state on the same tick.
 */
export class StateGuard {
  /** A game from a version-1 replay or journal was never tried, and its checksums cover whole buffers. */
  readonly isVersion1: boolean;
  /** The tick of the next trial. It belongs in snapshots, which lack it in version 1. */
  checkAtTick: number;

  constructor(
    private readonly classes: ClassRegistry,
    checkAtTick: number | undefined,
  ) {
    this.isVersion1 = checkAtTick === undefined;
    this.checkAtTick = checkAtTick ?? 0;
  }

  /** `name` begins the path in a refusal. */
  hash(value: unknown, name?: string): number {
    return checksumState(value, this.classes, { name, isVersion1: this.isVersion1 });
  }

  /** Throws `invalid-state` unless a snapshot can hold `game`, whose keys begin the path. Returns its size. */
  check(game: object): number {
    return encodeState(game, this.classes, { name: "", maxBytes: MAX_GAME_BYTES }).length;
  }

  /** Call after every turn that ran rules. `isResting` says that no tick may follow, so that it cannot wait. */
  checkWhenDue(tick: number, isResting: boolean, game: () => object): void {
    const ticksLeft = this.checkAtTick - tick;
    if (this.isVersion1 || (!isResting && ticksLeft > 0 && ticksLeft <= MAX_TICKS_BETWEEN_TRIALS)) return;
    this.checkAtTick = tick + Math.min(Math.ceil(this.check(game()) / BYTES_PER_TICK), MAX_TICKS_BETWEEN_TRIALS);
  }
}
