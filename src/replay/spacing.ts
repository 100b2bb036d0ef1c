/** The simulation between two keyframes, which is the most that a seek has to redo. It leaves room for a slower viewer. */
const WORK_BUDGET_MS = 350;
const MOST_TICKS = 1200;
/** Below this, the clock stood still during the ticks, as it does in virtual time. */
const LEAST_MEASURED_MS = 0.001;
/** Unmeasured ticks are judged by the state's size, within bounds that give a keyframe every 35 to 100 ticks. */
const GUESSED_MS_PER_BYTE = 25e-6;
const LEAST_GUESSED_MS = 3.5;
const MOST_GUESSED_MS = 10;
/** Keyframes may take this much for each tick between them, which spaces out those of a huge world. */
const MOST_BYTES_PER_TICK = 8 * 1024;
/** Commands are work too, and old ones can only be let go at a keyframe. */
const MOST_TURN_BYTES = 2 ** 20;

/** Decides when the next keyframe is due. */
export class KeyframeSpacing {
  private guessedTickMs = LEAST_GUESSED_MS;
  private leastTicks = 0;
  private ticks = 0;
  private workMs = 0;
  private turnBytes = 0;

  get isDue(): boolean {
    // Commands go on in a pause too. They pay for a keyframe with their own bytes.
    if (this.ticks + this.turnBytes / MOST_BYTES_PER_TICK < this.leastTicks) return false;
    return this.workMs >= WORK_BUDGET_MS || this.ticks >= MOST_TICKS || this.turnBytes >= MOST_TURN_BYTES;
  }

  noteTurn(byteCount: number): void {
    this.turnBytes += byteCount;
  }

  noteTick(measuredMs: number): void {
    this.ticks++;
    this.workMs += measuredMs < LEAST_MEASURED_MS ? this.guessedTickMs : measuredMs;
  }

  noteKeyframe(plainBytes: number): void {
    this.guessedTickMs = Math.min(MOST_GUESSED_MS, Math.max(LEAST_GUESSED_MS, plainBytes * GUESSED_MS_PER_BYTE));
    this.ticks = this.workMs = this.turnBytes = 0;
  }

  noteStored(storedBytes: number): void {
    this.leastTicks = storedBytes / MOST_BYTES_PER_TICK;
  }
}
