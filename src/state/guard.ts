import { checksumState } from "./checksum.ts";
import type { ClassRegistry } from "./classes.ts";
import { MAX_SNAPSHOT_BYTES } from "./limits.ts";
import { encodeState } from "./snapshot.ts";

/** A trial snapshot costs ten checksums or more, so the next waits a tick for each so many of its bytes. */
const BYTES_PER_TICK = 1024;
export const MAX_TICKS_BETWEEN_TRIALS = 256;
/** In the place of a tick: the next trial is when the master orders one. */
const ON_ORDER = -1;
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

  get isLarge(): boolean {
    return this.checkAtTick === ON_ORDER;
  }

  /** `name` begins the path in a refusal. */
  hash(value: unknown, name?: string, now?: () => number): number {
    return checksumState(value, this.classes, { name, isVersion1: this.isVersion1, now });
  }

  /** Throws `invalid-state` unless a snapshot can hold `game`, whose keys begin the path. Returns its size. */
  check(game: object): number {
    return encodeState(game, this.classes, { name: "", maxBytes: MAX_GAME_BYTES }).length;
  }

  /**
   * Call after every turn that ran rules. It `isUrgent` if no tick may follow, or on the master's order. A trial of a large
   * state would make its tick late everywhere, so with a master it waits for that order.
   */
  checkWhenDue(tick: number, isUrgent: boolean, hasMaster: boolean, game: () => object): void {
    const ticksLeft = this.checkAtTick - tick;
    const canWait = (hasMaster && this.isLarge) || (ticksLeft > 0 && ticksLeft <= MAX_TICKS_BETWEEN_TRIALS);
    if (this.isVersion1 || (canWait && !isUrgent)) return;
    const ticks = Math.ceil(this.check(game()) / BYTES_PER_TICK);
    const isLarge = hasMaster && ticks > MAX_TICKS_BETWEEN_TRIALS;
    this.checkAtTick = isLarge ? ON_ORDER : tick + Math.min(ticks, MAX_TICKS_BETWEEN_TRIALS);
  }
}
